"""What the tables and figures of every page can do, in a real browser."""

import io

import numpy as np
import pytest
from chromium import browser  # noqa: F401
from fabricated import fabricate, over
from PIL import Image

from nodehone.report.html.page import write_report
from nodehone.report.html.section import Block, Section
from nodehone.report.html.template import write_page
from nodehone.report.tables import Table
from nodehone.store.database import open_database

pytestmark = pytest.mark.slow

VALUES = {"none": [0.62, 0.65, 0.61], "pts": [0.82, 0.83, 0.8], "pts_once": [0.72, 0.7, 0.73]}
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    scores = [
        score
        for dataset in ("csbm", "digits")
        for backbone in ("mlp", "gcn")
        for severity in (0.0, 0.25, 2.0)
        for score in over("split", VALUES, dataset=dataset, backbone=backbone, severity=severity)
    ]
    fabricate(folder, scores)
    with open_database(folder) as connection:
        write_report(connection, folder / "report.html", ["made"])
    return folder / "report.html"


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    rows = [[str(node), str(node % 3), "43.1"] for node in range(4_999, -1, -1)]
    block = Block("", Table("Nodes", ["Node", "Now", "Confidence"], rows[:200], 2), more=rows[200:])
    path = tmp_path_factory.mktemp("nodes") / "nodes.html"
    write_page(path, of_nodes=True, sections=[Section("Changes", [block])])
    return path


@pytest.fixture
def page(browser):  # noqa: F811
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    yield page
    page.close()
    assert errors == []


def first_table(page, path):
    page.goto(path.as_uri())
    return page.locator("figure.table").first


def cells(table, *columns):
    texts = (table.locator(f"tbody td:nth-child({n})").all_text_contents() for n in columns)
    return list(map(" ".join, zip(*texts, strict=True)))


def test_a_typed_id_comes_first(page, nodes):
    table = first_table(page, nodes)
    table.get_by_role("searchbox").fill("431")
    found = cells(table, 1)
    assert (found[0], len(found)) == ("431", 15)
    table.get_by_role("searchbox").fill("1")  # which is a class too, and not this node's alone
    assert cells(table, 1, 2)[:2] == ["1 1", "4999 1"]


def test_every_row_can_be_reached(page, nodes):
    table = first_table(page, nodes)
    assert table.locator("output").text_content() == "the first 200 of 5,000 rows"
    while (more := table.get_by_role("button", name="Show more rows")).is_visible():
        more.click()
    assert cells(table, 1) == [str(node) for node in range(4_999, -1, -1)]


def test_words_pick_one_setting(page, study):
    table = first_table(page, study)
    table.get_by_role("searchbox").fill("csbm mlp 2")
    assert cells(table, 1, 2, 3) == ["csbm mlp 2"] * 3
    table.get_by_role("searchbox").fill("dig gcn 0 pts")
    assert cells(table, 1, 2, 3, 4) == ["digits gcn 0 pts"]


def test_after_back_the_menus_and_the_table_agree(page, study, nodes):
    table = first_table(page, study)
    table.get_by_label("Data set").select_option("digits")
    table.get_by_role("searchbox").fill("gcn")
    page.goto(nodes.as_uri())
    page.go_back()
    page.wait_for_function("() => new Promise((done) => setTimeout(() => done(true)))")
    dataset = table.get_by_label("Data set").input_value()
    backbone = table.get_by_role("searchbox").input_value()
    assert (dataset, backbone) == ("digits", "gcn")
    assert set(cells(table, 1, 2)) == {"digits gcn"}


def test_on_a_phone_the_leaderboard_pins_the_method(page, study):
    page.set_viewport_size(PHONE)
    table = first_table(page, study)
    method = table.locator("td").nth(3).bounding_box()
    assert method["x"] + method["width"] < PHONE["width"]
    table.locator(".scroll").evaluate("(box) => box.scrollTo(box.scrollWidth, 0)")
    dataset, *_, method = (table.locator("td").nth(n).bounding_box() for n in range(4))
    assert dataset["x"] < 0 < method["x"] < 30
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize(("scheme", "paper"), [("light", 255), ("dark", 24)])
def test_a_figure_has_the_colour_of_the_page(page, study, scheme, paper):
    page.emulate_media(color_scheme=scheme)
    page.goto(study.as_uri())
    picture = Image.open(io.BytesIO(page.locator("img").first.screenshot())).convert("L")
    assert np.median(picture) == pytest.approx(paper, abs=3)
    assert np.ptp(picture) > 180


def test_captions_describe_only_what_is_there(page, study, tmp_path):
    caption = first_table(page, study).locator("figcaption").text_content()
    assert "deviation over splits." in caption
    assert "Bold is first" in caption
    assert not {"‡", "seeds"} & set(caption.split())
    assert "`" not in page.locator("body").inner_text()
    fabricate(tmp_path, over("split", {"none": [0.5]}))
    with open_database(tmp_path) as connection:
        write_report(connection, tmp_path / "report.html", ["made"])
    caption = first_table(page, tmp_path / "report.html").locator("figcaption").text_content()
    assert caption == "Test nodes: one run. Bold is first in its league."
