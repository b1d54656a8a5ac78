"""Files as people save them give the clean files' result, or a message that names the cause."""

import csv
import gzip
import io
import re
import unicodedata
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import sparse

from nodehone.comparison.inputs import inputs_of
from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.core.roles import NO_NODES
from nodehone.data.readers import limits
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.sources import Given

from support import ROOT

SAMPLES = ROOT / "tests" / "fixtures" / "own"
NAMED = {name: SAMPLES / f"{name}.csv" for name in ("predictions", "edges", "labels", "features")}
NUMBERED = {
    "predictions": SAMPLES / "logits.txt",
    "edges": SAMPLES / "edges.tsv",
    "labels": SAMPLES / "numbered_labels.csv",
    "train": SAMPLES / "train.txt",
}
LOGITS = np.loadtxt(NUMBERED["predictions"])
EDGES = np.loadtxt(NUMBERED["edges"], dtype=int).T - 1
LABELS = np.array([0, 0, 1, 1, 2, 2, 0, -1])


def read(base=NAMED, **changes):
    return read_problem(Given(**{**base, **changes}))


def kind_of(problem):
    return re.search(r"read as ([\w-]+)", " ".join(problem.notes))[1]


def content(problem):
    return (
        problem.prediction.round(3).tolist(),
        problem.graph.edge_index.tolist(),
        problem.label_of_node.tolist(),
        problem.role("train").tolist(),
    )


def edited(tmp_path, role, edit, base=NAMED, **changes):
    path = tmp_path / base[role].name
    text = edit(base[role].read_text(encoding="utf-8"))
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(base, **{role: path}, **changes)


def test_the_samples_hold_what_they_say():
    named, numbered = read(), read(NUMBERED)
    assert named.names == ["ann", "bob", "cy", "di", "ed", "flo", "gus", "hal"]
    assert (named.classes, kind_of(named)) == (("cat", "dog", "owl"), "probabilities")
    assert named.prediction[2] == pytest.approx([0.15, 0.8, 0.05])
    assert named.features[2].tolist() == [-0.5, 1250]
    assert (named.label_of_node.tolist(), named.role("train").tolist()) == (
        LABELS.tolist(),
        [0, 2, 4],
    )
    assert named.graph.degree.tolist() == [2, 2, 2, 2, 2, 2, 3, 1]
    assert (numbered.names[0], kind_of(numbered)) == ("1", "logits")
    assert content(numbered) == content(named)


def by_line(edit):
    return lambda text: "".join(edit(line) + "\n" for line in text.splitlines())


def header(edit):
    return lambda text: re.sub(r"\A.*", lambda first: edit(first.group()), text)


RESAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", " | "),
    "aligned": by_line(lambda line: "  " + line.replace(",", " \t ")),
    "german": lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
    "quoted": by_line(lambda line: ", ".join(f'"{cell}"' for cell in line.split(","))),
    "title": lambda text: "Run 7\n\n" + text,
    "details": lambda text: "Exported by,me\nDate,2024-05-01\n\n" + text,
    "comments": lambda text: "# made, by; hand\n% twice\n" + text + "# the end\n",
    "commented header": lambda text: "# " + text,
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n  \n", 3),
    "trailing separator": by_line(lambda line: line + ","),
    "capitals": header(str.upper),
    "reversed columns": by_line(lambda line: ",".join(reversed(line.split(",")))),
    "reversed rows": lambda text: "\n".join([text.split()[0], *text.split()[:0:-1]]),
    "pandas index": lambda text: pd.read_csv(io.StringIO(text)).to_csv(),
}


@pytest.mark.parametrize("role", ["predictions", "edges", "labels"])
@pytest.mark.parametrize("change", RESAVED)
def test_a_file_saved_another_way_reads_the_same(tmp_path, role, change):
    problem, clean = edited(tmp_path, role, RESAVED[change]), read()
    assert content(problem) == content(clean)
    assert (problem.names, problem.classes) == (clean.names, clean.classes)


@pytest.mark.parametrize(
    ("role", "edit"),
    [
        ("predictions", lambda text: text.replace(".", ",")),
        ("predictions", lambda text: text.replace("-", "−")),
        ("predictions", lambda text: "0 1 2\n" + text),
        ("predictions", lambda text: "logit_0 logit_1 logit_2\n" + text),
        ("predictions", lambda _: pd.DataFrame(LOGITS, range(1, 9)).to_csv()),
        ("predictions", lambda _: pd.DataFrame(LOGITS, range(1, 9))[::-1].to_csv(header=False)),
        ("edges", lambda text: "paper\tcites\n" + text),
        ("edges", lambda text: "# FromNodeId\tToNodeId\n" + text.replace("\n", "\t0.5\n")),
        ("edges", lambda _: "\n".join(" ".join(f"{n:.18e}" for n in row) for row in EDGES + 1)),
        ("labels", lambda text: text.replace("id,class\n", "")),
        ("labels", lambda text: text.replace("id,class", "paper,topic") + "1,0\n8,\n"),
        ("labels", lambda _: "y\n0.0\n0.0\n1.0\n1.0\n2.0\n2.0\n0.0\nnan\n"),
        ("labels", lambda _: "1\n1\n2\n2\n3\n3\n1\nNA\n"),
        ("train", lambda _: "is_train\nTrue\nFalse\nTRUE\nFalse\nTrue\nFalse\nFalse\nFalse\n"),
        ("train", lambda text: "node\n" + text),
    ],
)
def test_numbered_nodes_and_classes_read_the_same(tmp_path, role, edit):
    assert content(edited(tmp_path, role, edit, NUMBERED)) == content(read())


def test_binary_files_read_the_same(tmp_path):
    import torch

    train = np.isin(np.arange(8), [0, 2, 4])
    arrays = {"logits": LOGITS, "edge_index": EDGES, "y": LABELS, "train_mask": train}
    np.savez(tmp_path / "all.npz", **arrays)
    torch.save({key: torch.tensor(value) for key, value in arrays.items()}, tmp_path / "all.PT")
    np.save(tmp_path / "edges.npy", EDGES.T.astype(">i4"))
    adjacency = sparse.coo_array((np.ones(8), tuple(EDGES)), shape=(8, 8))
    sparse.save_npz(tmp_path / "adjacency.npz", adjacency)
    packed, parquet = {}, {}
    for role, path in NAMED.items():
        packed[role], parquet[role] = tmp_path / f"{role}.csv.gz", tmp_path / f"{role}.parquet"
        packed[role].write_bytes(gzip.compress(path.read_bytes()))
        pd.read_csv(path).set_index(path.read_text().split(",")[0]).to_parquet(parquet[role])
    archive = dict.fromkeys(NUMBERED, tmp_path / "all.npz")
    for files in (
        archive,
        dict.fromkeys(NUMBERED, tmp_path / "all.PT"),
        {**archive, "edges": tmp_path / "edges.npy"},
        {**archive, "edges": tmp_path / "adjacency.npz"},
        packed,
        parquet,
    ):
        assert content(read(files)) == content(read())


def test_objects_in_memory_read_the_same():
    frames = {role: pd.read_csv(path) for role, path in NAMED.items()}
    labels = frames["labels"].set_index("node").label
    pairs = frames["edges"].to_numpy().tolist()
    listed = pd.DataFrame({"node": range(8), "logits": list(LOGITS)})
    for sources in (
        frames,
        {**frames, "labels": labels.astype("category"), "train": {"ann", "cy", "ed"}},
        {**frames, "labels": labels.to_dict(), "edges": pairs, "train": ["ann", "cy", "ed"]},
        {"predictions": LOGITS, "edges": EDGES, "labels": LABELS[:, None], "train": [0, 2, 4]},
        {"predictions": listed, "edges": EDGES, "labels": LABELS, "train": range(0, 5, 2)},
    ):
        assert content(read(sources)) == content(read())


@pytest.mark.parametrize(
    ("transform", "kind", "tolerance"),
    [
        (lambda z: z, "logits", 1e-12),
        (lambda z: np.log(softmax(z)).round(2), "log-probabilities", 0.01),
        (lambda z: softmax(z).astype(np.float16), "probabilities", 1e-3),
        (lambda z: softmax(z).round(2), "probabilities", 0.06),
        (lambda z: (100 * softmax(z)).round(1), "probabilities", 0.01),
    ],
)
def test_says_which_kind_it_assumed(transform, kind, tolerance):
    logits = 2 * np.random.default_rng(0).standard_normal((50, 40))
    problem = read({}, predictions=transform(logits), labels=np.arange(50) % 40)
    assert kind_of(problem) == kind
    assert f"read as {kind}" in problem.notes[0]
    assert problem.prediction.min() > 0
    np.testing.assert_allclose(problem.prediction, softmax(logits), atol=tolerance)
    assert ("raw_logits" in inputs_of(problem, NO_NODES, 0)) == (kind == "logits")


def test_the_kind_can_be_overruled():
    np.testing.assert_allclose(read(kind="logits").prediction, softmax(read().output))


def test_one_column_is_the_score_of_its_class():
    scores = pd.DataFrame({"p_fraud": [0.9, 0.25, 0.5]})
    problem = read({}, predictions=scores, labels=["fraud", "fair", "fair"])
    assert problem.classes == ("fair", "fraud")
    np.testing.assert_allclose(problem.prediction[:2], [[0.1, 0.9], [0.75, 0.25]])


def test_classes_name_the_columns(tmp_path):
    named = read(NUMBERED, labels=[*"bbaaccb", ""], classes=["b", "a", "c"])
    assert named.label_of_node.tolist() == [1, 1, 0, 0, 2, 2, 1, -1]
    np.testing.assert_array_equal(named.output[:, 0], LOGITS[:, 1])
    extra = edited(
        tmp_path,
        "predictions",
        by_line(lambda line: line + (",degree" if "cat" in line else ",3")),
        classes=read().classes,
    )
    assert content(extra) == content(read())


def swap(old, new):
    return lambda text: text.replace(old, new, 1)


@pytest.mark.parametrize(
    ("role", "edit", "message"),
    [
        ("edges", swap("cy,di", "cy,dy"), 'edges.csv, line 4: the node "dy" is not in'),
        ("edges", swap("cy,di", "\n\ncy,DI"), 'line 6: the node "DI" .* which has "di"'),
        ("edges", swap("cy,di", "cy"), r'line 4 \("cy"\) has 1 field, but the table has 2'),
        ("edges", swap("cy,di", "cy,"), "line 4 has no node id"),
        ("edges", lambda text: text.encode("utf-16-le"), "is not text .* name its `encoding`"),
        ("edges", lambda text: text.replace("ed,", "éd,").encode("cp1252"), 'line 6: .* "éd"'),
        ("edges", lambda _: "", "holds nothing"),
        ("edges", lambda _: "source,target\n", "header but no rows"),
        ("labels", swap("gus,cat", "bob,dog"), 'line 8 labels the node "bob" as "dog", but line 3'),
        ("labels", swap("di,dog", "di,dogg"), 'line 5: the label "dogg" .* did you mean "dog"'),
        ("labels", swap("di,dog,test", "di,dog,trian"), 'line 5: the split is "trian"'),
        ("labels", lambda _: "cat\ndog\nowl\ncat\ncat\n", "no node ids and . rows"),
        ("predictions", swap("hal", "cy"), 'line 9 repeats the node "cy" of line 4'),
        ("predictions", swap("0.55", "n/a"), 'line 3: column "cat" holds "n/a"'),
        ("predictions", swap("0.55", ""), 'line 3: column "cat" is empty'),
        ("predictions", swap("0.55", "55"), "line 3 is not a row of probabilities"),
        ("predictions", swap("0.55", '"0,55"'), "line 2: .* use one decimal mark"),
        ("predictions", swap("owl", "dog"), 'the class "dog" 2 times|"owl" is none of'),
        ("predictions", by_line(lambda line: line.rpartition(",")[0]), "column is missing"),
        ("predictions", by_line(lambda line: line + ",7"), 'sum to 1 without column "7"'),
        ("predictions", swap("node,cat,dog,owl\n", ""), "does not say which column is which"),
        (
            "features",
            lambda text: (
                text.replace(".0\n", "\n")
                .replace(",", ";")
                .replace(".", ",")
                .replace("1250", "1.250")
            ),
            "line 4: .* use one decimal mark",
        ),
        (
            "features",
            lambda text: text.replace(".0\n", "\n").replace("1250", '"1,250"'),
            "thousands",
        ),
        ("features", lambda text: text.rpartition("hal")[0], 'no row for the node "hal"'),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, role, edit, message):
    with pytest.raises(InputError, match=message):
        edited(tmp_path, role, edit)


def test_data_that_looks_like_a_header_is_data(tmp_path):
    (tmp_path / "edges").write_text("node0,node2\nnode1,node2\n")
    (tmp_path / "labels").write_text("node0,en\nnode1,id\nnode2,en\n")
    predictions = pd.DataFrame(LOGITS[:3, :2], ["node0", "node1", "node2"], ["en", "id"])
    problem = read({role: tmp_path / role for role in ("edges", "labels")}, predictions=predictions)
    assert (problem.graph.num_edges, problem.label_of_node.tolist()) == (2, [0, 1, 0])


def test_labels_without_ids_are_refused_if_their_order_is_ambiguous():
    with pytest.raises(InputError, match="out of order"):
        read({}, predictions=pd.DataFrame(LOGITS, index=range(7, -1, -1)), labels=LABELS)


class Opens:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return (open, (str(self.path), "w"))


def test_nothing_is_unpickled(tmp_path):
    import torch

    trace = tmp_path / "unpickled"
    torch.save(Opens(trace), tmp_path / "p.pt")
    np.save(tmp_path / "p.npy", np.array([Opens(trace)]))
    np.savez(tmp_path / "p.npz", logits=np.array([Opens(trace)]))
    for name in ("p.pt", "p.npy", "p.npz"):
        with pytest.raises(InputError, match="unpickling"):
            read(predictions=tmp_path / name)
    assert not trace.exists()


@pytest.mark.parametrize("name", ["p.npy", "p.npz", "p.pt", "p.parquet", "p.csv.gz", "p.xlsx"])
@pytest.mark.parametrize("data", [b"", b"<html>Not found</html>", b"PK\x03\x04cut"])
def test_a_damaged_file_is_named(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=name):
        read(predictions=tmp_path / name)


def test_limits_are_checked_before_reading(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "p.npz", "w") as archive, archive.open("x.npy", "w") as member:
        claim = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 40)}
        np.lib.format.write_array_header_1_0(member, claim)
    with pytest.raises(InputError, match="more than 1,000,000,000 values"):
        read(predictions=tmp_path / "p.npz")
    with pytest.raises(InputError, match="limit is 1,000 classes"):
        read(predictions=np.zeros((3, 1001)))
    (tmp_path / "p.csv.gz").write_bytes(gzip.compress(b"0,1\n" * 2**18))
    monkeypatch.setattr(limits, "MAX_BYTES", 2**19)
    with pytest.raises(InputError, match="GiB, which is the limit"):
        read(predictions=tmp_path / "p.csv.gz")


NAMES = st.one_of(
    st.sampled_from(["<b>x</b>", "=1+1", "it's", "NA", "007", "7", "naïve", "-1", "#a", "nan"]),
    st.lists(st.sampled_from([*"aB7é,;|\"' .-", "x\ny"]), max_size=5).map(
        lambda parts: f"v{''.join(parts)}w"
    ),
)


@settings(max_examples=150, phases=[Phase.generate])  # shrinking these takes minutes
@given(
    ids=st.lists(NAMES, min_size=4, max_size=9, unique=True),
    classes=st.lists(NAMES, min_size=2, max_size=4, unique=True),
    separator=st.sampled_from(",;\t| "),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n"]),
    above=st.sampled_from(["", "\ufeff", "Export\n\n", "# a comment, of words\n"]),
    decimal=st.sampled_from(".,"),
    seed=st.integers(0, 99),
)
def test_any_table_survives_any_dialect(
    tmp_path_factory, ids, classes, separator, quoting, newline, above, decimal, seed
):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.getbasetemp()
    logits = rng.normal(scale=3, size=(len(ids), len(classes)))
    labels = rng.integers(len(classes), size=len(ids))
    pairs = [(ids[n], ids[n + 1]) for n in rng.permutation(len(ids) - 1)]
    numbers = [[repr(value).replace(".", decimal) for value in row] for row in logits.tolist()]
    tables = {
        "predictions": [["Node", *classes], *([n, *r] for n, r in zip(ids, numbers, strict=True))],
        "edges": [["source", "target"], *pairs],
        "labels": [["id", "label"], *((ids[n], classes[labels[n]]) for n in range(len(ids)))],
    }
    for role, rows in tables.items():
        with (folder / role).open("w", encoding="utf-8", newline="") as file:
            file.write(above)
            dialect = {"delimiter": separator, "quoting": quoting, "lineterminator": newline}
            csv.writer(file, **dialect).writerows(rows)
    problem = read({role: folder / role for role in tables})
    rows, names = problem.layout.rows, problem.names
    assert [names[node] for node in rows] == ids
    assert [problem.classes[label] for label in problem.label_of_node[rows]] == [
        classes[c] for c in labels
    ]
    np.testing.assert_array_equal(problem.output[np.ix_(rows, problem.layout.columns)], logits)
    found = {frozenset((names[a], names[b])) for a, b in problem.graph.edge_index.T}
    assert found == set(map(frozenset, pairs))


@settings(max_examples=300, phases=[Phase.generate])
@given(st.sampled_from([*NAMED.items(), *NUMBERED.items()]), st.data())
def test_a_mangled_file_is_read_or_refused_but_never_crashes(tmp_path_factory, sample, data):
    role, path = sample
    text = path.read_bytes()
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(text)))
        length = data.draw(st.sampled_from([0, 1, 2, 9, 999]))
        pieces = [b"", b",", b";", b'"', b"\n", b" ", b"\t", b"#", b"-", b"e9", b"\xff", b"nan"]
        text = text[:start] + data.draw(st.sampled_from(pieces)) + text[start + length :]
    mangled = tmp_path_factory.getbasetemp() / path.name
    mangled.write_bytes(text)
    with suppress(InputError):
        problem = read(NAMED if path in NAMED.values() else NUMBERED, **{role: mangled})
        np.testing.assert_allclose(problem.prediction.sum(axis=1), 1)
        assert len(problem.label_of_node) == problem.graph.num_nodes == len(problem.output)


def test_an_accent_is_the_same_however_it_is_composed():
    predictions = pd.DataFrame(LOGITS[:2, :2], index=["naïve", "naive"])
    labels = {unicodedata.normalize("NFD", "naïve"): 1, "naive": 0}
    problem = read({}, predictions=predictions, labels=labels)
    assert dict(zip(problem.names, problem.label_of_node, strict=True)) == {"naïve": 1, "naive": 0}
