"""A known model, saved as the usual tools save theirs, beside edges, links and labels with facts.

Where each layout comes from:
- scikit-learn 1.9, LightGBM 4.7, XGBoost 3.2, Spark 4.3, AutoGluon 1.6: their own output.
- CatBoost: the manual's pages "Model values" and "Baseline".
- H2O: `makeScoringNames` in its `Model.java`.
- PyCaret: `predict_model` in the source of 3.3.2 and of 4.0.0a8.
- tidymodels: parsnip's manual, on `augment.model_fit`.
- Neo4j: the Graph Data Science manual, on `nodeClassification.predict.stream`.
- Gephi: its manual, on the spreadsheet format; `timeset` is from tables that it exported.
"""

import re
import shlex
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given


@dataclass
class Model:
    """``expected`` is what a layout still tells of ``probs``; ``features`` pass through tools."""

    ids: np.ndarray
    classes: np.ndarray
    truth: np.ndarray
    logits: np.ndarray
    features: pd.DataFrame
    expected: np.ndarray = field(init=False)

    def __post_init__(self):
        self.probs = self.expected = softmax(self.logits)
        self.predicted = self.classes[self.probs.argmax(axis=1)]
        self.margin = self.logits[:, 1] - self.logits[:, 0]

    def columns(self, pattern, values=None):
        values = self.probs if values is None else values
        return dict(zip(map(pattern.format, self.classes), values.T, strict=True))

    def flat(self, values=None):
        """Boosters give one column for two classes."""
        if len(self.classes) > 2:
            return self.probs if values is None else values
        return self.probs[:, 1] if values is None else self.margin

    def passed(self, heading):
        return {heading: self.ids, **self.features, "target": self.classes[self.truth]}


def spark(model, raw):
    def vectors(rows):
        dense = [{"type": 1, "size": None, "indices": None, "values": list(row)} for row in rows]
        return pa.array(dense, _VECTOR)

    sparse = {"type": 0, "size": 2**18, "indices": [3, 70_000], "values": [1.0, 2.0]}
    columns = {"id": model.ids, **model.features, "label": 1.0 * model.truth}
    columns["features"] = pa.array([sparse] * len(model.ids), _VECTOR)
    columns |= {"rawPrediction": vectors(raw), "probability": vectors(model.probs)}
    return pa.table(columns | {"prediction": 1.0 * model.probs.argmax(axis=1)})


_VECTOR = pa.struct(
    {
        "type": pa.int8(),
        "size": pa.int32(),
        "indices": pa.list_(pa.int32()),
        "values": pa.list_(pa.float64()),
    }
)


def pycaret(model):
    best = model.probs.max(axis=1, keepdims=True).round(4)
    rest = (1 - best) / (len(model.classes) - 1)
    model.expected = np.where(model.classes == model.predicted[:, None], best, rest)
    scores = {"prediction_label": model.predicted, "prediction_score": best[:, 0]}
    return pd.DataFrame(model.passed("id") | scores)


def one_against_rest(model):
    each = 1 / (1 + np.exp(-model.logits))
    model.expected = each / each.sum(axis=1, keepdims=True)
    return each


def overshooting(model):
    scores = 1.2 * model.probs[:, 1] - 0.1
    model.expected = np.column_stack([1 - scores, scores]).clip(0, 1)
    return scores


def h2o(model):
    names = "p{}" if model.classes.dtype.kind == "i" else "{}"
    predicted = model.classes[(model.probs + np.eye(len(model.classes))[1] / 5).argmax(axis=1)]
    return {"predict": predicted, **model.columns(names)}  # it cuts where F1 is best


def frame(columns):
    return lambda model: pd.DataFrame(columns(model))


def catboost(model, kind, values):
    if len(model.classes) == 2:
        return {kind: model.flat(values)}
    return dict(reversed(model.columns(kind + ":Class={}", values).items()))


def neo4j(model):
    rows = [str(row.tolist()) for row in model.probs]
    return {"nodeId": model.ids, "predictedClass": model.predicted, "predictedProbabilities": rows}


# Each layout: how it is written, and whether it is a "default", or has no "ids" or class "names",
# or has "two" classes.
LAYOUTS = {
    "scikit-learn predict_proba": (lambda m: m.probs, "default ids names"),
    "scikit-learn frame": (lambda m: pd.DataFrame(m.probs, m.ids, m.classes), "default index"),
    "scikit-learn decision_function": (lambda m: m.flat(m.logits), "default ids names"),
    "scikit-learn with text labels": (lambda m: m.probs, "ids"),
    "LightGBM predict": (lambda m: m.flat(), "default ids names"),
    "LightGBM multiclassova": (one_against_rest, "ids names"),
    "LightGBM regression": (overshooting, "default ids names two"),
    "XGBoost softprob": (lambda m: m.flat().astype(np.float32), "default ids names"),
    "XGBoost frame": (lambda m: pd.DataFrame(m.flat(m.logits), m.ids), "default index names"),
    "CatBoost calc": (
        frame(lambda m: {"SampleId": m.ids, **catboost(m, "RawFormulaVal", m.logits)}),
        "default names",
    ),
    "CatBoost probability": (
        frame(lambda m: {"SampleId": m.ids, **catboost(m, "Probability", None), "Label": m.truth}),
        "default names",
    ),
    "Spark logistic": (lambda m: spark(m, m.logits / 2), "default names"),
    "Spark forest": (lambda m: spark(m, 20 * m.probs), "default names"),
    "H2O predict": (frame(h2o), "default ids"),
    "H2O cbind": (frame(lambda m: m.passed("id") | h2o(m)), "default"),
    "PyCaret": (pycaret, "default"),
    "PyCaret raw_score": (
        frame(
            lambda m: (
                m.passed("id")
                | {"prediction_label": m.predicted}
                | m.columns("prediction_score_{}")
            )
        ),
        "default",
    ),
    "PyCaret 4": (
        frame(
            lambda m: (
                m.passed("id") | {"prediction_label": m.predicted, "prediction_score": m.flat()}
            )
        ),
        "default names two",
    ),
    "tidymodels predict": (frame(lambda m: m.columns(".pred_{}")), "default ids"),
    "tidymodels augment": (
        frame(lambda m: {".pred_class": m.predicted} | m.columns(".pred_{}") | m.passed("id")),
        "default",
    ),
    "AutoGluon": (lambda m: pd.DataFrame(m.columns("{}"), m.ids), "default index"),
    "AutoGluon one column": (
        lambda m: pd.DataFrame({"class": m.flat()}, m.ids),
        "default index names two",
    ),
    "Neo4j stream": (frame(neo4j), "default names"),
    "Gephi": (
        frame(lambda m: {"Id": m.ids, "Label": "", "timeset": "", **m.columns("p_{}")}),
        "default",
    ),
    "two models": (
        frame(lambda m: m.passed("id") | m.columns("old_p_{}", m.probs[::-1]) | m.columns("p_{}")),
        "",
    ),
    "a label and its score": (
        lambda m: pycaret(m).iloc[:, [0, -2, -1]].set_axis(["id", "label", "score"], axis=1),
        "two",
    ),
    "classes out of order": (lambda m: np.roll(m.probs, 1, axis=1), "ids names"),
}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d-%b-%Y", "%Y-%m-%dT%H:%M:%SZ"]
SAVES = ["csv", "german", "excel csv", "tsv", "xlsx", "parquet", "frame"]


def saved(table, path, how, index=False):
    if isinstance(table, np.ndarray):
        np.save(path, table) if how in SAVES[4:] else np.savetxt(path, table, delimiter="\t")
        return path.with_suffix(".npy") if how in SAVES[4:] else path
    if isinstance(table, pa.Table):
        (path := path.with_suffix(".parquet")).mkdir()
        for number, part in enumerate((table[:50], table[50:])):
            pq.write_table(part, path / f"part-{number}.snappy.parquet")
        return path
    if how == "frame":
        return table
    if how == "xlsx":
        table.to_excel(path := path.with_suffix(".xlsx"), index=index)
    elif how == "parquet":
        table.rename(columns=str).to_parquet(path := path.with_suffix(".parquet"))
    else:
        dialect = {
            "german": {"sep": ";", "decimal": ",", "encoding": "cp1252"},
            "excel csv": {"encoding": "utf-8-sig", "lineterminator": "\r\n"},
            "tsv": {"sep": "\t"},
        }
        table.to_csv(path, index=index, **dialect.get(how, {}))
    return path


def ways_out(message):
    """The keywords of each option that a refusal names."""
    for way in re.findall(r"[Ff]or [^`]*, give (`.*?)(?=; for |$)", message):
        words, keywords = shlex.split(way), {}
        for word, value in zip(words, [*words[1:], "`"], strict=True):
            if word.startswith("`"):
                value = True if value.startswith("`") else value
                keywords.setdefault(word.strip("`"), []).append(value)
        yield {key: v if key == "columns" else v[0] for key, v in keywords.items()}


def read_with(sources, classes="", kind=None, regression=None, **options):
    given = Given(**sources, classes=classes.split(",") if classes else (), kind=kind)
    return read_problem(replace(given, regression=regression, options=ReadingOptions(**options)))


@dataclass
class Exported:
    layout: str
    sources: dict
    truth: dict

    def outcome(self):
        """Whether it is read, or refused and then read by an option that the refusal names."""
        try:
            wrong = self.faults(read_with(self.sources))
            return f"misread: {wrong}" if wrong else "read"
        except InputError as error:
            message = str(error)
        for way in ways_out(message):
            try:
                if not self.faults(read_with(self.sources, **way)):
                    return "refused"
            except InputError:
                continue
        return f"refused with no way out: {message}"

    def faults(self, problem):
        nodes, graph, labels = np.array(problem.names), problem.graph, problem.labels
        rows = problem.numbers_of(self.truth["ids"])
        if problem.classes != self.truth["classes"] or rows.min() < 0:
            return [problem.classes, problem.names[:3]]
        order = np.argsort(nodes[labels.index])
        pairs = {name: part.edge_index.T for name, part in (graph.relations or {"": graph}).items()}
        groups = labels.group is not None and pd.factorize(labels.group[order])[0].tolist()
        found = {
            "labels": dict(zip(nodes[labels.index], labels.values, strict=True)),
            "train": set(nodes[problem.role("train")]),
            "edges": {
                (name, *sorted(nodes[pair]))
                for name, each in pairs.items()
                for pair in each[(each < len(nodes)).all(axis=1)]
            },
            "context": dict(graph.context),
            "linked": {kind: graph.relations[kind].num_edges for kind in graph.context},
            "time": labels.time is not None and labels.time[order].tolist(),
            "weight": labels.weight is not None and labels.weight[order].tolist(),
            "group": groups,
        }
        wrong = [key for key in found if found[key] != self.truth[key]]
        close = np.allclose(problem.prediction[rows], self.truth["probs"], atol=2e-4)
        return wrong + ["probs"] * (not close)


def exported(seed, folder):
    rng, layout = np.random.default_rng(seed), list(LAYOUTS)[seed % len(LAYOUTS)]
    write, traits = LAYOUTS[layout][0], LAYOUTS[layout][1].split()

    def pick(choices):
        return choices[rng.integers(len(choices))]

    count, width = int(rng.integers(150, 200)), 2 if "two" in traits else int(rng.integers(2, 5))
    numbers = np.arange(count)
    ids = pick([numbers, rng.permutation(count) + 1001, np.char.add("é", numbers.astype(str))])
    ids = numbers if "ids" in traits else ids
    named = "names" not in traits and pick([True, False])
    classes = np.array(["ant", "bee", "cat", "dog"] if named else range(4))[:width]
    truth = rng.permutation(numbers % width)
    logits = rng.normal(size=(count, width)) + 2 * np.eye(width)[truth]
    features = {"age": rng.integers(18, 80, count), "share": rng.random(count)}
    features |= {"amount": rng.lognormal(size=count), "plan": rng.choice(["a", "b"], count)}
    kept = [name for name in features if rng.random() < 0.7]
    model = Model(ids, classes, truth, logits, pd.DataFrame(features)[kept])
    sources = {"predictions": saved(write(model), folder / "p", pick(SAVES), "index" in traits)}

    known = rng.permutation(count)[: pick([count, 120])]
    known = known[np.argsort(ids[known].astype(str))]
    trained, days = rng.random(len(known)) < 0.3, rng.integers(19_000, 20_000, len(known))
    facts = {
        "time": pd.to_datetime(days, unit="D"),
        "weight": rng.integers(1, 9, len(known)) / 4,
        "group": np.char.add("team ", rng.integers(30, size=len(known)).astype(str)),
    }
    facts = {role: cells for role, cells in facts.items() if rng.random() < 0.5}
    headings = {"time": ["Date", "labelled_at"], "weight": ["sample_weight"], "group": ["Group"]}
    labels = pd.DataFrame({"Id": ids[known], "label": classes[truth[known]]})
    for role, cells in facts.items():
        written = role == "time" and pick([True, True, False])
        labels[pick(headings[role])] = cells.strftime(pick(DATES)) if written else cells
    heading, marks = pick([("split", ["test", "train"]), ("is_train", [False, True])])
    labels[heading] = np.array(marks)[1 * trained]
    sources["labels"] = saved(labels.sample(frac=1, random_state=seed), folder / "y", pick(SAVES))

    pairs = np.unique(np.sort(rng.integers(count, size=(2, 4 * count)), axis=0), axis=1)
    ends = ids[pairs[:, pairs[0] != pairs[1]]]
    kinds = rng.choice(["pays", "calls"], ends.shape[1])
    edges, form = pd.DataFrame({"source": ends[0], "target": ends[1]}), pick(range(4))
    if form == 0:  # Gephi
        more = {"Type": "Undirected", "Id": edges.index, "Label": "", "timeset": "", "Weight": 1}
        edges = edges.rename(columns=str.title).assign(**more)
    elif form == 1:  # Neo4j
        edges = edges.add_suffix("NodeId").assign(relationshipType=kinds)
    parts = {"edges": edges} if form < 3 else dict(list(edges.groupby(kinds)))
    sources["edges"] = {k: saved(part, folder / k, pick(SAVES)) for k, part in parts.items()}
    links = pd.DataFrame({"account": ids, "device": rng.integers(40, size=count)})
    links["card"] = np.where(rng.random(count) < 0.5, rng.choice(["x1", "x2", "x3"], count), None)
    links = links[:0] if pick([True, False]) else links
    sources |= {"links": saved(links, folder / "links", pick(SAVES))} if len(links) else {}
    kinds = kinds if form % 2 else ["edges" if len(links) else ""] * len(kinds)

    names = ids.astype(str)
    described = {
        "ids": names.tolist(),
        "classes": tuple(classes.astype(str).tolist()),
        "probs": model.expected,
        "labels": dict(zip(names[known], truth[known], strict=True)),
        "train": set(names[known[trained]]),
        "edges": {(k, *sorted(two)) for k, two in zip(kinds, ends.T.astype(str), strict=True)},
        "context": {kind: n for kind, n in links.iloc[:, 1:].nunique().items() if n},
        "linked": {kind: n for kind, n in links.iloc[:, 1:].count().items() if n},
        "time": "time" in facts and (86400.0 * days).tolist(),
        "weight": "weight" in facts and facts["weight"].tolist(),
        "group": "group" in facts and pd.factorize(facts["group"])[0].tolist(),
    }
    return Exported(layout, sources, described)
