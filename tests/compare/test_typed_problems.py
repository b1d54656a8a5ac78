"""``compare`` and ``apply`` with several relations, context nodes, or no model at all."""

import numpy as np
import pandas as pd
from typer.testing import CliRunner

import nodehone
from nodehone.cli.main import build_app


def shared_things(own):
    """Each node has a device, which it shares with others of its class."""
    return own.truth * 10 + np.random.default_rng(0).integers(10, size=len(own.truth))


def test_context_nodes_carry_labels_and_are_part_of_the_graphs_digest(own):
    count = len(own.truth)
    edges = np.stack([np.arange(count), count + shared_things(own)])
    types = {"node_type": np.repeat([0, 1], [count, 80])}
    result = nodehone.compare(own.logits, edges, own.labels, train="none", methods="stack", **types)
    assert result.probs.shape == own.logits.shape
    assert np.mean(result.probs.argmax(axis=1) == own.truth) > 0.9
    again = nodehone.apply(result.chain, own.logits, edges, **types)
    np.testing.assert_array_equal(again.probs, result.probs)
    assert again.guaranteed
    assert not nodehone.apply(result.chain, own.logits, edges[:, 9:], **types).guaranteed


def test_the_commands_need_no_model_and_take_links(own, tmp_path):
    files = own.write(tmp_path)
    links = pd.DataFrame({"node": own.ids, "device": shared_things(own)})
    links.to_csv(tmp_path / "links.csv", index=False)
    graph = [f"--edges={files['edges']}", f"--links={tmp_path / 'links.csv'}"]
    first, second = tmp_path / "first", tmp_path / "second"
    for line in (
        ["compare", *graph, f"--labels={files['labels']}", f"--out={first}"],
        ["apply", *graph, f"--chain={first}", f"--out={second}"],
    ):
        done = CliRunner().invoke(build_app(), line, catch_exceptions=False)
        assert done.exit_code == 0, done.output
    tables = [pd.read_csv(out / "predictions.csv", dtype=str) for out in (first, second)]
    assert tables[0].prediction.equals(tables[1].prediction)
    assert tables[0].confidence.astype(float).mean() > 0.8
