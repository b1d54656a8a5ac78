import re

import pandas as pd
import pytest
from fabricated import fabricate, over

from nodehone.report.leaderboard import write_leaderboard
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database

ODD = "=a|b_*'); --"
SCORES = {
    "none": [0.60, 0.63, 0.58, 0.61, 0.63],
    "best": [0.80, 0.82, 0.79, 0.80, 0.84],
    ODD: [0.81, 0.79, 0.79, 0.81, 0.80],
}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    scores = [
        *over("split", SCORES, dataset="50% <b>"),
        *over("split", {"labelled": [0.5] * 5}, dataset="50% <b>", league="other"),
        *over("split", {"none": [0.5], "best": [0.6]}, dataset="single"),
    ]
    fabricate(folder, scores, experiment="it's $experiment")
    with open_database(folder) as connection:
        write_leaderboard(ExperimentReader(connection, "it's $experiment"), folder / "board.md")
    return folder / "board.md"


def test_markdown_marks_the_best_of_each_league_and_its_ties(board):
    lines = board.read_text(encoding="utf-8").splitlines()
    assert lines[0] == r"# it's \$experiment"
    start = lines.index(r"## 50% \<b\>, mlp, gaussian 0")
    assert lines[start + 4 : start + 8] == [
        "| none | standard | 61.0 ± 2.1 |",
        "| best | standard | **81.0 ± 2.0** |",
        r"| =a\|b\_\*'); -- | standard | 80.0 ± 1.0 † |",
        "| labelled | other | **50.0 ± 0.0** |",
    ]


def test_one_run_without_a_jackknife_is_untested_and_not_tied(board):
    assert board.read_text(encoding="utf-8").endswith("| none | 50.0 ‡ |\n| best | **60.0** |\n")


def test_latex_has_the_same_marks(board):
    lines = board.with_suffix(".tex").read_text(encoding="utf-8").splitlines()
    assert r"\caption{50\% \textless{}b\textgreater{}, mlp, gaussian 0}" in lines
    assert r"best & standard & \textbf{81.0 $\pm$ 2.0} \\" in lines
    assert r"=a\textbar{}b\_{*}'); -- & standard & 80.0 $\pm$ 1.0 $\dagger$ \\" in lines


def test_latex_sets_methods_against_data_sets_with_a_label_and_the_legend(board):
    first = board.with_suffix(".tex").read_text(encoding="utf-8").split(r"\end{table}")[0]
    assert r"\caption{Accuracy (\%), gaussian 0. Test nodes: mean $\pm$" in first
    assert r"$\ddagger$ could not be tested" in first
    assert re.search(r"^\\label\{tab:[\w-]+accuracy-gaussian-0[\w-]*\}$", first, re.MULTILINE)
    assert r"Backbone & Method & League & 50\% \textless{}b\textgreater{} & single \\" in first
    assert r"mlp & none & standard & 61.0 $\pm$ 2.1 & 50.0 $\ddagger$ \\" in first
    assert r"mlp & labelled & other & \textbf{50.0 $\pm$ 0.0} &  \\" in first


def test_csv_has_the_marks_as_columns(board):
    rows = pd.read_csv(board.with_suffix(".csv")).query("dataset != 'single'")
    assert rows[["method", "rank", "tied_with_best"]].to_numpy().tolist() == [
        [f"'{ODD}", 2, True],
        ["best", 1, True],
        ["labelled", 1, True],
        ["none", 3, False],
    ]
