"""A known problem, saved with its columns shuffled, renamed and added to, in any format."""

from dataclasses import dataclass

import networkx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import mmwrite

from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given

NODE = ["node", "Node ID", "id", "paper_id", "vertex", "paper", "account"]
LABEL = ["label", "Class", "y", "category", "topic", "leaning"]
ENDS = [("source", "target"), ("From", "To"), ("u", "v"), ("subject", "object"), ("a", "b")]
ENDS += [(":START_ID(Cell)", ":END_ID(Cell)"), ("payer", "payee"), ("user_id", "friend_id")]
ROW = ["index", "Unnamed: 0", "row", "no", "key"]
TABLES = ["csv", "tsv", "txt", "csv.gz", "parquet", "folder", "xlsx", "frame"]
GRAPHS = ["graphml", "mtx", "npz", "npy", "pt"]  # these have no columns to disguise


@dataclass(frozen=True)
class Disguised:
    """``columns`` says which is which; ``truth`` is what :func:`content` must give."""

    sources: dict
    columns: dict
    truth: dict
    formats: set

    def read(self, named=False):
        options = ReadingOptions(columns=self.columns if named else None)
        return content(read_problem(Given(**self.sources, options=options, regression=None)))

    def outcome(self):
        """Whether it is read exactly, refused and then read exactly by `columns`, or neither."""
        try:
            found, outcome = self.read(), "read"
        except InputError as error:
            if not any(str(source) in str(error) for source in self.names()):
                return f"refused without a place: {error}"
            found, outcome = self.read(named=True), "refused"
        wrong = [key for key in found if found[key] != self.truth[key]]
        return f"{outcome} wrongly: {wrong}" if wrong else outcome

    def names(self):
        return [r if isinstance(s, pd.DataFrame) else s for r, s in self.sources.items()]


def content(read):
    ids, classes = np.array(read.names), [name.removeprefix("p_") for name in read.classes]
    weights = read.graph.adjacency().tocoo()
    return _described(
        ids,
        classes,
        read.output,
        np.array(weights.coords),
        weights.data,
        read.label_of_node,
        read.role("train"),
    )


def _described(ids, classes, values, pairs, weights, labels, train):
    weights = np.round(weights.astype(float) / weights.max(), 4)  # their unit is not kept
    return {
        "scores": {
            (node, name): round(float(value), 4)
            for node, row in zip(ids, values, strict=True)
            for name, value in zip(classes, row, strict=True)
        },
        "edges": {frozenset(ends): w for ends, w in zip(ids[pairs.T], weights, strict=True)},
        "labels": {ids[node]: classes[labels[node]] for node in np.flatnonzero(labels >= 0)},
        "train": set(ids[train]),
    }


def disguised(seed, folder):
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    count, width = int(rng.integers(40, 90)), int(rng.integers(2, 6))
    numbers = np.arange(count)
    ids = pick(
        [
            numbers,
            numbers + 1,
            rng.choice(10**6, count, False),
            np.char.add("n", numbers.astype(str)),
        ]
    )
    classes = pick([["cat", "dog", "owl", "bee", "ant"], list(range(5))])[:width]
    truth = rng.permutation(numbers % width)
    logits = rng.normal(size=(count, width)) + 2 * np.eye(width)[truth]
    values = pick([logits, softmax(logits)])
    pairs = np.unique(np.sort(rng.integers(count, size=(2, 4 * count)), axis=0), axis=1)
    pairs = rng.permuted(rng.permutation(pairs[:, pairs[0] != pairs[1]], axis=1), axis=0)
    weights = pick(
        [None, None, rng.integers(1, 6, pairs.shape[1]), rng.integers(1, 9, pairs.shape[1]) / 4]
    )
    known = pick([rng.permutation(count), rng.permutation(count)[: count * 2 // 3], numbers])
    trained = pick([None, rng.random(len(known)) < 0.3])

    def table(columns, extras):
        length = len(next(iter(columns.values())))
        extras = extras | {
            pick(ROW): np.arange(length) + pick([0, 1]),
            "remark": rng.choice(["fine", "check this"], length),
            "year": rng.integers(1990, 2025, length),
        }
        added = {name: cells for name, cells in extras.items() if rng.random() < 0.25}
        frame = pd.DataFrame(added | columns)
        return frame[pick([list(frame), rng.permutation(list(frame)).tolist()])]

    rows, likeliest = pick([numbers, rng.permutation(count)]), values.argmax(axis=1)
    headings = [f"p_{c}" if c == 0 or isinstance(c, int) else c for c in classes]
    node, label_node, label, ends = pick(NODE), pick(NODE), pick(LABEL), pick(ENDS)
    beside = {
        pick(["predicted_class", "pred", "guess"]): likeliest,
        pick(["true_class", "y_true", "answer"]): truth,
        pick(["confidence", "max_prob", "sureness"]): softmax(logits).max(axis=1),
        "degree": np.bincount(pairs.ravel(), minlength=count),
    }
    scores = {node: ids} | dict(zip(headings, values.T, strict=True))
    marks = [("train_mask", trained), ("is_train", trained is not None and trained * 1)]
    marks += [(name, np.where(trained, "train", "test")) for name in ("split", "set")]
    tables = {
        "predictions": table(*({k: v[rows] for k, v in d.items()} for d in (scores, beside))),
        "edges": table(
            dict(zip(ends, ids[pairs], strict=True))
            | ({} if weights is None else {"weight": weights}),
            {pick(["relation", "kind"]): rng.integers(3, size=pairs.shape[1])},
        ),
        "labels": table(
            {label_node: ids[known], label: np.array(classes)[truth[known]]}
            | dict([] if trained is None else [pick(marks)]),
            {"annotator": rng.integers(10, 20, len(known)), "pred": likeliest[known]},
        ),
    }
    columns = {"predictions.node": node, "score": headings, "labels.node": label_node}
    columns |= {"label": label, "source": ends[0], "target": ends[1]}
    formats = {role: pick(TABLES) for role in tables}
    sources = {role: _saved(tables[role], folder / f"{role}.{formats[role]}") for role in tables}
    weights = np.ones(pairs.shape[1]) if weights is None else weights
    if ids is numbers and rows is numbers:
        formats["edges"] = GRAPHS[seed % len(GRAPHS)]
        sources["edges"] = _saved_graph(pairs, weights, count, folder / f"e.{formats['edges']}")
        del columns["source"], columns["target"]
    labels = np.where(np.isin(numbers, known), truth, -1)
    train = known[:0] if trained is None else known[trained]
    names = ids.astype(str), list(map(str, classes))
    described = _described(*names, values, pairs, weights, labels, train)
    return Disguised(sources, columns, described, set(formats.values()))


def _saved(frame, path):
    match path.suffix:
        case ".frame":
            return frame
        case ".parquet":
            frame.to_parquet(path)
        case ".folder":
            path.mkdir(exist_ok=True)
            (path / "_SUCCESS").touch()
            for number, part in enumerate((frame[:9], frame[9:])):
                part.to_parquet(path / f"part-{number}.parquet", index=False)
        case ".xlsx":
            frame.to_excel(path, index=False)
        case suffix:
            frame.to_csv(path, sep={".tsv": "\t", ".txt": " "}.get(suffix, ","), index=False)
    return path


def _saved_graph(pairs, weights, count, path):
    matrix = sparse.coo_array((weights, tuple(pairs)), shape=(count, count))
    match path.suffix:
        case ".graphml":
            networkx.write_graphml(networkx.from_scipy_sparse_array(matrix), path)
        case ".mtx":
            mmwrite(path, matrix)
        case ".npz":
            np.savez(path, edge_index=pairs, edge_weight=weights)
        case ".npy":
            np.save(path, matrix.toarray())
        case ".pt":
            import torch

            torch.save(torch.tensor(matrix.toarray()).to_sparse(), path)
    return path
