"""What ``compare`` prints and writes is true, and shows only what it should."""

import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import nodehone
from nodehone.core.errors import InputError

from support import query, toy_arrays

QUICK = {"methods": ["ppr_prob"], "trials": 5}
TOY = toy_arrays(nodes=400, classes=2)


def test_the_report_names_no_node(own, compared):
    report, nodes = ((compared.out / f"{n}.html").read_text() for n in ("report", "nodes"))
    changed = compared.result.predictions.query("prediction != prediction_before").node
    plain = changed[changed.str.fullmatch(r"n\d+")]
    assert all(f'"{node}"' in nodes or f">{node}<" in nodes for node in plain)
    assert not any(f'"{node}"' in report or f">{node}<" in report for node in own.ids[10:])


def test_no_escape_sequence_reaches_the_terminal():
    classes, said = ["\x1b[2Jcat", "dog\x07\x9b"], []
    labels = pd.Series(np.array(classes)[(TOY.labels == 1) | (np.arange(400) % 3 > 0) * 1])
    probs = pd.DataFrame(TOY.probs, columns=classes)
    said.append(str(nodehone.compare(probs, TOY.edges, labels, on_read=said.append, **QUICK)))
    with pytest.raises(InputError) as refusal:
        nodehone.compare(probs, TOY.edges, labels.replace(classes[0], "\x1b[31mbird"))
    for text in (*said, str(refusal.value)):
        assert "\\x1b" in text
        assert text.replace("\n", "").isprintable()


@pytest.fixture(scope="module")
def cats(tmp_path_factory):
    """41% of the nodes are of the first class, which differs from the second only in case."""
    out, labels = tmp_path_factory.mktemp("cats"), np.where(np.arange(400) % 100 < 41, "Cat", "cat")
    probs = pd.DataFrame(TOY.probs, columns=["Cat", "cat"])
    nodehone.compare(probs, TOY.edges, pd.Series(labels), out=out, **QUICK)
    return out


def test_classes_that_differ_in_case_have_the_same_columns_everywhere(cats):
    headings = list(pd.read_csv(cats / "predictions.csv"))
    assert headings[-7:-5] == ["p_Cat_1", "p_cat_2"]
    assert [row[0] for row in query(cats, "DESCRIBE predictions")][: len(headings)] == headings


def test_the_curves_captions_name_the_class_that_they_show(cats):
    report = (cats / "report.html").read_text().replace("&#34;", '"')
    assert 'flagging nodes as the class "Cat"' in report
    assert 'flagged nodes have the class "Cat"' in report


def test_a_tied_model_is_not_called_the_best():
    noise = np.random.default_rng(0).normal(scale=0.01, size=TOY.logits.shape)
    models = {"a": TOY.logits, "b": TOY.logits + noise}
    result = nodehone.compare(models, TOY.edges, TOY.labels, **QUICK)
    assert sorted(result.models.verdict) == ["chosen", "tied"]
    assert "best" not in str(result).split("\n\n")[0]
    assert "it is tied with" in " ".join(str(result).split())


def test_values_that_are_all_the_same_are_refused():
    with pytest.raises(InputError, match=r"Every label is 2\.5"):
        nodehone.compare(TOY.logits[:, 0], TOY.edges, np.full(400, 2.5), regression=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("as_given", [np.asarray, pd.DataFrame])
def test_a_huge_feature_works_or_is_named(as_given):
    def refined(features):
        given = {"labels": TOY.labels, "val_index": TOY.val_index, "features": as_given(features)}
        return nodehone.refine(TOY.probs, TOY.edges, "stack", **given)

    features = TOY.features.astype(np.float64)
    np.testing.assert_allclose(refined(1e30 * features), refined(features), atol=1e-3)
    features[7, 2] = 1e39
    with pytest.raises(InputError, match=r"features.* is 1e\+39"):
        refined(features)


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
def test_ctrl_c_inside_a_query_ends_quietly_and_writes_nothing(compared, tmp_path):
    code = (
        "import os, signal, threading; from nodehone.store import database\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def interrupted(connection, *_):\n"
        "    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()\n"
        "    connection.execute('SELECT sum(hash(range)) FROM range(100000000000)').fetchall()\n"
        "database._fill = interrupted\n"
        "from nodehone.cli.main import main; main()"
    )
    flags = [f"--{name}={path}" for name, path in compared.files.items()]
    command = [sys.executable, "-c", code, "compare", *flags, "--out=out", "--methods=tps"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr
    assert done.returncode == 128 + signal.SIGINT
    assert not list(tmp_path.iterdir())
