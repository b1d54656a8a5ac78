"""The model's output, read together with the labels, which tell what its columns are."""

from functools import partial

import numpy as np

from nodehone.core.checks import quantile_order_warning
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError, listed
from nodehone.core.types import Array, Floats, Ints
from nodehone.data.readers import classes as naming
from nodehone.data.readers import evidence
from nodehone.data.readers.cells import is_integer, naturally
from nodehone.data.readers.limits import MAX_CLASSES, check_count
from nodehone.data.readers.matrix import headings_of, matrix_of, origin_of, refuse_values, width_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.predictions import as_predictions
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.scores import are_values, chosen_scores, readings, take_scores
from nodehone.data.readers.sources import Fitted, Given
from nodehone.data.readers.table import Column, Columns, Fits


class Output:
    """That of no model, for which every class is as likely. ``classes`` names each column."""

    values: Floats
    guesses: Ints
    columns: Columns = ()
    is_logits = False

    def __init__(self, given: Given, chain: Fitted | None) -> None:
        self.given, self.chain, self.is_values = given, chain, bool(given.regression)
        self.classes = self.stated = list(chain.classes if chain else given.classes)

    def label_tests(self) -> list[Fits]:
        return [_holds_numbers if self.is_values else _holds_categories]

    def read(self, labels: Column | None, rows: Ints, count: int) -> None:
        """Each row of the ``labels`` is about one of the ``count`` ``rows`` of the output."""
        if labels and not (self.classes or self.is_values) and labels.distinct <= 2 * MAX_CLASSES:
            self.classes = naming.present_in(labels.values)
            if self.given.as_dataset and not all(map(is_integer, self.classes)):
                self.classes = naturally([*filter(None, labels.values)])  # NA may be North America
            naming.refuse_lists(labels, self.classes)
        if not (self.given.as_dataset if self.is_values else 2 <= len(self.classes) <= MAX_CLASSES):
            remedy = "set `regression: true`" if self.given.as_dataset else "pass `predictions`"
            raise InputError(f"The labels must be 2 to {MAX_CLASSES} classes; else {remedy}.")
        width = len(self.classes) or 1
        self.values, self.guesses = np.full((count, width), 1 / width), np.zeros(count, int)

    def read_with(self, labels: Column, of_row: Ints, table: Resolver, nodes: Nodes) -> Array:
        """Each row's label, as a value or as a column of the output."""
        self.read(labels, rows := nodes.rows[of_row.clip(0, len(nodes) - 1)], len(nodes))
        guesses, reading = self.guesses[rows], table.reading
        if self.is_values:
            truth = matrix_of([labels], gaps=True)[:, 0].astype(np.float64)
            labels.refuse(np.isinf(truth), "which is infinite; correct it, or leave it empty")
            sides = np.where(np.isnan(truth), -1, truth > self.values[:, 0].mean())
            evidence.check_row_order(self.guesses, sides, rows, table, nodes)
            return truth
        match = partial(naming.match_classes, labels, guesses, self.values.shape[1], reading)
        names, truth = match(self.classes)
        best = naming.best_order(guesses, truth, len(names))[guesses]
        if self.given.classes and evidence.lead(best, guesses, truth) > 1:
            names, truth = match(self.stated)  # it overrules headings with the same names
        self.classes = self.classes if self.chain else names
        evidence.check_row_order(self.guesses, truth, rows, table, nodes)
        if self.columns and (known := truth >= 0).any():
            found = self.values[rows[known]], truth[known]
            if self.is_logits and not self.stated:
                evidence.check_every_column_is_a_class(*found, self.columns)
            evidence.check_class_order(*found, self.classes, reading, bool(self.stated))
        return truth


class ModelOutput(Output):
    """A table of predictions. ``wide`` holds the scores of one in long form."""

    def __init__(self, given: Given, chain: Fitted | None, table: Resolver, wide: Columns) -> None:
        super().__init__(given, chain)
        self.table, self.wide, self.name = table, wide, table.table.name
        self.wanted = (chain.columns if chain else None) or self.stated
        # The labels may yet overturn this reading.
        self.columns = wide or chosen_scores(table, self.wanted)[1] or readings(table)[0]
        if (width := width_of(self.columns)) > MAX_CLASSES:
            raise InputError(f"{self.name}: the limit is {MAX_CLASSES:,} classes, not {width:,}.")

    def label_tests(self) -> list[Fits]:
        """A column that holds the classes' names is likelier the labels than one of numbers."""
        header, count = self.wanted or headings_of(self.columns) or [], width_of(self.columns)
        names = [*{name for each in naming.namings(header) for name in each}]
        by_number = partial(naming.holds_classes, names=[*map(str, range(count + 1))])
        tests = [partial(naming.holds_classes, names=names), by_number if count > 1 else _holds_two]
        for_values = [] if self.given.regression is False else [_holds_numbers]
        return [*([] if self.is_values else tests), *for_values]

    def read(self, labels: Column | None, rows: Ints, count: int) -> None:
        given, reading, name = self.given, self.table.reading, self.name
        is_open = given.regression is None and not (given.kind or given.classes or self.wide)
        if is_open and labels and are_values(self.columns, labels):
            self.is_values = True
            reading.note(f"{name}: read as values, like the labels; if not, set `regression`.")
        present = naming.present_in(labels.values) if labels and not self.is_values else []
        known = self.stated or present
        classes = None if self.is_values else known
        role, scores = take_scores(self.table, self.wanted, classes, self.wide)
        self.columns, self.values = scores, (values := self._finite(scores))
        if self.is_values:
            reading.warnings += filter(None, [quantile_order_warning(values, name)])
            reading.count("values", values.size, origin_of(scores))
            self.guesses = 1 * (values[:, 0] > values[:, 0].mean())
            return
        headings, truth = headings_of(scores), np.full(count, np.nan)
        if labels and known and values.shape[1] == 1:
            first = labels.mapped(known[0].__eq__)
            truth[rows] = np.where(labels.mapped(naming.is_missing), np.nan, first)
        if not self.chain or self.chain.columns != headings:
            reading.fitted.kind, reading.fitted.scale = None, 1
        kind = given.kind or {"probability": "probabilities", "logit": "logits"}.get(role)
        self.values, self.is_logits = as_predictions(scores, values, kind, truth, reading)
        if headings and values.shape[1] == 1:
            headings = naming.both_classes(headings[0], known)
        self.classes = self._as_stated(headings or []) if self.stated else headings or []
        self.guesses = evidence.guesses_of(self.values)
        reading.count("classes", self.values.shape[1], origin_of(scores))

    def _finite(self, scores: Columns) -> Floats:
        table, ids = scores[0].table, self.table.ids
        check_count(table.rows * width_of(scores), self.name)
        if not (values := dense(matrix_of(scores))).max() < np.inf:
            refuse_values(scores, values, ~(values < np.inf), "every value must be a finite number")
        is_total = ids and ids.cell(table.rows - 1).casefold().endswith(("total", "sum"))
        if is_total and np.allclose(values[-1], values[:-1].sum(axis=0), rtol=1e-3):
            raise InputError(f"{table.place(table.rows - 1)} is a row of totals; remove it.")
        return values

    def _as_stated(self, headings: list[str]) -> list[str]:
        """The user's or the chain's class for each column: by its heading, or by its position."""
        classes, count = self.stated, self.values.shape[1]
        naming.check_names(classes, "`classes`")
        if count != len(classes):
            said = "the chain was fitted on {}" if self.chain else "`classes` lists {} names"
            doubt = f"{self.name} has {count} classes, but {said.format(len(classes))}"
            raise InputError(f"{doubt} ({listed(classes)}); give each class one column.")
        for known in (self.wanted, classes):
            if order := naming.in_order_of(headings, known):
                return [classes[n] for n in order]
        if self.chain and not naming.are_numbered(headings):
            raise InputError(f"{self.table.shown}; rename the columns to {listed(classes)}.")
        return classes


def _holds_numbers(column: Column) -> bool:
    return column.is_numeric and not column.counts_rows


def _holds_two(column: Column) -> bool:
    return column.is_discrete and column.distinct < 9 and len(naming.present_in(column.values)) == 2


def _holds_categories(column: Column) -> bool:
    return column.is_discrete and 1 < column.distinct <= min(MAX_CLASSES, column.table.rows / 2)
