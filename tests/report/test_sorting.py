"""A table of the report sorts by what its cells mean, in a real browser."""

from html import escape

import pytest
from chromium import browser  # noqa: F401

from support import ROOT

pytestmark = pytest.mark.slow

SCRIPT = ROOT / "src" / "nodehone" / "report" / "html" / "report.js"
# Each column's class, and its cells in ascending order.
COLUMNS = {
    "p": ("", ["< 0.001", "0.001", "0.020", "1.000"]),
    "thousands": ("", ["183", "2,708", "19,717", "1,000,000.5"]),
    "infinite": ("", ["-inf", "−3.0", "-4e-05", "0.0", "+0.01", "12.0 ± 0.1 †", "inf"]),
    "intervals among text": (
        "text",
        ["-4.0 to +1.0", "-0.5 to +2.0", "+0.25 to +1.0", "+0.3 to +1"],
    ),
    "percent among text": ("text", ["0.406", "4.25%", "4.6%", "72.8%"]),
    "severities": ("text", ["clean", "gaussian 0.25", "gaussian 0.5", "gaussian 10"]),
    "names": ("text", ["node2", "node10", "other"]),
    "long ids": ("text", ["9007199254740992", "9007199254740993", "19007199254740992"]),
    "dates": ("", ["2024-12-31 23:59", "2025-01-01 09:05", "2025-01-01 09:30", "2025-02-01 01:00"]),
}


@pytest.fixture
def sorted_twice(browser):  # noqa: F811
    def cells_after_each_click(kind, cells):
        rows = "".join(f"<tr><td>{escape(cell)}" for cell in cells)
        page.set_content(f'<figure><div><table><thead><tr><th class="{kind}">A<tbody>{rows}')
        page.add_script_tag(path=SCRIPT)
        for _ in range(2):
            page.get_by_role("button").click()
            yield page.locator("td").all_text_contents()

    page = browser.new_page()
    yield cells_after_each_click
    page.close()


@pytest.mark.parametrize("name", COLUMNS)
def test_cells_sort_by_value(sorted_twice, name):
    kind, cells = COLUMNS[name]
    assert list(sorted_twice(kind, cells[1::2] + cells[::2])) == [cells, cells[::-1]]


def test_words_and_blanks_among_numbers_go_last_both_ways(sorted_twice):
    assert list(sorted_twice("", ["", "untrained", "10 †", "2"])) == [
        ["2", "10 †", "untrained", ""],
        ["10 †", "2", "untrained", ""],
    ]
