"""Figures and tables as plain text."""

from collections.abc import Container, Iterator, Sequence

from rich.cells import cell_len

GAP = "  "


def rough_duration(seconds: float) -> str:
    for unit, length in {"days": 86_400, "h": 3_600, "min": 60}.items():
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = (0,)) -> Iterator[str]:
    """A line for each row. The columns numbered in ``left`` are flush left, the rest right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = ((text, " " * (widths[n] - cell_len(text))) for n, text in enumerate(row))
        cells = (text + pad if n in left else pad + text for n, (text, pad) in enumerate(padded))
        yield GAP.join(cells).rstrip()
