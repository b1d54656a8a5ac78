"""The report, in a real browser."""

import re

import numpy as np
import pytest
from chromium import browser  # noqa: F401
from fabricated import fabricate, over

import nodehone
from nodehone.report.html.page import write_report
from nodehone.store.database import open_database

pytestmark = pytest.mark.slow

SCRIPT = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def visit(browser):  # noqa: F811
    """Opens a file, and afterwards checks that it logged no error and asked for nothing else."""
    page, complaints, requests = browser.new_page(), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))

    def opened(path):
        page.goto(path.as_uri())
        return page

    yield opened
    assert complaints == []
    assert len([url for url in requests if not url.startswith("data:")]) == 1
    page.close()


@pytest.fixture(scope="module")
def study_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    values = {
        "none": [0.090, 0.100, 0.095],
        "pts": [0.80, 0.82, 0.81],
        SCRIPT: [0.30, 0.33, 0.30],
        "appnp": [0.05, 0.07, 0.03],
    }
    datasets = ["007", "7", "<b>x</b>", "NA"]
    fabricate(folder, [s for name in datasets for s in over("split", values, dataset=name)])
    with open_database(folder) as connection:
        write_report(connection, folder / "report.html", ["made"])
    return folder / "report.html"


@pytest.fixture(scope="module")
def house_prices(own, tmp_path_factory):
    out, prices = tmp_path_factory.mktemp("prices"), 200_000 + 40_000.0 * own.truth
    values = (
        prices
        + np.random.default_rng(0).normal(scale=50_000, size=len(prices))
        + 3e4 * (own.truth % 2)
    )
    labels = np.where(own.labels < 0, np.nan, prices)
    nodehone.compare(values, own.edges, labels, train="none", regression=True, trials=10, out=out)
    return out


def table_of(page, title):
    return page.locator("figure.table", has=page.get_by_role("heading", name=title, exact=True))


def column(table, number):
    return table.locator(f"tbody tr:visible td:nth-child({number})").all_text_contents()


def test_a_studys_conclusion_comes_first(visit, study_report):
    page = visit(study_report)
    assert page.locator("header .card p").all_text_contents() == [
        "Accuracy: pts has the best mean rank, and is first in 4 of 4 settings. It differs from "
        "none by +71.5 points on average, and is significantly better in 4 and worse in 0."
    ]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert page.locator("img").count() > 0


def test_a_leaderboard_sorts_and_filters(visit, study_report):
    board = table_of(visit(study_report), "Leaderboard")
    assert len(column(board, 1)) == 16
    board.get_by_label("Data set").select_option("7")
    assert column(board, 1) == ["7"] * 4
    assert column(board, 4) == ["pts", SCRIPT, "none", "appnp"]
    assert column(board, 8)[0] == "+69.9 to +73.1"

    board.get_by_role("button", name="Accuracy").click()
    assert column(board, 6) == ["5.0 ± 2.0", "9.5 ± 0.5", "31.0 ± 1.7", "81.0 ± 1.0"]
    board.get_by_role("button", name="Against none").click()
    assert column(board, 7) == ["-4.5", "+21.5", "+71.5", ""]
    board.get_by_role("button", name="Against none").click()
    assert column(board, 7) == ["+71.5", "+21.5", "-4.5", ""]

    board.get_by_label("Data set").select_option(index=0)
    board.get_by_role("searchbox").fill("PTS <b>")
    assert (column(board, 1), column(board, 4)) == (["<b>x</b>"], ["pts"])
    assert board.locator("output").text_content() == "1 of 16 rows"


def test_the_report_of_compare_keeps_names_as_text_and_fits_a_phone(visit, own, compared):
    page, found = visit(compared.out / "report.html"), compared.result.recommendation
    assert page.locator("h1").text_content().startswith("Use the refined predictions: accuracy")
    assert f"{100 * found.gain_low:+.1f} to" in page.locator(".card").first.text_content()
    assert f"{found.refiner} (chosen)" in column(table_of(page, "Refiners"), 1)
    assert sorted(column(table_of(page, "Classes"), 1)) == sorted(own.classes)
    assert page.locator("b").count() == 0
    assert "numpy" in column(table_of(page, "Versions"), 1)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_calibration_card_agrees_with_its_table(visit, compared):
    page = visit(compared.out / "report.html")
    table = table_of(page, "Calibrators, after the chosen refiner")
    assert column(table, 2)[0] == "chosen"
    card = page.locator(".card", has_text="Calibration").text_content()
    before, after = map(float, re.search(r"from (\d\.\d+) to (\d\.\d+) with", card).groups())
    assert float(column(table, 7)[0]) == after
    assert float(column(table, 8)[0]) == pytest.approx(after - before, abs=0.002)


def test_a_verdicts_number_is_the_one_beside_it(visit, compared):
    page, checked = visit(compared.out / "report.html"), 0
    for table in page.locator("figure.table", has_text="Against the chosen").all():
        for why, beside in zip(column(table, 3), column(table, 4), strict=True):
            if number := re.search(r"worse by ([\d.]*\d)|(\d+%) larger", why):
                assert beside.lstrip("+-") == number[number.lastindex]
                checked += 1
    assert checked
    assert "`" not in page.locator("body").inner_text()
    described = table_of(page, "The methods").first
    assert sorted(column(described, 1)) == ["none", "ppr_prob", "pts"]
    assert all(len(line) > 20 for line in column(described, 2))


@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_of_nodes_shows_the_list_its_reasons_and_the_suspects(visit, compared, width):
    page, result = visit(compared.out / "nodes.html"), compared.result
    page.set_viewport_size({"width": width, "height": 700})
    assert column(table_of(page, "The list"), 1) == list(result.to_review.node[:200])
    suspects = result.predictions.nlargest(5, "suspect").node
    assert column(table_of(page, "Labels to check"), 1)[:5] == list(suspects)
    second, found = (
        page.locator(".reasons").nth(1),
        nodehone.explain(result, result.to_review.node[1]),
    )
    assert not second.locator("dd").first.is_visible()
    second.locator("summary").click()
    shown = second.locator("dl").first.locator("dd:visible").all_text_contents()
    assert shown == list(map(found.effect_text, found.parts.values()))
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert "`" not in page.locator("body").inner_text()


@pytest.mark.parametrize("name", ["report.html", "nodes.html"])
def test_house_prices_are_written_out(visit, house_prices, name):
    page = visit(house_prices / name)
    text = page.locator("body").inner_text()
    assert re.search(r"\d\d,\d{3}\b", text)
    assert not re.search(r"\de[-+]\d|\d,\d{3}\.\d|`", text)
    assert not re.search("calibrator|rescaling", text)


def test_every_changed_node_can_be_found(visit, own, compared):
    changed = compared.result.predictions.query("prediction != prediction_before")
    page = visit(compared.out / "nodes.html")
    table = table_of(page, "Changed predictions")
    assert set(own.ids[:10]) & set(column(table_of(page, "Changed predictions"), 1))
    assert page.locator("b").count() == 0
    node = min(set(changed.node) - set(column(table, 1)), key=len)
    assert f"of {len(changed)} rows" in table.locator("output").text_content()
    table.get_by_role("searchbox").fill(node)
    assert node in column(table, 1)


def test_on_a_phone_the_first_column_and_the_focus_stay_in_view(visit, compared):
    page = visit(compared.out / "report.html")
    page.set_viewport_size({"width": 360, "height": 700})
    table = table_of(page, "Refiners")
    table.locator(".scroll").evaluate("(box) => box.scrollTo(300, 0)")
    assert 0 < table.locator("td").first.bounding_box()["x"] < 30

    search, bar = table.get_by_role("searchbox"), page.locator("nav")
    search.evaluate("(box) => scrollBy(0, box.getBoundingClientRect().top - 5)")
    search.focus()
    assert search.bounding_box()["y"] >= bar.bounding_box()["height"]
