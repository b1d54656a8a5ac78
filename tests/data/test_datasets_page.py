import re

import pytest

from nodehone.data.source import SOURCES

from support import ROOT

PAGE = (ROOT / "docs" / "datasets.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", SOURCES.entries())
def test_the_page_lists_the_data_set_with_its_size(name):
    (cells,) = re.findall(rf"^\|[^|]*`{name}`[^|]*\|(.*)$", PAGE, flags=re.MULTILINE)
    numbers = [int(n.replace(",", "")) for n in re.findall(r" ([\d,]+) \|", cells)]
    size = SOURCES.get(name).size
    assert {size.nodes, size.features} <= set(numbers)
