import numpy as np
import pytest

from nodehone.core.errors import ArtifactError, InputError
from nodehone.core.roles import Split
from nodehone.data.corruption import conditions
from nodehone.data.sources.csbm import load_csbm
from nodehone.data.sources.digits import load_digits
from nodehone.data.splitting import check_split
from nodehone.store.artifacts import read_dataset, read_noise_field, read_split

from support import TINY_GRAPH, run_study, tiny_experiment


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The data set, its two splits, their noise fields, and the size of one field's file."""
    results = tmp_path_factory.mktemp("results")
    graph = {**TINY_GRAPH, "nodes": 1000, "features": 20}
    plan = run_study(results, tiny_experiment(datasets=[graph], splits=2, corruption="gaussian"))
    dataset, splits, fields = (
        [results / job.output for job in plan.of_stage(stage)]
        for stage in ("ingest", "split", "noise_field")
    )
    size = fields[0].stat().st_size
    return (
        read_dataset(dataset[0]),
        [*map(read_split, splits)],
        [*map(read_noise_field, fields)],
        size,
    )


def test_random_splits_are_60_20_20_partitions_that_differ(stored):
    _, splits, _, _ = stored
    for split in splits:
        assert [len(split.train), len(split.val), len(split.test)] == [600, 200, 200]
        assert sorted([*split.train, *split.val, *split.test]) == list(range(1000))
    assert len(np.intersect1d(splits[0].test, splits[1].test)) < 80


def test_a_draw_is_shared_by_all_severities_and_scaled_by_the_training_spread(stored):
    dataset, splits, fields, size = stored

    def noise(severity, draw, split=0):
        return (
            fields[split].apply(dataset, splits[split], severity, draw).features - dataset.features
        )

    assert not noise(0, 0).any()
    np.testing.assert_allclose(noise(2, 0), 4 * noise(0.5, 0), atol=1e-5)
    spread = dataset.features[splits[0].train].std(axis=0, ddof=1)
    np.testing.assert_allclose(fields[0].arrays["scale"], spread, rtol=1e-5)
    assert (noise(1, 0) / spread).std() == pytest.approx(1, abs=0.02)
    for other in (noise(1, 1), noise(1, 0, split=1)):
        assert abs(np.corrcoef(noise(1, 0).ravel(), other.ravel())[0, 1]) < 0.03
    assert size < dataset.features.nbytes / 50


def test_a_whole_ladder_at_once_is_each_of_its_conditions(stored):
    dataset, splits, fields, _ = stored
    wanted = [*conditions([0.5, 0, 2], 2)]
    found = dict(fields[0].apply_all(dataset, splits[0], wanted))
    assert found.keys() == set(wanted)
    for condition, corrupted in found.items():
        alone = fields[0].apply(dataset, splits[0], condition.severity, condition.draw)
        np.testing.assert_array_equal(corrupted.features, alone.features)


def test_a_field_refuses_to_regenerate_with_other_random_streams(stored, monkeypatch):
    dataset, splits, fields, _ = stored
    monkeypatch.setattr("nodehone.data.corruption.generator_fingerprint", lambda: "other")
    with pytest.raises(ArtifactError, match="other random numbers"):
        fields[0].apply(dataset, splits[0], 1, 0)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (([0], [], [2]), "has an empty validation set"),
        (([0, 1], [1], [2]), "node 1 in both its training and validation sets"),
        (([0], [1], [9]), "the unlabelled node 9 in its test set"),
    ],
)
def test_an_unusable_split_is_refused(parts, message):
    dataset = load_csbm(nodes=10)
    dataset.labels[9] = -1
    with pytest.raises(InputError, match=message):
        check_split(Split(*(np.array(part, dtype=int) for part in parts)), dataset, "Split 0")


def homophily(dataset):
    source, target = dataset.graph.edge_index
    return np.mean(dataset.labels[source] == dataset.labels[target])


def test_the_block_model_has_the_homophily_and_degree_asked_for():
    dataset = load_csbm(nodes=4000, homophily=0.3, degree=10)
    assert homophily(dataset) == pytest.approx(0.3, abs=0.02)
    assert dataset.graph.degree.mean() == pytest.approx(10, abs=0.1)


def test_the_digits_graph_joins_like_digits():
    dataset = load_digits(None, neighbors=5)
    assert dataset.graph.degree.min() == 5
    assert homophily(dataset) > 0.95
