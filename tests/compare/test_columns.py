"""A column gets one role, on evidence. Where two readings remain, the refusal names both."""

import re
from collections import Counter
from types import SimpleNamespace

import networkx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite, savemat

from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.pyg import labels_of_data
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given
from nodehone.data.sources.csbm import load_csbm
from nodehone.study.own_files.dataset import describe_own, load_own, own_names

from disguised import GRAPHS, TABLES, disguised

COUNT, CLASSES = 90, np.array(["cat", "dog", "fox"])
DATA = load_csbm(nodes=COUNT, classes=3, features=1, degree=6)
RNG = np.random.default_rng(0)
LOGITS = RNG.standard_normal((COUNT, 3)) + 2 * np.eye(3)[DATA.labels]
KNOWN = RNG.permutation(COUNT)[:60]
PAIRS = RNG.permutation(DATA.graph.edge_index[:, np.less(*DATA.graph.edge_index)].T)
P = pd.DataFrame({"node": range(COUNT)} | dict(zip(CLASSES, softmax(LOGITS).T, strict=True)))
Z = P.assign(**dict(zip(CLASSES, LOGITS.T, strict=True)))
E = pd.DataFrame(PAIRS, columns=["source", "target"])
L = pd.DataFrame({"node": KNOWN, "label": CLASSES[DATA.labels[KNOWN]]})
LONG = P.melt("node", var_name="class", value_name="p")
KINDS = RNG.integers(3, size=len(E))


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Saves each input under its name. That is a table, a text, or a suffix and its writer."""
    monkeypatch.chdir(tmp_path)

    def saved(name, content):
        if isinstance(content, tuple):
            content[1](name + content[0])
            return name + content[0]
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def read(options=None, classes=(), **changes):
        given = {"predictions": P, "edges": E, "labels": L} | changes
        paths = {name: saved(name, content) for name, content in given.items()}
        options = ReadingOptions(**options or {})
        return read_problem(Given(**paths, classes=classes, options=options, regression=None))

    return read


def assert_clean(found):
    probs = found.prediction
    np.testing.assert_allclose(probs, softmax(LOGITS))
    np.testing.assert_array_equal(found.graph.edge_index, DATA.graph.edge_index)
    np.testing.assert_array_equal(found.label_of_node[KNOWN], DATA.labels[KNOWN])
    assert (np.count_nonzero(found.label_of_node >= 0), found.warnings) == (len(KNOWN), [])


def as_r_writes(frame):
    return frame.set_axis(np.arange(1, len(frame) + 1).astype(str)).to_csv(
        sep=" ", index_label=False, quoting=2
    )


def as_spark_writes(path):
    P.assign(part=P.node % 2).to_parquet(path, partition_cols=["part"], index=False)
    pd.DataFrame().to_csv(f"{path}/_SUCCESS")


def workbook(frame, **sheets):
    def write(path):
        with pd.ExcelWriter(path) as book:
            for name, other in sheets.items():
                other.to_excel(book, sheet_name=name, index=False)
            frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)

    return ".xlsx", write


def graph(**attributes):
    return networkx.Graph([(*pair, attributes) for pair in PAIRS.tolist()])


ANSWERS = {"predicted_class": LOGITS.argmax(axis=1), "true_class": DATA.labels}
NEO4J = {":START_ID(Cell)": E.source, "weight:int": KINDS + 1, ":END_ID(Cell)": E.target}
SAME = {
    "two rows under pandas' header": {"edges": pd.DataFrame(PAIRS.T)},
    "a relation between the ends": {
        "edges": pd.DataFrame({"subject": E.source, "relation": KINDS, "object": E.target})
    },
    "neo4j": {"edges": pd.DataFrame(NEO4J)},
    "a line of counts": {"edges": f"{COUNT},{len(E)}\n" + E.to_csv(header=False, index=False)},
    "networkx": {"edges": (".txt", lambda to: networkx.write_edgelist(graph(a=1, b="x y"), to))},
    "graphml": {"edges": (".graphml", lambda to: networkx.write_graphml(graph(), to))},
    "matrix market": {"edges": (".mtx", lambda to: mmwrite(to, DATA.graph.adjacency()))},
    "a row number": {"labels": L.reset_index()},
    "a display name": {
        "labels": pd.DataFrame({"Id": L.node, "Label": L.node.map("n{}".format), "side": L.label})
    },
    "a heading that is a truth": {
        "labels": L.reset_index().set_axis(["no", "paper", "topic"], axis=1)
    },
    "a measurement called val": {"labels": L.assign(val=LOGITS[KNOWN, 0])},
    "pandas' header above labels": {
        "labels": pd.DataFrame({0: [*KNOWN, 0], 1: [*DATA.labels[KNOWN], ""]})
    },
    "a row number and no header": {"labels": L.to_csv(header=False)},
    "classes from -1": {"labels": L.assign(label=DATA.labels[KNOWN] - 1)},
    "answers beside logits": {"predictions": Z.assign(**ANSWERS)},
    "answers beside probabilities": {"predictions": P.assign(**ANSWERS, loss=RNG.random(COUNT))},
    "logits beside probabilities": {
        "predictions": P.add_prefix("p_")
        .join(Z.add_prefix("logit_"))
        .drop(columns="p_node")
        .rename(columns={"logit_node": "node"})
    },
    "long form": {"predictions": LONG.sample(frac=1, random_state=0)},
    "spark": {"predictions": (".parquet", as_spark_writes)},
    "r": {"predictions": as_r_writes(P), "edges": as_r_writes(E), "labels": as_r_writes(L)},
    "workbooks": {
        "predictions": workbook(P),
        "edges": workbook(E, About=pd.DataFrame({"made by": ["me"]})),
        "labels": workbook(L),
    },
}


@pytest.mark.parametrize("case", SAME)
def test_it_gives_the_clean_result(read, case):
    assert_clean(read(**SAME[case]))


def test_the_summary_names_the_column_behind_each_count(read):
    assert read(labels=L.assign(train_mask=L.index < 20)).summary.splitlines() == [
        "Read:",
        '   90 nodes           predictions, column "node"',
        '    3 classes         predictions, columns "cat", "dog", "fox"',
        f'  {len(E)} edges           edges, column "source" and column "target"',
        '   60 labels          labels, column "label", with nodes in column "node"',
        '   20 training nodes  labels, column "train_mask"',
    ]


@pytest.mark.parametrize(
    "given",
    [
        {"labels": L.assign(train_mask=L.index < 20)},
        {"labels": L.assign(part=np.where(L.index < 20, "Train", "test"))},
        {"train": ",".join(map(str, KNOWN[:20]))},
        {
            "train": L.assign(label=np.where(L.index < 20, "yes", "no")).set_axis(
                ["id", "x"], axis=1
            )
        },
    ],
)
def test_training_nodes_are_found(read, given):
    assert read(**given).role("train").tolist() == sorted(KNOWN[:20])


@pytest.mark.parametrize("first", ["0,1", "89,60"])
def test_a_first_line_that_may_be_no_edge_is_named(read, first):
    found = read(edges=f"{first}\n" + E.to_csv(header=False, index=False))
    assert any(note.startswith("edges, line 1 ") for note in found.notes)


def test_networkx_attributes_give_the_weights(read):
    weighted = graph(kind="a", weight=1.5)
    weighted.edges[PAIRS[0]]["weight"] = 6
    weights = read(edges=" \n".join(networkx.generate_edgelist(weighted))).graph.weights
    assert set(weights / weights.min()) == {1, 4}


@pytest.mark.parametrize(("heading", "column"), [("p_0", 0), ("prob_1", 1), ("score", 1)])
def test_one_column_is_the_chance_of_the_class_that_heads_it(read, heading, column):
    chance = softmax(LOGITS[:, :2])
    found = read(
        predictions=pd.DataFrame({"node": P.node, heading: chance[:, column]}),
        labels=L.assign(label=LOGITS[KNOWN, :2].argmax(axis=1)),
    )
    np.testing.assert_allclose(found.output, chance)


def test_signed_64_bit_ids_keep_every_digit(read):
    ids = RNG.integers(-(2**63), 2**63 - 1, COUNT)
    found = read(
        predictions=P.assign(node=ids),
        edges=E.map(ids.__getitem__),
        labels=L.assign(node=ids[KNOWN]),
    )
    assert [found.names[node] for node in found.layout.rows] == list(map(str, ids))
    assert found.graph.degree[found.layout.rows].tolist() == DATA.graph.degree.tolist()


@pytest.mark.parametrize(
    ("name", "encoding", "named"),
    [
        *(("café", each, None) for each in ("utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32")),
        *((name, "utf-8", None) for name in ("кот", "猫", "Ã")),
        ("кот", "cp1251", "cp1251"),
        ("café", "utf-16-le", "utf-16-le"),
    ],
)
def test_accents_come_out_right(read, name, encoding, named):
    tables = {"predictions": P.iloc[:, [1, 0, 2, 3]], "labels": L, "edges": E}
    texts = {role: table.to_csv(index=False).replace("cat", name) for role, table in tables.items()}
    found = read({"encoding": named}, **{role: t.encode(encoding) for role, t in texts.items()})
    assert set(found.classes) == {name, "dog", "fox"}


@pytest.mark.parametrize("cell", ["1,200.5", "1.200,5", "1\u00a0200,5"])
def test_thousands_are_read_where_the_marks_leave_no_doubt(read, cell):
    cells = [cell, *["2" + cell[-2:]] * (COUNT - 1)]
    found = read(features=P[["node"]].assign(price=cells))
    assert found.features[:2, 0].tolist() == [1200.5, 2.5]


OTHER = RNG.integers(COUNT, size=len(E))
UNSURE = {
    "two columns of ids": (
        {"labels": pd.DataFrame({"a": np.roll(KNOWN, 1), "b": KNOWN, "label": L.label})},
        'the node ids may be in column "a", or in column "b"',
        {"columns": "labels.node=b"},
    ),
    "two columns of classes": (
        {"labels": pd.DataFrame({"node": KNOWN, "a": L.label.to_numpy()[::-1], "b": L.label})},
        'the labels may be in column "a", or in column "b"',
        {"columns": {"label": 3}},
    ),
    "three columns of nodes": (
        {"edges": pd.DataFrame({"a": OTHER, "b": E.source, "c": E.target})},
        'the ends of the edges may be in column "a" and column "b", or in .* column "c"',
        {"columns": ["source=b", "target=c"]},
    ),
    "a relation between the ends, and no header": (
        {"edges": E.assign(kind=KINDS).iloc[:, [0, 2, 1]].to_csv(header=False, index=False)},
        "may be in column 1 and column 2, or in column 1 and column 3",
        {"columns": {"source": 1, "target": 3}},
    ),
    "a number among the logits": (
        {"predictions": Z.assign(risk=RNG.random(COUNT))},
        'column "risk" is unlike the other logits.* ignore=risk',
        {"columns": "ignore=risk"},
    ),
    "two scores in long form": (
        {"predictions": LONG.assign(q=LONG.p / 2)},
        'score may be in column "p", or in column "q"',
        {"columns": "score=p"},
    ),
    "two sheets": (
        {"edges": workbook(E, Old=E[:20])},
        'has the sheets "Old", "Data"',
        {"columns": "edges.sheet=data"},
    ),
    "a label that is no class": (
        {"labels": L.to_csv(index=False) + f"{np.setdiff1d(P.node, KNOWN)[0]},pending\n"},
        'line 62: the label "pending" .* `unlabelled`',
        {"unlabelled": "pending"},
    ),
    "a node without a prediction": (
        {"edges": E.to_csv(index=False) + "3,999\n"},
        'the node "999" is not in predictions.* `drop_unknown`',
        {"drop_unknown": True},
    ),
}


@pytest.mark.parametrize("case", UNSURE)
def test_a_refusal_names_the_option_that_settles_it(read, case):
    given, message, options = UNSURE[case]
    with pytest.raises(InputError, match=message):
        read(**given)
    assert_clean(read(options, **given))


def test_unknown_is_no_class_but_no_label(read):
    found = read(labels=L.to_csv(index=False) + f"{np.setdiff1d(P.node, KNOWN)[0]},unknown\n")
    assert_clean(found)
    assert 'labels: nodes labelled "unknown" count as unlabelled.' in found.notes


ONE_HOT = pd.get_dummies(L, columns=["label"], dtype=int)
NEAREST = pd.DataFrame(RNG.integers(COUNT, size=(COUNT, 3)))
ADJACENT = networkx.to_dict_of_lists(graph())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"edges": (".mat", lambda to: savemat(to, {"A": np.eye(3)}))}, "is a MATLAB file"),
        ({"edges": "\n".join(networkx.generate_adjlist(graph()))}, "an adjacency list"),
        ({"edges": pd.DataFrame({"a": list(ADJACENT), "b": ADJACENT.values()})}, "adjacency list"),
        ({"edges": pd.DataFrame(DATA.graph.adjacency().toarray()[5:])}, "like an adjacency matrix"),
        ({"labels": L.assign(label=L.label + ";dog")}, "no multi-label targets"),
        ({"labels": ONE_HOT.assign(label_dog=1)}, "no multi-label targets"),
        ({"edges": NEAREST.to_csv(header=False)}, "an adjacency list"),
        ({"labels": ONE_HOT}, "is one-hot"),
        ({"labels": L.assign(train_mask="maybe")}, 'line 2: column "train_mask" holds "maybe"'),
        ({"labels": L.assign(a="train", b="test")}, 'split may be in column "a", or in column "b"'),
        ({"labels": L.to_csv(index=False) + '1,"cat\n2,dog'}, "line 62 opens a quote"),
        ({"labels": L.assign(label=np.arange(60) % 3 - 1)}, "-1 may be the first class"),
        ({"predictions": LONG[1:]}, 'long form, but the node "0" has 2 of the rows'),
        (
            {"predictions": Z.to_csv(index=False) + f"Total,{str(LOGITS.sum(0).tolist())[1:-1]}"},
            "totals",
        ),
        ({"labels": L.to_csv(index=False) + "1,cat\0\n"}, "line 62 holds a NUL"),
        ({"options": {"columns": "label=topic"}}, 'label="topic", but no table'),
        ({"options": {"columns": "labels.node=9"}}, 'but labels has "node", "label"'),
        ({"options": {"columns": "lable=2"}}, 'did you mean "label"'),
        ({"options": {"columns": ["source=1", "target=1"]}}, "two roles"),
        ({"options": {"encoding": "latin-99"}}, "name one such as"),
    ],
)
def test_a_refusal_says_what_it_found(read, given, message):
    with pytest.raises(InputError, match=message):
        read(**given)


def test_a_warning_says_that_most_nodes_have_no_edge(read):
    (warning,) = read(edges=E[:10]).warnings
    assert "of the 90 nodes have no edge" in warning


def test_a_warning_names_the_order_of_classes_that_fits(read):
    stated = ["fox", "cat", "dog"]  # which is refused unless it is stated
    (warning,) = read(predictions=P.set_axis(["node", *stated], axis=1), classes=stated).warnings
    assert "far better with its classes in the order cat,dog,fox" in warning


@pytest.mark.parametrize("offsets", [[0.5], [-1.5, 1.5]])
def test_whole_labels_of_many_levels_are_values_too(read, offsets):
    counts = np.arange(COUNT) % 20
    predictions = pd.DataFrame(counts[:, None] + offsets, P.node).add_prefix("q").reset_index()
    assert read(predictions=predictions, labels=P[["node"]].assign(y=counts)).target.is_values


def test_labels_without_ids_follow_the_rows(read):
    split = np.where(P.node < 20, "train", "test")
    found = read(labels=pd.DataFrame({"label": CLASSES[DATA.labels], "year": 1990, "split": split}))
    assert (found.label_of_node.tolist(), len(found.role("train"))) == (DATA.labels.tolist(), 20)


def test_a_data_frames_first_feature_is_no_id_unless_it_matches():
    features = pd.DataFrame({"people": RNG.choice(10**6, COUNT, False), "area": LOGITS[:, 0]})
    np.testing.assert_array_equal(read_problem(Given(LOGITS, features=features)).features, features)


def test_numeric_labels_make_the_predictions_values(read):
    truth = LOGITS[:, 0].round(2)
    table = P[["node"]].assign(upper=truth + 1, y=truth, lower=truth - 1, mean=truth + 0.1)
    found = read(predictions=table, labels=table[["node", "y"]])
    assert (found.target.is_values, found.layout.headings) == (True, ["mean", "lower", "upper"])
    np.testing.assert_array_equal(found.label_of_node, truth)


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("heading", ["class", "label", "kind"])
def test_no_label_split_row_number_or_prediction_is_a_feature(tmp_path, heading, apart):
    noise = RNG.standard_normal((COUNT, 2))
    nodes = pd.DataFrame({"node": P.node + 100, "a": noise[:, 0], heading: DATA.labels})
    nodes = nodes.assign(b=noise[:, 1], train_mask=P.node % 2, pred=LOGITS.argmax(1), n=P.node)
    nodes.to_csv(tmp_path / "x", index=False)
    nodes[["node", heading]].to_csv(tmp_path / "y", index=False)
    (E + 100).to_csv(tmp_path / "e", index=False)
    names = {"edges_file": "e", "features_file": "x", "labels_file": "y" if apart else "x"}
    files = {key: tmp_path / name for key, name in names.items()}
    dataset = load_own(files)
    np.testing.assert_allclose(dataset.features, noise, rtol=1e-6)
    np.testing.assert_array_equal(dataset.labels, DATA.labels)
    assert describe_own(files)[0].classes == 3
    assert own_names(files) == (list(map(str, nodes.node)), ["0", "1", "2"])


def test_one_table_may_hold_features_and_labels_under_any_heading_for_ids(tmp_path, capsys):
    nodes = pd.DataFrame({"paper": P.node + 100, "a": P.node % 2, "b": LOGITS[:, 0]})
    nodes.assign(label=CLASSES[DATA.labels], remark="none yet").to_csv(tmp_path / "x", index=False)
    (E + 100).to_csv(tmp_path / "e", index=False)
    files = dict.fromkeys(("features_file", "labels_file"), tmp_path / "x")
    files["edges_file"] = tmp_path / "e"
    assert (describe_own(files)[0].classes, load_own(files).features.shape) == (3, (COUNT, 2))
    assert re.findall("left out (.*)", capsys.readouterr().out) == ['column "remark".']


def test_a_placeholder_outside_a_datas_masks_is_no_label():
    marked, notes = np.isin(P.node, KNOWN), []
    data = SimpleNamespace(y=np.where(marked, DATA.labels, 0), train_mask=marked)
    np.testing.assert_array_equal(labels_of_data(data, notes), np.where(marked, DATA.labels, -1))
    assert "count as unlabelled" in notes[0]


def test_a_sparse_file_with_an_index_out_of_range_is_refused(read):
    matrix = sparse.csr_array(DATA.graph.adjacency())
    matrix.indices = matrix.indices + 5
    with pytest.raises(InputError, match="cannot be read"):
        read(edges=(".npz", lambda to: sparse.save_npz(to, matrix)))


def test_a_disguised_problem_is_read_exactly_or_refused_with_its_cause(tmp_path_factory):
    seeds = [*range(70), 1515]  # there, a year and a degree happen to tell all rows apart
    problems = {seed: disguised(seed, tmp_path_factory.mktemp("d")) for seed in seeds}
    outcomes = {seed: problem.outcome() for seed, problem in problems.items()}
    assert {seed: o for seed, o in outcomes.items() if o not in ("read", "refused")} == {}
    assert Counter(outcomes.values())["read"] >= 0.8 * len(outcomes)
    assert set().union(*(problem.formats for problem in problems.values())) == {*TABLES, *GRAPHS}
