"""Tables as Markdown, LaTeX and CSV. Whatever a user named stays plain text in each."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from nodehone.core.files import slug

# pdfLaTeX has no Greek in text.
_GREEK = "αβγδεζηθκλμνξπρστφχψωΔΣ"
_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi "
    "chi psi omega Delta Sigma"
)
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "\n": " ",
    "\r": " ",
    **{letter: f"$\\{name}$" for letter, name in zip(_GREEK, _GREEK_NAMES.split(), strict=True)},
    **{character: f"\\{character}" for character in "&%$#_{}"},
}


@dataclass(frozen=True)
class Bold:
    text: str


TableCell = str | Bold


@dataclass(frozen=True)
class Table:
    """The first ``text_columns`` columns are aligned left, and the rest right."""

    title: str
    header: list[str]
    rows: list[list[TableCell]]
    text_columns: int = 1

    @classmethod
    def of(cls, title: str, rows: Iterable[Mapping[str, TableCell]], text_columns: int = 1) -> Self:
        """From each row's cells by heading. A column that has no cell filled is left out."""
        body = list(rows)
        names = list(body[0])
        header = [name for name in names if any(row[name] for row in body)]
        texts = len({*header} & {*names[:text_columns]})
        return cls(title, header, [[row[name] for name in header] for row in body], texts)

    @property
    def pinned(self) -> int:
        """The column that names a row, and so stays in view when a page scrolls the others."""
        return self.header.index("Method") if "Method" in self.header[: self.text_columns] else 0

    @property
    def has_bold(self) -> bool:
        return any(isinstance(cell, Bold) for row in self.rows for cell in row)

    def shows(self, mark: str) -> bool:
        """Whether a figure holds this mark, or is blank if the mark is empty."""
        figures = (cell for row in self.rows for cell in row[self.text_columns :])
        return any(isinstance(c, str) and (mark in c if mark else not c) for c in figures)


def markdown_text(cell: TableCell) -> str:
    if isinstance(cell, Bold):
        return f"**{markdown_text(cell.text)}**"
    # An underscore inside a word is already literal.
    return re.sub(r"[\\`*\[\]<>|&$~#]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(cell.splitlines()))


def latex_text(cell: TableCell) -> str:
    if isinstance(cell, Bold):
        return rf"\textbf{{{latex_text(cell.text)}}}"
    return "".join(_LATEX.get(character, character) for character in cell)


def _rendered(table: Table, render: Callable[[TableCell], str]) -> list[list[str]]:
    return [list(map(render, table.header)), *(list(map(render, row)) for row in table.rows)]


def markdown_rows(table: Table) -> str:
    rule = ["---"] * table.text_columns + ["--:"] * (len(table.header) - table.text_columns)
    header, *body = _rendered(table, markdown_text)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])


def as_markdown(table: Table) -> str:
    return f"## {markdown_text(table.title)}\n\n{markdown_rows(table)}\n"


def as_latex(table: Table, legend: str = "", label: str = "") -> str:
    """A floating table that needs ``booktabs`` and ``graphicx``. A wide one shrinks to fit."""
    caption = f"{table.title}. {legend}" if legend else table.title
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    header, *rows = (" & ".join(row) + r" \\" for row in _rendered(table, latex_text))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{latex_text(caption)}}}",
        *([rf"\label{{tab:{slug(label)}}}"] if label else []),
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


FORMULA_START = r"^[=+\-@\t\r']"


def spreadsheet_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Text that starts with an apostrophe gets one too, so that different texts stay different.
    """
    if isinstance(value, str) and re.match(FORMULA_START, value):
        return f"'{value}"
    return value


def as_csv(frame: pd.DataFrame) -> str:
    safe = frame.astype(object).map(spreadsheet_text).rename(columns=spreadsheet_text)
    text = safe.to_csv(index=False, lineterminator="\n")
    if "\r" in text:  # Python leaves it unquoted, and what follows it would start a row
        return safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return text
