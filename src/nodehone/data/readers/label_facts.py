"""What is known about each label: its weight, its time and its group."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nodehone.core.errors import InputError
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints
from nodehone.data.readers.dates import seconds_of
from nodehone.data.readers.formats import as_table, load, name_of
from nodehone.data.readers.labels import FACTS, LabelTable, below_heading, ids_among
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.sources import Given
from nodehone.data.readers.table import Column, is_number, natural_key


def with_facts(
    labels: Labels, given: Given, table: LabelTable, nodes: Nodes, train: Ints, reading: Reading
) -> tuple[Labels, bool]:
    """The labels with their weights, times and groups, and whether the times are dates."""
    facts, is_date = {}, False
    for role in FACTS:
        if (source := getattr(given, f"label_{role}")) is not None:
            column, of_row = _own_column(source, f"label_{role}", table, nodes, reading)
        elif role in table.facts:
            column, of_row = table.table.text(table.facts[role]), table.nodes(nodes, reading)
        else:
            continue
        if role == "group":
            names = sorted(filter(None, column.values), key=natural_key)
            codes = pd.Index(names).get_indexer(pd.Index(column.values))[column.codes]
            values = np.where(codes < 0, np.nan, codes)
        elif role == "time" and (
            reading.options.date_format or not all(map(is_number, filter(None, column.values)))
        ):
            values, is_date = seconds_of(column, reading.options.date_format), True
        else:
            values = column.table.numbers([column.number])[:, 0].astype(np.float64)
        by_node, rows = np.full(len(nodes), np.nan), (of_row >= 0) & ~np.isnan(values)
        by_node[of_row[rows]] = values[rows]
        facts[role] = _filled(role, by_node[labels.index], labels, train, column, nodes)
        origin = f"{column.table.name}, {column.title}"
        reading.count(f"label {role}s", len(np.unique(facts[role])), origin)
    return replace(labels, **facts), is_date


def _filled(
    role: str, values: Floats, labels: Labels, train: Ints, column: Column, nodes: Nodes
) -> Any:
    """A label without a group is its own. Training nodes need no weight, and came first."""
    empty = np.isnan(values)
    if role == "group":
        values[empty] = -1 - np.arange(empty.sum())
        return np.unique(values, return_inverse=True)[1]
    if not empty.all():
        values[empty & np.isin(labels.index, train)] = np.nanmin(values)
    if (faulty := ~np.isfinite(values) | ((role == "weight") & (values <= 0))).any():
        value = values[faulty][0]
        raise InputError(
            f"{column.table.name}, {column.title}: the {role} of the labelled node "
            f'"{nodes.names[labels.index[faulty][0]]}" is {"empty" if np.isnan(value) else value}; '
            f"give each label a {'positive number' if role == 'weight' else 'time'}."
        )
    return values


def _own_column(
    source: Any, argument: str, labels: LabelTable, nodes: Nodes, reading: Reading
) -> tuple[Column, Ints]:
    """Without ids, it has a row for each node, or else for each row of the labels."""
    keys = (argument, re.sub("label_", "", argument))
    table = as_table(load(source, argument, keys, reading), name_of(source, argument))
    table = below_heading(table, nodes, reading)
    if table.width > 2:
        raise InputError(f"{table.name} has {table.width} columns; give a node id and one value.")
    if ids := ids_among(table, [0, 1], nodes, argument) if table.width == 2 else []:
        return table.text(1 - ids[0]), nodes.find(table.text(ids[0]), reading)
    if labels.ids is None or len(table) != len(labels.table):
        return table.text(0), nodes.by_position(table, reading)
    of_row = labels.nodes(nodes, reading)
    if len(table) == len(nodes) and not np.array_equal(of_row, nodes.of_row):
        raise InputError(
            f"{table.name} has no node ids, so its rows may follow {nodes.source} or "
            f"{labels.table.name}; make it a column of the labels, or give it node ids."
        )
    return table.text(0), of_row
