import csv
import io

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nodehone.report.tables import Bold, Table, as_csv, as_latex, as_markdown, latex_text

TABLE = Table("Cora", ["Method", "Accuracy (%)"], [["ppr_prob", Bold("81.0 ± 0.5")]])


def test_markdown():
    assert as_markdown(TABLE) == (
        "## Cora\n\n| Method | Accuracy (%) |\n| --- | --: |\n| ppr_prob | **81.0 ± 0.5** |\n"
    )


def test_latex():
    lines = as_latex(TABLE).splitlines()
    assert r"\begin{tabular}{lr}" in lines
    assert r"Method & Accuracy (\%) \\" in lines
    assert r"ppr\_prob & \textbf{81.0 $\pm$ 0.5} \\" in lines


PIECES = [*"\\`*_[]()<>|&$~#!:a1", "<b>", "&amp;", "[a](b)", "__", "~~", "a b"]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join))
@example("a #")
@example("a\\|b")
@example("_a_")
@example("a\\")
def test_a_markdown_reader_gets_the_users_text_back(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(as_markdown(Table(f"a {text}", [text, "b"], [[text, "c"]])))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for cell in cells for child in cell} == {"text"}
    shown = ["".join(child.content for child in cell) for cell in cells]
    assert shown == [f"a {text}", text, "b", text, "c"]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("50% & $5 #1", r"50\% \& \$5 \#1"),
        ("[2pt]*", "{[}2pt]{*}"),  # after a row's `\\`, these would be its arguments
        ("η ≥ 2 †", r"$\eta$ $\geq$ 2 $\dagger$"),
        ("a\n\nb", "a  b"),
    ],
)
def test_latex_text(text, escaped):
    assert latex_text(text) == escaped


def test_csv_defuses_formulas_and_leaves_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "'=1+1", '-a,"b"\nc'], "value": [-0.5, None, 2]})
    assert list(csv.reader(io.StringIO(as_csv(frame)))) == [
        ["'=name", "value"],
        ["'=1+1", "-0.5"],
        ["''=1+1", ""],
        ['\'-a,"b"\nc', "2.0"],
    ]
