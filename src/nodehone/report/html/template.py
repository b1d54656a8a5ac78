"""Filling the one template from which every page is made."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

import nodehone
from nodehone.core.files import write_text
from nodehone.report import recommendation
from nodehone.report.tables import Bold

_FOLDER = Path(__file__).parent
_BLANK: dict[str, Any] = {
    "of_nodes": False,
    "has_report": False,
    "findings": [],
    "recommendation": None,
    "conclusions": {},
    "configs": {},
}


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": ",:"}
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    return environment.get_template("report.html.jinja")


def write_page(path: Path, **content: Any) -> None:
    script = (_FOLDER / "report.js").read_text(encoding="utf-8")
    page = _template().render(
        _BLANK | content,
        version=nodehone.__version__,
        advice=recommendation,
        style=(_FOLDER / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_text(path, page)
