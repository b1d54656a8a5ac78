"""A user's inputs, read together into one numbering of nodes and classes."""

import numpy as np

from nodehone.core.checks import is_table
from nodehone.core.dataset import labelled
from nodehone.core.errors import InputError
from nodehone.core.escapes import escaped
from nodehone.core.outputs import checked_output, checked_readouts
from nodehone.core.problem import Layout, Problem
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.target import UNLABELLED, VALUES, Target
from nodehone.core.types import Ints, Options
from nodehone.data.readers.classes import match_classes
from nodehone.data.readers.evidence import check_every_column_is_a_class, class_order_warnings
from nodehone.data.readers.features import in_node_order, read_features
from nodehone.data.readers.formats import are_same
from nodehone.data.readers.graphs import graph_of, read_parts, types_of, with_arrays_beside
from nodehone.data.readers.ids import as_option
from nodehone.data.readers.label_facts import with_facts
from nodehone.data.readers.labels import LabelTable
from nodehone.data.readers.limits import within_memory
from nodehone.data.readers.matrix import Matrix
from nodehone.data.readers.node_lists import read_node_list
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.output import ModelOutput, read_output
from nodehone.data.readers.pyg import unpacked
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.sources import Fitted, Given
from nodehone.data.readers.table import natural_key


def read_problem(given: Given, chain: Fitted | None = None) -> Problem:
    """Read all that is given. With a ``chain``, the classes are the ones that it was fitted on.

    Nodes and classes are sorted by name, so the order of rows and columns changes no result.
    """
    reading = Reading(given.options, reads_types=chain is None or bool(chain.input_schema))
    reading.levels.update(chain.input_schema.get("levels", {}) if chain else {})
    with within_memory():
        return _read(with_arrays_beside(unpacked(given)), chain, reading)


def _read(given: Given, chain: Fitted | None, reading: Reading) -> Problem:
    output, table = read_output(given, chain, reading)
    nodes = output.nodes
    if given.node_type is not None:
        nodes = nodes.with_types(*types_of(given.node_type, "node_type", reading))
    edges = read_parts(given, nodes, reading)
    sources = {"train": given.train, "stopped": given.stopped, "test": given.test}
    sources |= {"audit": given.audit, **(given.roles or {})}
    if untrained := isinstance(given.train, str) and given.train == "none":
        del sources["train"]
    lists = {r: read_node_list(v, r, nodes, reading) for r, v in sources.items() if v is not None}
    fitted_names = chain.feature_names if chain else None
    matrices = _further_matrices(given, output, table, reading, fitted_names)
    reading.check_all_found()
    others = [table, *lists.values(), *matrices.values()]
    mentions = [other.ids for other in others if other]
    mentions += [end for part in edges for end in part.ends[: 1 if part.kind else 2]]
    nodes = nodes.counted_as(mentions, reading)

    nodes = nodes.in_row_order() if given.as_arrays else nodes
    listed = {role: found.nodes(nodes, reading) for role, found in lists.items()}
    roles = listed if given.as_arrays else {role: np.sort(each) for role, each in listed.items()}
    values, is_values = output.values[np.argsort(nodes.of_row)], output.kind == "values"
    names = output.header or list(map(str, range(values.shape[1])))
    labels = np.full(len(nodes), np.nan if is_values else UNLABELLED)
    if table is not None:
        of_row = table.nodes(nodes, reading)
        read = [each for role, each in roles.items() if role not in ("stopped", "test")]
        wanted = nodes.of_row if given.roles is None else np.hstack([NO_NODES, *read])
        table = table.only(np.isin(of_row, wanted))
        if is_values:
            labels = table.by_node(table.targets(), of_row, nodes, np.nan)
        else:
            found, labels = _classes(table, of_row, output, nodes, reading)
            names = names if chain else found
            if (
                output.kind == "logits"
                and given.predictions is not None
                and not (chain or given.classes)
            ):
                check_every_column_is_a_class(output.matrix, values.argmax(axis=1), labels)
        for role, part in {} if given.as_arrays else {"train": "train", "stopped": "val"}.items():
            roles[role] = np.union1d(roles.get(role, NO_NODES), table.part(part, of_row))
        if "audit" in table.parts:
            roles["audit"] = np.union1d(roles.get("audit", NO_NODES), table.part("audit", of_row))
        if untrained and len(roles.get("train", ())):
            marks = table.parts["train"].column
            raise InputError(
                f"`train` is none, but {table.table.name} marks training nodes in {marks.title}; "
                "leave out `train`, or if the predictions are out of fold, leave out that column "
                f"with `columns`, as in {as_option(table.table, 'ignore', marks.number)}."
            )
    order = np.arange(len(names))
    if not (is_values or given.as_arrays):
        order = np.array(sorted(order, key=lambda column: natural_key(names[column])))
        labels = np.where(labels == UNLABELLED, UNLABELLED, np.argsort(order)[labels])
    reading.count("nodes", len(nodes), output.matrix.origin_of_nodes)
    what, count = ("values", len(nodes) * len(names)) if is_values else ("classes", len(names))
    reading.count(what, count, output.matrix.origin)
    features, feature_names, readouts = None, None, dict(given.readouts)
    if "features" in matrices:
        # A fitted chain reads the columns that it was fitted on, whatever today's labels are.
        features, feature_names = in_node_order(
            matrices["features"], nodes, reading, None if fitted_names else labels
        )
    if "embeddings" in matrices:
        rows, _ = in_node_order(matrices["embeddings"], nodes, reading, what="dimensions")
        readouts["embeddings"] = rows[nodes.of_row]
    rescale = chain is None or chain.rescales_weights
    graph = (
        graph_of(edges, nodes, reading, directed=given.directed, rescale=rescale) if edges else None
    )
    if table is not None:
        reading.count("labels", len(labelled(labels)), table.origin)
        marking = [lists["train"].origin] if "train" in lists else []
        if "train" in table.parts:
            marking.append(f"{table.table.name}, {table.parts['train'].column.title}")
        trained = len(roles.get("train", ()))
        reading.count("training nodes", trained, "; ".join(marking) or "none are marked")

    layout = Layout(nodes.of_row, np.argsort(order), output.matrix.names)
    values = values if (np.diff(order) > 0).all() else np.ascontiguousarray(values[:, order])
    values = checked_output(values, "values")[0] if is_values else values
    known, time_is_date = Labels(index := labelled(labels), labels[index]), False
    if table is not None:
        train = roles.get("train", NO_NODES)
        known, time_is_date = with_facts(known, given, table, nodes, train, reading)
    if "audit" in roles:
        reading.count("audit nodes", len(roles["audit"]), "drawn at random, as you say")
    return Problem(
        output=values,
        is_logits=output.kind == "logits",
        target=VALUES if is_values else Target(tuple(names[column] for column in order)),
        labels=known,
        time_is_date=time_is_date,
        train_stated=given.train is not None or (table is not None and "train" in table.parts),
        layout=layout,
        graph=graph,
        features=features,
        feature_names=feature_names,
        roles=roles,
        readouts=_renumbered(checked_readouts(readouts, values.shape), layout),
        ids=nodes.names if nodes.named or nodes.names[0] != "0" else None,
        notes=list(map(escaped, reading.all_notes())),
        warnings=list(map(escaped, dict.fromkeys(reading.warnings))),
        has_model=given.predictions is not None,
        schema={"levels": reading.levels},
        summary=reading.summary,
    )


def _renumbered(readouts: Options, layout: Layout) -> Options:
    """Readouts come in the order of the predictions' rows and columns."""
    rows, columns = np.argsort(layout.rows), np.argsort(layout.columns)
    orders = {
        "embeddings": (rows,),
        "gram": np.ix_(columns, columns),
        "bias": (columns,),
        "samples": (slice(None), *np.ix_(rows, columns)),
    }
    return readouts | {name: readouts[name][orders[name]] for name in orders.keys() & readouts}


def _classes(
    table: LabelTable, of_row: Ints, output: ModelOutput, nodes: Nodes, reading: Reading
) -> tuple[list[str], Ints]:
    """The name of each column of the predictions, and the column of each node's label."""
    predicted, count = (
        output.values.argmax(axis=1)[np.argsort(nodes.of_row)],
        output.values.shape[1],
    )
    names, by_row = match_classes(
        table.labels, output.header, count, predicted[of_row], nodes.source, reading
    )
    labels = table.by_node(by_row, of_row, nodes, UNLABELLED)
    reading.warnings.extend(class_order_warnings(predicted, labels, names, nodes.source))
    return names, labels


def _further_matrices(
    given: Given,
    output: ModelOutput,
    labels: LabelTable | None,
    reading: Reading,
    feature_names: list[str] | None,
) -> dict[str, Matrix]:
    """The features, and any embeddings that come as a table."""
    embeddings = given.readouts.get("embeddings")
    sources = {
        "features": given.features,
        "embeddings": embeddings if is_table(embeddings) else None,
    }
    matrices = {}
    for name, source in sources.items():
        if source is None:
            continue
        taken = labels.used if labels and are_same(source, given.labels) else set()
        scores = output.matrix.columns
        # Predictions alone, given as features too, are meant to be.
        if are_same(source, given.predictions) and len(scores) + 1 < output.matrix.table.width:
            taken |= set(scores)
        wanted = feature_names if name == "features" else None
        matrices[name] = read_features(source, reading, output.nodes.share_in, taken, name, wanted)
    return matrices
