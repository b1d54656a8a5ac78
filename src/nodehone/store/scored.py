"""What ``nodehone explain`` needs beside a chain: the inputs that it read, and its scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nodehone.core.errors import ArtifactError
from nodehone.core.files import atomic_path, sha256_of
from nodehone.core.problem import Layout, Problem
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.target import Target
from nodehone.core.types import Floats, Ints, Options
from nodehone.store.arrays import ArrayFile, grouped, write_arrays
from nodehone.store.artifacts import feature_arrays, features_in, graph_arrays, graph_in, types_of
from nodehone.store.fitted_chain import CHAIN, FittedChain
from nodehone.store.versions import damaged

SCORED = "explain.npz"
_KIND = "scored problem"


@dataclass(frozen=True, eq=False)
class Scored:
    """It is as private as the graph, the predictions and the features. It holds no label.

    Attributes:
        problem: With only the inputs that the chain's refiner and calibrator read.
        columns: For each node, the column of the prediction that is its score.
        scores: The chain's value there.
    """

    chain: FittedChain
    problem: Problem
    columns: Ints
    scores: Floats

    def write(self, folder: Path) -> None:
        """The chain must be in the ``folder`` already."""
        problem = self.problem
        arrays = [("output", problem.output), ("columns", self.columns), ("scores", self.scores)]
        arrays += [
            ("given_columns", problem.layout.columns),
            *grouped("readouts", problem.readouts),
        ]
        header: Options = {"is_logits": problem.is_logits, "classes": problem.classes}
        header |= {"ids": problem.ids, "context_ids": problem.context_ids}
        header |= {"has_model": problem.has_model, "chain": sha256_of(folder / CHAIN)}
        if problem.graph is not None:
            arrays, header = arrays + graph_arrays(problem.graph), header | types_of(problem.graph)
        if problem.features is not None:
            arrays += feature_arrays(problem.features)
            header["shape"] = list(map(int, problem.features.shape))
        with atomic_path(folder / SCORED) as partial:
            write_arrays(partial, _KIND, arrays, **header)

    @classmethod
    def read(cls, folder: Path) -> Self:
        remedy = "name a folder that `nodehone compare` or `nodehone apply` wrote"
        if not (path := folder / SCORED).is_file():
            if (folder / CHAIN).is_file():
                remedy = "run `nodehone apply` with this chain and its inputs, and name its folder"
            raise ArtifactError(f"{path} does not exist; {remedy}.")
        chain, file = FittedChain.read(folder), ArrayFile(path, _KIND)
        try:
            header, output = file.header, file["output"]
            if header["chain"] != sha256_of(folder / CHAIN):
                raise ArtifactError(f"{path} does not belong to the {CHAIN} beside it; {remedy}.")
            target = Target(tuple(header["classes"]))
            problem = Problem(
                output,
                header["is_logits"],
                target,
                Labels(NO_NODES, np.full(0, target.unlabelled)),
                Layout(np.arange(len(output)), file["given_columns"]),
                graph=graph_in(file) if "indptr" in file else None,
                features=features_in(file) if "shape" in header else None,
                readouts=file.group("readouts"),
                **{name: header[name] for name in ("has_model", "ids", "context_ids")},
            )
            return cls(chain, problem, file["columns"], file["scores"])
        except KeyError as error:
            raise damaged(path, error) from error
