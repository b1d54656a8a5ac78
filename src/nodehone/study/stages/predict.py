"""Cache what methods read of a frozen backbone under every condition, or of its file."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import torch

from nodehone.core.checks import checked_matrix
from nodehone.core.errors import InputError
from nodehone.core.files import sha256_of
from nodehone.core.roles import Split
from nodehone.core.seeds import derive_seed
from nodehone.core.types import Array
from nodehone.data.corruption import Condition, conditions
from nodehone.store.arrays import grouped, write_arrays
from nodehone.store.artifacts import read_dataset, read_noise_field, read_split
from nodehone.store.checkpoints import read_checkpoint
from nodehone.store.fingerprints import fingerprint
from nodehone.study.job import Context, Outcome
from nodehone.study.specs import PredictionsFile, PredictSpec

_ByCondition = Iterator[tuple[Condition, dict[str, Array]]]


def run(context: Context[PredictSpec]) -> Outcome:
    torch.set_num_threads(context.spec["threads"])
    file, split = context.spec["file"], read_split(context.input("split"))
    fingerprints = {}

    def noted() -> Iterator[tuple[str, Array]]:
        for condition, readouts in _from_file(context, file) if file else _readouts(context, split):
            if (output := readouts.get("logits", readouts.get("probs"))) is not None:
                fingerprints[condition.name] = fingerprint(output, split)
            yield from grouped(condition.name, readouts)

    write_arrays(context.output, "prediction", noted())
    return Outcome(details={"fingerprints": fingerprints} if fingerprints else {})


def _from_file(context: Context[PredictSpec], file: PredictionsFile) -> _ByCondition:
    hints = context.job.hints
    if sha256_of(path := Path(hints["file"])) != file["checksum"]:
        raise InputError(f"{path} changed after the run began; start the run again.")
    # Not an import statement, or an edit to the readers would rerun every other prediction.
    readouts = import_module("nodehone.study.own_files.predictions").read_readouts(
        path,
        file["kind"],
        read_dataset(context.input("dataset")),
        {key: Path(name) for key, name in hints["files"].items()},
        file["dataset_options"],
    )
    yield Condition(0.0, 0), readouts


def _readouts(context: Context[PredictSpec], split: Split) -> _ByCondition:
    spec, dataset = context.spec, read_dataset(context.input("dataset"))
    field = read_noise_field(context.input("noise_field"))
    backbone = read_checkpoint(context.input("checkpoint"), dataset, spec["device"])
    wanted = conditions(spec["severities"], spec["draws"])
    for condition, corrupted in field.apply_all(dataset, split, wanted):
        readouts = backbone.on(corrupted).readouts(derive_seed("predict", *spec["seed_parts"]))
        checked_matrix(readouts["logits"], f"At {condition.name}, the backbone's logits")
        embeddings = {"embeddings": readouts.pop("embeddings")} if "embeddings" in readouts else {}
        yield condition, embeddings if spec["content"] == "embeddings" else readouts
