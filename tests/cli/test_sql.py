"""``nodehone sql``, and docs/sql.md against the database of a real study."""

import json
import re

import duckdb
import pytest
from typer.testing import CliRunner

from nodehone.cli.main import build_app
from nodehone.cli.sql_table import table_lines
from nodehone.core.errors import InputError

from support import ROOT, query, run_study, tiny_experiment

PAGE = (ROOT / "docs" / "sql.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#)", PAGE, flags=re.DOTALL | re.MULTILINE))
CELL = "experiment task dataset split backbone seed corruption severity draw method"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results [*]")
    methods = ["none", "appnp", {"name": "appnp", "label": "=1+1", "steps": 1}]
    run_study(folder, tiny_experiment(splits=2, methods=methods, trials=5))
    return folder


def sql(results, *arguments):
    arguments = ["sql", "--results", str(results), *arguments]
    return CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout


def test_formats(results):
    methods = "SELECT DISTINCT method, -n AS n FROM leaderboard ORDER BY ALL LIMIT 2"
    assert sql(results, "--format", "csv", methods) == "method,n\n'=1+1,-2\nappnp,-2\n"
    assert json.loads(sql(results, "--format", "json", methods)) == [
        {"method": "=1+1", "n": -2},
        {"method": "appnp", "n": -2},
    ]


def test_a_piped_table_has_every_row(results, capfd):
    shown = sql(results, "SELECT 'row' || range FROM range(500)") + capfd.readouterr().out
    assert len(set(re.findall(r"row\d+", shown))) == 500


def test_a_table_is_rounded_and_csv_is_not(results):
    rows = "FROM (VALUES (2 / 3, 12345.678e0, 0.5e0), (1e-7 / 3, NULL, 2)) AS t(p, seconds, noise)"
    assert sql(results, rows).splitlines() == [
        "      p  seconds  noise",
        " 0.6667    12346    0.5",
        "3.3e-08     NULL    2.0",
    ]
    assert "0.6666666666666666" in sql(results, "--format", "csv", rows)


@pytest.mark.parametrize("width", [40, 80])
def test_a_terminal_gets_the_columns_that_differ_and_hears_of_the_rest(results, width):
    with duckdb.connect(results / "results.duckdb", read_only=True) as connection:
        board = connection.sql("FROM leaderboard")
        lines, names = list(table_lines(board, width)), board.columns
    assert max(map(len, lines)) <= width
    assert {"method", "mean"} <= set(lines[0].split())
    assert "experiment = tiny" in " ".join(lines)
    assert all(name in " ".join(lines) for name in names)


def test_a_terminal_gets_no_flood_and_no_control_codes():
    lines = list(table_lines(duckdb.sql("SELECT chr(27) || repeat('猫', 99) FROM range(500)"), 41))
    assert lines[1] == "\\x1b" + "猫" * 18 + "…"
    assert lines[201:] == ["The first 200 rows; a pipe gets them all."]


def test_an_unknown_view_is_answered_with_the_known_ones(results):
    with pytest.raises(InputError, match=r"The database has: .*comparisons, .*leaderboard"):
        sql(results, "FROM standings_of_mine")


def test_it_changes_nothing(results):
    with pytest.raises(InputError, match="read-only"):
        sql(results, "DROP VIEW results")


def test_a_folder_without_a_database_is_named(tmp_path):
    with pytest.raises(InputError, match="does not exist; run a study first"):
        sql(tmp_path, "FROM results")


@pytest.mark.parametrize("example", re.findall(r"```sql\n(.*?)```", PAGE, flags=re.DOTALL))
def test_the_pages_queries_find_rows(results, example):
    assert json.loads(sql(results, "--format", "json", example))


def test_the_pages_python_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, flags=re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.startswith("0.026")


def test_the_page_names_every_view_and_column(results):
    sections = SECTIONS | {"backbone_comparisons": SECTIONS["comparisons"]}
    assert {name for (name,) in query(results, "SHOW TABLES")} == set(sections)
    for view, section in sections.items():
        first_cells = "".join(re.findall(r"^\| (.*?) \|", section, flags=re.MULTILINE))
        listed = re.findall(r"`(\w+)`", first_cells) + CELL.split() * ("the cell" in first_cells)
        assert {row[0] for row in query(results, f"DESCRIBE {view}")} == set(listed), view
