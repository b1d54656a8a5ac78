import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from nodehone.core.errors import ArtifactError
from nodehone.execution.preflight import replacement_warnings
from nodehone.store.database import DATABASE, build_database
from nodehone.store.excerpt import write_excerpt

from operating import EXPERIMENT, environment, extra, invoke, metrics, output_of
from support import planned, query, run_study

# Another program with the database open: it answers each line of SQL with one line.
CLIENT = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "reader")
for line in sys.stdin:
    print(connection.execute(line).fetchall(), flush=True)
"""
EXPERIMENTS = "SELECT DISTINCT experiment FROM results ORDER BY experiment"


@contextmanager
def client(results, role):
    command = [sys.executable, "-c", CLIENT, results / DATABASE, role]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as other:

        def ask(sql):
            print(sql, file=other.stdin, flush=True)
            return other.stdout.readline().strip()

        yield other, ask


def edit(results, sql):
    with duckdb.connect(results / DATABASE) as connection:
        connection.execute(sql)


def test_a_rebuild_under_an_open_reader(results):
    with client(results, "reader") as (_, ask):
        assert ask(EXPERIMENTS) == "[('tiny',)]"
        run_study(results, EXPERIMENT | {"name": "second"})
        assert query(results, EXPERIMENTS) == [("second",), ("tiny",)]
        assert ask(EXPERIMENTS) == "[('tiny',)]"


def test_a_rebuild_under_an_open_writer_keeps_its_table_and_warns(results):
    with client(results, "writer") as (_, ask):
        ask("CREATE TABLE notes AS SELECT 7 AS n")
        with pytest.raises(ArtifactError, match="open for writing"):
            query(results, EXPERIMENTS)
        assert "is open elsewhere" in build_database(results)[0]
    assert query(results, "FROM notes") == [(7,)]


def test_a_table_that_is_only_in_a_killed_writers_log_is_kept(results, undisturbed):
    with client(results, "writer") as (other, ask):
        ask("CREATE TABLE notes AS SELECT 7 AS n")
        other.kill()
    assert (results / f"{DATABASE}.wal").exists()
    build_database(results)
    assert query(results, "FROM notes") == [(7,)]
    assert metrics(results) == metrics(undisturbed)


@pytest.mark.parametrize("database_is_there", [True, False])
def test_a_rebuild_beside_a_log_of_rubbish(results, undisturbed, database_is_there):
    (results / f"{DATABASE}.wal").write_bytes(b"not a log" * 100)
    if not database_is_there:
        (results / DATABASE).unlink()
    build_database(results)
    assert metrics(results) == metrics(undisturbed)
    assert (results / f"{DATABASE}.wal.stale").read_bytes() == b"not a log" * 100


def test_all_that_a_user_added_survives_rebuilds(results):
    results = results.rename(results.with_name("it's [mine] *"))
    edit(
        results,
        """
        CREATE TYPE mood AS ENUM ('good', 'bad');
        CREATE SEQUENCE ids;
        CREATE TABLE papers (id INTEGER PRIMARY KEY DEFAULT nextval('ids'), verdict mood);
        CREATE TABLE "a ""note""; DROP" (paper INTEGER REFERENCES papers (id), text VARCHAR);
        INSERT INTO papers (verdict) VALUES ('good');
        INSERT INTO "a ""note""; DROP" VALUES (1, 'naïve');
        CREATE SCHEMA mine;
        CREATE TABLE mine.results AS SELECT 1 AS n;
        CREATE TABLE stored.hidden AS SELECT 2 AS n;
        CREATE MACRO percent(x, scale := 100) AS scale * x;
        CREATE VIEW seen AS SELECT DISTINCT experiment FROM main.results;
        DELETE FROM stored.metric_rows;
        """,
    )
    assert "Kept your" in build_database(results)[0]
    run_study(results, EXPERIMENT | {"name": "second"})

    assert query(results, 'FROM papers, "a ""note""; DROP"') == [(1, "good", 1, "naïve")]
    assert query(results, "SELECT percent(a.n), b.n FROM mine.results a, stored.hidden b") == [
        (100, 2)
    ]
    assert query(results, "FROM seen ORDER BY ALL") == [("second",), ("tiny",)]
    edit(results, "INSERT INTO papers (verdict) VALUES ('bad')")
    with pytest.raises(duckdb.ConstraintException):
        edit(results, "INSERT INTO papers VALUES (1, 'bad')")
    assert not list(results.glob("results-until-*"))


def test_a_table_that_cannot_be_carried_over_stays_in_the_old_file(results, undisturbed):
    edit(results, "DROP VIEW curves; CREATE TABLE curves AS SELECT 7 AS n")
    (notice,) = build_database(results)
    (kept,) = results.glob("results-until-*.duckdb")
    assert f"it is kept as {kept}" in notice
    assert query(kept, "FROM curves") == [(7,)]
    assert metrics(results) == metrics(undisturbed)


def test_a_second_config_keeps_the_first_ones_experiment(results, undisturbed):
    second = EXPERIMENT | {"name": "second", "methods": ["none"]}
    assert not list(replacement_warnings(planned(results, second)))
    run_study(results, second)
    assert [row for row in metrics(results) if row[0] == "tiny"] == metrics(undisturbed)


def test_a_replaced_experiment_is_announced_and_can_be_brought_back(results, undisturbed):
    assert not list(replacement_warnings(planned(results, EXPERIMENT | {"splits": 3})))
    smaller = EXPERIMENT | {"methods": ["none"]}
    (warning,) = replacement_warnings(planned(results, smaller))
    run_study(results, smaller)
    assert query(results, "SELECT DISTINCT method FROM results") == [("none",)]

    assert invoke("build", "--results", results, "--replaced", "--no-render").exit_code == 0
    _, (name,) = query(results, EXPERIMENTS)
    assert f'"{name}"' in warning
    earlier = [row[1:] for row in metrics(results) if row[0] == name]
    assert earlier == [row[1:] for row in metrics(undisturbed)]


OLD_CLIENT = """
import sys, duckdb
assert duckdb.__version__.startswith(sys.argv[2]), duckdb.__version__
connection = duckdb.connect(sys.argv[1], read_only=True)
for (name,) in connection.execute("SHOW TABLES").fetchall():
    print(name, len(connection.execute(f"FROM {name}").fetchall()))
"""


@pytest.mark.slow
@pytest.mark.parametrize(("version", "file"), [("1.0", DATABASE), ("1.1", "excerpt.duckdb")])
def test_every_view_opens_in_duckdb_1(results, version, file):
    edit(results, "CREATE TABLE notes AS SELECT 7 AS n")
    build_database(results)
    write_excerpt(results / DATABASE, results / "excerpt.duckdb", 10**9)
    command = [sys.executable, "-c", OLD_CLIENT, file, version]
    printed = output_of(command, results, env=environment(extra(f"duckdb-{version}")))
    names = [name for (name,) in query(results / file, "SHOW TABLES")]
    assert {"results", "leaderboard", "comparisons", "trials", "runs", "notes"} <= set(names)
    assert printed.splitlines() == [f"{n} {len(query(results / file, f'FROM {n}'))}" for n in names]
