"""Run a frozen backbone under every condition, and cache what methods read."""

from collections.abc import Iterator

import torch

from nodehone.core.checks import checked_matrix
from nodehone.core.seeds import derive_seed
from nodehone.core.types import Array
from nodehone.data.corruption import conditions
from nodehone.store.arrays import grouped, write_arrays
from nodehone.store.artifacts import read_dataset, read_noise_field, read_split
from nodehone.store.checkpoints import read_checkpoint
from nodehone.study.job import Context
from nodehone.study.specs import PredictSpec


def run(context: Context[PredictSpec]) -> None:
    torch.set_num_threads(context.spec["threads"])
    write_arrays(context.output, "prediction", _readouts(context))


def _readouts(context: Context[PredictSpec]) -> Iterator[tuple[str, Array]]:
    spec = context.spec
    dataset, split = read_dataset(context.input("dataset")), read_split(context.input("split"))
    field = read_noise_field(context.input("noise_field"))
    backbone = read_checkpoint(context.input("checkpoint"), dataset, spec["device"])
    wanted = conditions(spec["severities"], spec["draws"])
    for condition, corrupted in field.apply_all(dataset, split, wanted):
        readouts = backbone.on(corrupted).readouts(derive_seed("predict", *spec["seed_parts"]))
        checked_matrix(readouts["logits"], f"At {condition.name}, the backbone's logits")
        embeddings = {"embeddings": readouts.pop("embeddings")} if "embeddings" in readouts else {}
        yield from grouped(
            condition.name, embeddings if spec["content"] == "embeddings" else readouts
        )
