"""What a page is made of."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nodehone.report.reasons import Explanation
from nodehone.report.tables import Table

if TYPE_CHECKING:  # Matplotlib is slow to import, and the page of nodes has no figure
    from nodehone.report.exhibits import Exhibit

_DPI = 120


@dataclass(frozen=True)
class Block:
    """A ``table``, or a PNG ``image`` in base 64, with its caption.

    ``more`` are further rows of the table, which the page's script finds and shows on demand.
    """

    caption: str
    table: Table | None = None
    image: str | None = None
    width: int = 0
    more: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]
    lead: str = ""
    explanations: Sequence[Explanation] = ()


def blocks_of(exhibits: Iterable["Exhibit"]) -> list[Block]:
    """Call it within ``mpl.rc_context(STYLE)``."""
    return list(map(_block, exhibits))


def _block(exhibit: "Exhibit") -> Block:
    if isinstance(exhibit.content, Table):
        return Block(exhibit.caption, table=exhibit.content)
    png = io.BytesIO()
    exhibit.content.savefig(png, format="png", dpi=_DPI)
    width = round(exhibit.content.get_figwidth() * _DPI)
    return Block(exhibit.caption, image=base64.b64encode(png.getvalue()).decode(), width=width)
