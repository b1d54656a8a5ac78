"""Files as tools and people write them: each is read rightly, or refused one step from success."""

import re
from dataclasses import replace

import duckdb
import networkx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from exported import LAYOUTS, Model, exported, read_with, spark, ways_out
from scipy import sparse
from scipy.io import mmwrite

import nodehone
from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.data.readers.given import read_problem, read_problems
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given
from nodehone.data.sources.csbm import load_csbm

from support import ROOT

COUNT, NAMES = 150, np.array(["cat", "dog", "fox"])
DATA = load_csbm(nodes=COUNT, classes=3, features=1, degree=6, homophily=0.9)
RNG, Y, IDS = np.random.default_rng(0), DATA.labels, np.arange(COUNT)
LOGITS = RNG.standard_normal((COUNT, 3)) + 2 * np.eye(3)[Y]
PROBS, PAIRS = softmax(LOGITS), DATA.graph.edge_index[:, np.less(*DATA.graph.edge_index)]
P = pd.DataFrame({"node": IDS, "p0": PROBS[:, 0], "p1": PROBS[:, 1], "p2": PROBS[:, 2]})
E, L = pd.DataFrame(PAIRS.T, columns=["source", "target"]), pd.DataFrame({"node": IDS, "label": Y})
CHANCE, FLAG, TRAINED = 1 - PROBS[:, 0], 1 * (Y > 0), IDS % 5 == 0
TWO, L2 = np.column_stack([1 - CHANCE, CHANCE]), L.assign(label=FLAG)
ORDER = RNG.permutation(COUNT)


@pytest.fixture
def save(tmp_path):
    def save(name, table, **dialect):
        table.to_csv(tmp_path / name, **{"index": False} | dialect)
        return tmp_path / name

    return save


def sources(**changes):
    return {"predictions": P, "edges": E, "labels": L} | changes


def read(options=None, **changes):
    return read_with(sources(**changes), **options or {})


def assert_clean(found, probs=PROBS, labels=Y):
    np.testing.assert_allclose(found.prediction, probs, atol=1e-6)
    np.testing.assert_array_equal(found.label_of_node, labels)
    np.testing.assert_array_equal(found.graph.edge_index, DATA.graph.edge_index)


def after_refusal(message, **changes):
    """What each option that the refusal names gives."""
    with pytest.raises(InputError, match=message) as refusal:
        read(**changes)
    return [read(way, **changes) for way in ways_out(str(refusal.value))]


@pytest.mark.parametrize("number", range(len(LAYOUTS)), ids=list(LAYOUTS))
def test_no_tools_layout_is_misread(tmp_path_factory, number):
    for seed in range(number, 4 * len(LAYOUTS), len(LAYOUTS)):
        problem = exported(seed, tmp_path_factory.mktemp("e"))
        is_default = "default" in LAYOUTS[problem.layout][1]
        assert problem.outcome() in ["read", *["refused"] * (not is_default)], seed


@pytest.mark.parametrize(("probs", "labels"), [(TWO, FLAG), (PROBS, Y)])
def test_sparks_vector_of_probabilities_is_the_answer(probs, labels):
    model = Model(IDS, np.unique(labels), labels, np.log(probs), pd.DataFrame())
    found = read(predictions=spark(model, np.log(probs) / 2), labels=L.assign(label=labels))
    assert_clean(found, probs, labels)
    assert 'column "probability"' in found.summary


def test_a_score_beside_a_predicted_label_is_the_chance_of_that_label(save):
    table = P[["node"]].assign(prediction_label=TWO.argmax(1), prediction_score=TWO.max(1))
    assert_clean(read(predictions=save("p", table), labels=L2), TWO, FLAG)
    assert_clean(read(predictions=table.assign(prediction_score=CHANCE), labels=L2), TWO, FLAG)
    unheaded = table.set_axis(["node", "verdict", "score"], axis=1)
    assert_clean(
        after_refusal('in column "verdict"', predictions=unheaded, labels=L2)[0], TWO, FLAG
    )


@pytest.mark.parametrize(
    "others",
    [
        {"income": np.exp(LOGITS[:, 1])},
        {"share": PROBS[ORDER, 0]},
        {"credit_score": PROBS[ORDER, 0]},
        {"income": np.exp(LOGITS[:, 1]), "y_pred": 1 * (CHANCE > 0.5)},
    ],
    ids=lambda others: " ".join(others),
)
def test_a_column_from_0_to_1_may_be_the_answer_whatever_its_heading(others):
    table = P[["node"]].assign(**others, risk=CHANCE)
    assert_clean(after_refusal('column "risk"', predictions=table, labels=L2)[-1], TWO, FLAG)


def test_a_calibrated_probability_is_another_answer():
    table = P[["node"]].assign(prob=CHANCE**2, calibrated_prob=CHANCE)
    assert_clean(after_refusal("calibrated_prob", predictions=table, labels=L2)[1], TWO, FLAG)


@pytest.mark.parametrize(
    "table",
    [{"mu": 0, "sigma": 9}, {"guess": 0, "area": -9}, {"model": 0, "value": 0.5}],
    ids=lambda table: " ".join(table),
)
def test_values_under_unknown_headings_are_not_taken_for_quantiles(table):
    values = P[["node"]].assign(**{name: LOGITS[:, 0] + shift for name, shift in table.items()})
    found = after_refusal("may be in", predictions=values, labels=L.assign(label=LOGITS[:, 1]))
    np.testing.assert_allclose(found[0].output, LOGITS[:, :1])


def test_the_column_between_two_quantiles_is_the_prediction():
    values = pd.DataFrame(LOGITS[:, :1] + [-1, 1, 0], columns=["lower", "upper", "price"])
    found = read(predictions=values, labels=LOGITS[:, 1])
    np.testing.assert_allclose(found.output, LOGITS[:, :1] + [0, -1, 1])


def test_votes_are_not_taken_for_logits():
    counts = np.random.default_rng(0).multinomial(500, PROBS)
    assert_clean(after_refusal("no value is negative", predictions=20 * PROBS)[0])
    assert_clean(after_refusal("no value is negative", predictions=counts)[0], counts / 500)
    assert read(predictions=LOGITS + 20).is_logits


def test_predicted_classes_alone_get_a_warning():
    (warning,) = read(predictions=1 * (CHANCE > 0.5), labels=L2).warnings
    assert "like predicted classes" in warning


def test_numbers_may_be_as_a_spreadsheet_shows_them(save):
    shown = P.assign(**{name: P[name].map("{:.6%}".format) for name in P.columns[1:]})
    prices = P[["node"]].assign(price=[f"${9.5 * n:,.2f}" for n in ORDER])
    found = read(
        predictions=save("p", shown),
        labels=save("y", L.astype(float), sep=";", decimal=","),
        features=save("x", prices),
    )
    assert_clean(found)
    np.testing.assert_allclose(found.features[:, 0], 9.5 * ORDER)


def test_a_point_that_may_mark_thousands_is_refused(save):
    spelt = [f"{n:,}".replace(",", ".") for n in 950 + 7 * ORDER]
    with pytest.raises(InputError, match="point may mark decimals or thousands"):
        read(labels=save("y", L.assign(weight=spelt), sep=";"))
    features = pd.DataFrame({"node": spelt, "a": CHANCE})
    with pytest.raises(InputError, match="is not in predictions"):
        read(features=save("x", features, sep=";"))


def test_numbers_among_words_are_a_category_and_some_of_the_labels_are_no_feature():
    table = P[["node"]].assign(rooms=np.array(["1", "2", "3+"])[ORDER % 3])
    found = read(features=table.assign(outcome=np.where(IDS % 2, Y, -1)))
    assert found.feature_names == ["rooms=1", "rooms=2", "rooms=3+"]


def test_one_column_is_of_the_kind_that_the_labels_fit():
    overshot = 1.2 * CHANCE - 0.1
    found = read(predictions=P[["node"]].assign(prediction=overshot), labels=L2)
    assert_clean(found, np.column_stack([1 - overshot, overshot]).clip(0, 1), FLAG)
    assert_clean(read(predictions=P[["node"]].assign(risk=100 * CHANCE), labels=L2), TWO, FLAG)
    weak = RNG.uniform(-0.3, 1.5, 4000)
    drawn = 1 * (RNG.random(4000) < 1 / (1 + np.exp(-weak)))
    assert read_with({"predictions": weak, "labels": drawn}).is_logits


@pytest.mark.parametrize("mark", [" ", "\u00a0", ",", "'"])
def test_ids_may_have_marks_for_thousands(save, mark):
    spelt = [f"{node:,}".replace(",", mark) for node in IDS + 950]
    features = pd.DataFrame({"node": spelt, "a": LOGITS[:, 0]}).iloc[ORDER]
    plain = {"edges": E + 950, "labels": L.assign(node=IDS + 950)}
    for ids in (spelt, IDS + 950):
        files = {"predictions": save("p", P.assign(node=ids))}
        found = read(**plain, **files, features=save("x", features, sep=";", decimal=","))
        assert_clean(found)
        np.testing.assert_allclose(found.features, LOGITS[:, :1])


def test_rows_in_the_order_of_a_networkx_graph_are_refused_with_both_orders():
    graph = networkx.Graph(PAIRS.T[RNG.permutation(len(E))].tolist())
    listed = list(graph)
    given = {"predictions": PROBS[listed], "edges": graph, "labels": Y[listed]}
    assert_clean(after_refusal("graph's order.* by number", **given)[0])
    with pytest.raises(InputError, match="graph's order"):
        nodehone.refine(PROBS[listed], graph)
    np.testing.assert_allclose(
        nodehone.refine(PROBS[listed], graph, columns="order=edges"),
        nodehone.refine(PROBS, PAIRS)[listed],
    )
    assert read(predictions=PROBS, edges=graph, labels=Y).warnings == []


def test_rows_that_follow_another_table_are_refused_with_both_orders():
    given = {"predictions": PROBS[ORDER], "labels": L.iloc[ORDER].reset_index(drop=True)}
    assert_clean(after_refusal("rows in another order", **given)[1])
    ids = np.char.add("n", np.char.zfill(IDS.astype(str), 3))
    given = {"predictions": P.assign(node=ids).iloc[ORDER], "edges": ids[PAIRS], "labels": Y}
    assert_clean(after_refusal("rows in another order", **given)[1])


@pytest.mark.parametrize(
    "predictions",
    [np.roll(PROBS, 1, axis=1), P.set_axis(["node", "p1", "p2", "p0"], axis=1)],
    ids=["array", "headings"],
)
def test_classes_in_an_order_that_the_labels_belie_are_refused(predictions):
    better, as_read = after_refusal("classes in the order", predictions=predictions)
    assert_clean(better)
    assert "far better" in as_read.warnings[0]


def test_the_chance_of_the_other_class_is_refused_also_if_one_is_rare():
    rare = RNG.random(3000) < 0.1
    given = {"predictions": 0.9 - 0.1 * rare + RNG.normal(0, 0.02, 3000), "labels": 1 * rare}
    found = after_refusal("in the order 1,0", **given, edges=None)[0]
    np.testing.assert_allclose(found.prediction[:, 0], given["predictions"])


def test_losses_are_not_taken_for_logits():
    with pytest.raises(InputError, match="lowest scores"):
        read(predictions=-np.log(PROBS))


@pytest.mark.parametrize(
    "headings", ["q05 q50 q95", "0.05 0.5 0.95", "p10 p50 p90", "5% 50% 95%", "q025 q500 q975"]
)
def test_the_median_is_the_prediction(save, headings):
    values = pd.DataFrame(LOGITS[:, :1] + [-1, 0, 1], pd.Index(IDS, name="id"), headings.split())
    for table in (values, values.iloc[:, [2, 0, 1]]):
        found = read(predictions=save("p", table, index=True), labels=L.assign(label=LOGITS[:, 1]))
        np.testing.assert_allclose(found.output, LOGITS[:, :1] + [0, -1, 1])


@pytest.mark.parametrize("classes", [NAMES, np.arange(3)], ids=["names", "numbers"])
@pytest.mark.parametrize(
    "pattern", ["Probability:Class={}", ".pred_{}", "{}_probability", "probability({})", "Y={}"]
)
def test_a_heading_names_its_class(save, pattern, classes):
    table = P.set_axis(["node", *map(pattern.format, classes)], axis=1).iloc[:, [0, 3, 1, 2]]
    found = read(predictions=save("p", table), labels=L.assign(label=classes[Y]))
    assert_clean(found)
    assert found.classes == tuple(classes.astype(str))


def test_a_label_that_no_heading_names_is_blamed():
    table = pd.DataFrame({"node": IDS, "1": TWO[:, 0], "2": TWO[:, 1]})
    labels = L.assign(label=np.where(TRAINED, 0, FLAG + 1))
    found = after_refusal('label "0" is none of the 2 classes', predictions=table, labels=labels)[
        -1
    ]
    assert_clean(found, TWO, np.where(TRAINED, -1, FLAG))


def test_a_folder_of_text_parts_and_a_packed_parquet_file_are_read(tmp_path, save):
    for header in (True, False):
        (tmp_path / str(header)).mkdir()
        for number, part in enumerate((P[:70], P[70:])):
            save(f"{header}/part-0000{number}.csv", part, header=header)
        (tmp_path / str(header) / "_SUCCESS").touch()
        assert_clean(read(predictions=tmp_path / str(header)))
    E.to_parquet(tmp_path / "e.parquet.gzip", compression="gzip")
    assert_clean(read(edges=tmp_path / "e.parquet.gzip"))


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_an_adjacency_table_is_read(save, index, header):
    matrix = pd.DataFrame(DATA.graph.adjacency().toarray().astype(int))
    matrix = matrix.iloc[ORDER, ORDER] if index or header else matrix
    assert_clean(read(edges=save("a", matrix, index=index, header=header)))


def test_graphml_gives_igraphs_names_and_default_weights(tmp_path):
    graph = networkx.Graph([(f"n{a}", f"n{b}") for a, b in np.argsort(ORDER)[PAIRS.T]])
    networkx.set_node_attributes(graph, {f"n{n}": str(ORDER[n]) for n in IDS}, "name")
    graph.edges[next(iter(graph.edges))]["weight"] = 1.0
    graph.graph["edge_default"] = {"weight": 4.0}
    networkx.write_graphml(graph, tmp_path / "g.graphml")
    found = read(edges=tmp_path / "g.graphml")
    assert_clean(found)
    assert np.unique(found.graph.weights / found.graph.weights.min(), return_counts=True)[1][0] == 2
    assert found.graph.weights.max() == pytest.approx(4 * found.graph.weights.min())


def test_an_ogb_archive_gives_its_features(tmp_path):
    np.savez(tmp_path / "d.npz", edge_index=PAIRS, node_feat=LOGITS, num_nodes_list=[COUNT])
    found = read(edges=tmp_path / "d.npz", features=tmp_path / "d.npz")
    np.testing.assert_array_equal(found.features, LOGITS)


def test_an_archive_of_labels_gives_its_training_nodes(tmp_path):
    np.savez(tmp_path / "d.npz", y=Y, train_mask=TRAINED)
    assert read(labels=tmp_path / "d.npz").role("train").tolist() == IDS[TRAINED].tolist()


def test_a_row_of_zeros_is_no_opinion(save):
    table = P.assign(**{name: np.where(TRAINED, 0, P[name]) for name in P.columns[1:]}, age=IDS % 7)
    assert_clean(read(predictions=save("p", table)), np.where(TRAINED[:, None], 1 / 3, PROBS))


def test_features_keep_their_gaps_categories_and_plain_headings(save):
    table = pd.DataFrame({"node": IDS, "x": IDS % 11, "y": IDS % 13, "confidence": CHANCE})
    table = table.assign(age=np.where(TRAINED, "NA", "30"), plan=NAMES[IDS % 2] + "s", pred=Y % 2)
    found = read(features=save("x", table.assign(x=table.x.where(IDS > 0))))
    assert found.feature_names == ["x", "y", "confidence", "age", "plan=cats", "plan=dogs"]
    assert np.isnan(found.features).sum(axis=0).tolist() == [1, 0, 0, 30, 0, 0]
    named = read({"columns": ["feature=pred", "feature=c*"]}, features=table)
    assert named.feature_names == ["pred", "confidence"]


def test_the_columns_that_hold_classes_are_the_labels_or_are_offered(save):
    flags = {"mature": FLAG > 0, "partner": TRAINED}
    table = pd.DataFrame({"days": IDS * 7 + 300, **flags, "views": IDS**2 + 999, "id": IDS})
    given = {"predictions": pd.DataFrame(TWO, columns=[False, True]), "labels": save("y", table)}
    assert_clean(after_refusal('"mature", or in column "partner"\\.', **given)[0], TWO, FLAG)
    gephi = pd.DataFrame({"Id": IDS, "Label": "", "timeset": "", "modularity_class": Y})
    assert_clean(read(labels=save("y", gephi)))


def test_ratings_are_offered_as_values_and_classes_may_have_gaps():
    given = {
        "predictions": P[["node"]].assign(prediction=Y + CHANCE),
        "labels": L.assign(label=Y + 1),
    }
    with pytest.raises(InputError, match="labels are 3 different numbers, give `regression`"):
        read(**given)
    assert read({"regression": True}, **given).label_of_node.tolist() == (Y + 1).tolist()
    listed = pd.DataFrame({"nodeId": IDS, "predictedProbabilities": list(PROBS)})
    found = read(predictions=listed, labels=L.assign(label=np.array([1, 5, 12])[Y]))
    assert_clean(found)
    assert found.classes == ("1", "5", "12")


def test_weights_are_not_taken_for_labels_that_are_missing():
    with pytest.raises(InputError, match="is none of the 3 classes"):
        read(labels=L.assign(label="", weight=CHANCE))


@pytest.mark.parametrize("text", ["Run 7\n\nnode\n3\n5\n", "node,\n3,\n5,\n"])
def test_a_list_of_nodes_may_have_a_title_or_trailing_separators(tmp_path, text):
    (tmp_path / "t").write_text(text)
    assert read(train=tmp_path / "t").role("train").tolist() == [3, 5]


@pytest.mark.parametrize("values", [PROBS, LOGITS], ids=["probabilities", "logits"])
def test_a_class_may_have_a_name_that_usually_heads_something_else(values):
    names = np.array(["id", "index", "loss"])
    assert_clean(read(predictions=pd.DataFrame(values, columns=names), labels=names[Y]))


def test_ids_may_be_tuples_or_dates():
    grid = networkx.grid_2d_graph(2, 2)
    found = read_with({"predictions": pd.DataFrame(PROBS[:4], [*map(str, grid)]), "edges": grid})
    assert found.graph.degree.tolist() == [2] * 4
    days = pd.date_range("2024", periods=COUNT)
    assert_clean(read(predictions=P.assign(node=days), edges=E.map(days.__getitem__), labels=Y))


def test_predictions_alone_may_serve_as_features_and_certain_ones_have_company():
    np.testing.assert_array_equal(read(features=P).features, PROBS)
    certain = pd.DataFrame(np.eye(3)[Y], columns=NAMES).assign(age=IDS % 9)
    assert_clean(read(predictions=certain), np.eye(3)[Y])


def workbook(path, edit):
    L.assign(split=np.where(IDS < 30, "train", "test")).to_excel(path, index=False)
    edit(book := openpyxl.load_workbook(path))
    book.save(path)
    return path


def test_merged_cells_mark_all_their_rows_and_formulas_need_values(tmp_path):
    merged = workbook(tmp_path / "y.xlsx", lambda book: book.active.merge_cells("C2:C31"))
    assert read(labels=merged).role("train").tolist() == list(range(30))
    formula = workbook(tmp_path / "y.xlsx", lambda book: book.active.cell(2, 3, '="train"'))
    with pytest.raises(InputError, match=r"line 2: .* never computed.* save it"):
        read(labels=formula)


def test_a_hidden_sheet_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "y.xlsx") as book:
        L.to_excel(book, sheet_name="labels 2027", index=False)
        L[:40].to_excel(book, sheet_name="labels", index=False)
        book.sheets["labels"].sheet_state = "hidden"
    assert_clean(read(labels=tmp_path / "y.xlsx"))


def test_every_part_of_a_folder_gives_its_columns_but_delta_lake_is_refused(tmp_path):
    L[:100].to_parquet(tmp_path / "part-0.parquet", index=False)
    L[100:].assign(split="train").to_parquet(tmp_path / "part-1.parquet", index=False)
    assert read(labels=tmp_path).role("train").tolist() == list(range(100, COUNT))
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match=r"Delta Lake .* deleted rows"):
        read(labels=tmp_path)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("used_for_training", [0, 1]),
        ("is_test", [True, False]),
        ("holdout", ["x", ""]),
        ("sample", ["oot", "TRAIN_2024"]),
        ("split", [2, 0]),
        ("data_split", [2, 0]),
        ("partition", ["B", "A"]),
        ("is_val", [True, False]),
        ("trainMask", ["f", "t"]),
    ],
)
@pytest.mark.parametrize("table", ["labels", "predictions"])
def test_a_column_that_may_mark_training_nodes_is_not_left_out(save, table, heading, cells):
    marked = sources()[table].assign(**{heading: np.array(cells)[1 * TRAINED]})
    readings = after_refusal(heading, **{table: save("t", marked)})
    trained = [found.role("train").tolist() for found in readings]
    assert sorted(trained, key=len) == [[], IDS[TRAINED].tolist(), IDS[~TRAINED].tolist()]


@pytest.mark.parametrize("table", ["predictions", "features"])
def test_a_split_counts_in_whichever_table_it_is(table):
    found = read(**{table: P.assign(split=np.where(TRAINED, "train", "test"))})
    assert (found.role("train").tolist(), found.train_stated) == (IDS[TRAINED].tolist(), True)


def test_a_repeated_edge_counts_once_in_every_format(tmp_path, save):
    repeated = np.hstack([PAIRS, np.repeat(PAIRS[:, :1], 49, axis=1)])
    matrix = sparse.coo_array((np.ones(repeated.shape[1]), tuple(repeated)), shape=(COUNT, COUNT))
    mmwrite(tmp_path / "e.mtx", matrix)
    for edges in (save("e", pd.DataFrame(repeated.T, columns=[*E])), tmp_path / "e.mtx", matrix):
        found = read(edges=edges)
        assert found.graph.weights is None
        assert any("merged 49 repeats" in note for note in found.notes)


def test_an_encoding_may_name_its_byte_order_mark(save):
    for encoding in ("utf-8", "utf-8-sig"):
        assert_clean(read({"encoding": "utf-8-sig"}, labels=save("y", L, encoding=encoding)))


def test_a_database_is_called_by_its_name(tmp_path):
    with duckdb.connect(tmp_path / "y.db") as database:
        database.execute("CREATE TABLE labels AS SELECT 1")
    with pytest.raises(InputError, match="is a DuckDB database"):
        read(labels=tmp_path / "y.db")


@pytest.mark.parametrize("drop", [False, True])
def test_dropping_every_edge_is_not_advised(drop):
    with pytest.raises(InputError, match="No row would be left") as refusal:
        read({"drop_unknown": drop}, edges=E.assign(target=E.target + 1000))
    assert "drop_unknown" not in str(refusal.value)
    with pytest.raises(InputError, match="`drop_unknown` would leave no edge"):
        read({"drop_unknown": True}, edges=np.array([[0, 999, 998], [999, 1, 2]]))


class Stream:
    def __init__(self, frame):
        self.table = pa.table(frame)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


class Lazy:
    """What a Polars ``LazyFrame`` shows of itself."""

    def __init__(self, frame):
        self.collect, self.collect_schema = lambda: Stream(frame), frame.keys


@pytest.mark.parametrize(
    "wrap", [Stream, Lazy, pa.table, duckdb.from_df, lambda f: pa.table(f).to_reader()]
)
def test_anything_with_an_arrow_stream_is_a_table(wrap):
    assert_clean(read(**{name: wrap(table) for name, table in sources().items()}))
    np.testing.assert_allclose(nodehone.refine(wrap(P), wrap(E)), nodehone.refine(PROBS, PAIRS))


def test_a_nan_that_was_cast_to_an_integer_is_no_label():
    assert_clean(read(labels=np.where(TRAINED, -(2**63), Y)), labels=np.where(TRAINED, -1, Y))


def test_the_log_says_that_probabilities_are_probabilities(caplog):
    with caplog.at_level("INFO", "nodehone"):
        nodehone.refine(PROBS, E)
    assert "read as probabilities" in caplog.text


def test_single_precision_stays_single():
    single = {"predictions": PROBS.astype(np.float32), "features": LOGITS.astype(np.float32)}
    for given in (single, {name: pd.DataFrame(values) for name, values in single.items()}):
        found = read(**given)
        assert found.output.dtype == found.features.dtype == np.float32
    assert read(predictions=np.log(single["predictions"])).output.dtype == np.float32


@pytest.mark.parametrize("role", ["probability", "logit", "score"])
def test_any_columns_can_be_named_as_the_scores(role):
    values = PROBS if role == "probability" else LOGITS
    table = P.assign(p0=P.p1, p1=P.p0, **dict(zip(["z a", "z b", "z c"], values.T, strict=True)))
    assert_clean(read({"columns": f"{role}=z *"}, predictions=table))


def test_a_chain_reads_tomorrows_files_as_it_read_todays(tmp_path):
    def tables(labels, plans):
        predictions = P.assign(**P.iloc[::-1, 1:].add_prefix("old_").reset_index(drop=True))
        edges = pd.DataFrame({"a": np.roll(E.source, 1), "b": E.source, "c": E.target})
        return predictions, edges, labels, pd.DataFrame({"plan": plans, "x": CHANCE})

    *today, features = tables(
        L.assign(label=np.where(IDS < 5, "?!", Y + 1)), NAMES[ORDER % 3] + "s"
    )
    options = {"columns": ["probability=p*", "source=b", "target=c"], "unlabelled": "?!"}
    roles = {"val_index": IDS[5:100], "calibration_index": IDS[100:]}
    chain = nodehone.fit("stack+tps", *today, features=features, **roles, **options)
    chain.write(tmp_path / "chain.npz")
    chain = type(chain).read(tmp_path / "chain.npz")
    few = L.assign(label=np.where(Y < 2, Y + 1, "?!"))  # no 3 shows that they count from 1
    predictions, edges, labels, features = tables(few, np.where(IDS % 2, "dogs", "owls"))
    given = Given(predictions.iloc[:, ::-1], edges.assign(weight=E.index), labels, None, features)
    found = read_problem(given, chain)
    assert_clean(found, labels=np.where(Y < 2, Y, -1))
    assert found.graph.weights is None
    assert found.feature_names == ["plan=cats", "plan=dogs", "plan=foxs", "x"]
    assert found.features[:2, :3].tolist() == [[0, 0, 0], [0, 1, 0]]


def test_a_chain_keeps_its_scale_and_takes_no_column_that_it_passed_over():
    today = P[["node"]].assign(risk=100 * CHANCE, other=PROBS[:, 1])
    chain = nodehone.fit("pts", today, E.assign(weight=E.index + 1.0), columns="score=risk")
    quiet = read_problem(Given(today.assign(risk=CHANCE), E), chain)
    np.testing.assert_allclose(quiet.output[:, 1], CHANCE / 100)
    assert quiet.warnings == ['edges lacks the chain\'s weights, in column "weight".']
    with pytest.raises(InputError, match="name the scores"):
        read_problem(Given(today.drop(columns="risk"), E), chain)


def test_the_examples_in_the_docs_are_read_as_they_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "files.md").read_text(encoding="utf-8")
    files = dict(re.findall(r"`--(\w+) \w+\.csv`.*?```csv\n(.*?)```", page, re.S))
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    assert list(files) == ["predictions", "edges", "labels", "train", "features", "links"]
    assert f"```\n{read_with({name: f'{name}.csv' for name in files}).summary}\n```" in page


def test_the_edges_are_read_once_for_all_models(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "e.xlsx") as book:
        pd.concat([E, E[:3]]).to_excel(book, sheet_name="new", index=False)
        E[:50].to_excel(book, sheet_name="old", index=False)
    given = Given(None, path, L, options=ReadingOptions(columns="sheet=new"))
    problems = read_problems(given, [P, P.iloc[ORDER]], None)
    first = next(problems)
    path.unlink()
    (second,) = problems
    assert second.graph is first.graph
    assert (second.notes, second.schema) == (first.notes, first.schema)
    assert second.summary == first.summary


def test_given_weights_overrule_a_column_that_could_not_be_read():
    assert read(edges=E.assign(weight=-1), edge_weight=E.index + 1.0).graph.weights is not None


def test_a_chain_without_a_schema_reads_no_relations():
    edges = E.assign(relation=NAMES[E.index % 2])
    chain = nodehone.fit("pts", P, edges)
    assert read_problem(Given(P, edges), chain).graph.relations
    assert not read_problem(Given(P, edges), replace(chain, input_schema={})).graph.relations


def test_the_labels_tell_one_column_of_log_probabilities_from_negative_logits():
    chance = np.random.default_rng(1).beta(0.5, 0.5, COUNT)
    labels = L.assign(label=1 * (np.random.default_rng(2).random(COUNT) < chance))
    found = read(predictions=pd.DataFrame({"node": IDS, "score": np.log(chance)}), labels=labels)
    np.testing.assert_allclose(found.prediction[:, 1], chance)

    rare = chance / 2
    labels = L.assign(label=1 * (np.random.default_rng(2).random(COUNT) < rare))
    logits = pd.DataFrame({"node": IDS, "score": np.log(rare / (1 - rare))})
    np.testing.assert_allclose(read(predictions=logits, labels=labels).prediction[:, 1], rare)


def test_a_mask_beside_labels_of_0_and_1_is_no_second_label():
    labels = pd.DataFrame({"node": IDS, "is_fraud": FLAG, "used": TRAINED})
    with pytest.raises(InputError, match=r"labels\.label=is_fraud"):
        read(predictions=pd.DataFrame({"node": IDS, "prob": CHANCE}), labels=labels)
