"""Train a backbone on clean features, and freeze it."""

import ctypes
import platform
from dataclasses import replace
from functools import partial
from importlib import import_module

import torch

from nodehone.core.options import options_for
from nodehone.core.seeds import derive_seed
from nodehone.core.types import Options
from nodehone.models.declaration import BACKBONES, RECIPES
from nodehone.models.graph_data import torch_device
from nodehone.models.training import Trained, Training, blinded, visible_part
from nodehone.store.artifacts import read_dataset, read_noise_field, read_split
from nodehone.store.checkpoints import write_checkpoint
from nodehone.study.job import Context, Outcome
from nodehone.study.specs import SearchJobSpec, TrainSpec

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def _keep_freed_memory() -> None:
    """glibc would hand each epoch's arrays back to the system, and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        for setting, size in ((_M_MMAP_THRESHOLD, 2**25), (_M_TRIM_THRESHOLD, 2**30)):
            ctypes.CDLL(None).mallopt(setting, size)


def run(context: Context[TrainSpec]) -> Outcome:
    spec, chosen = context.spec, {}
    if "search" in context.job.inputs:
        # Not an import statement, or an edit to the pipeline would train every backbone again.
        (chosen,) = (
            import_module("nodehone.store.shards").read_fits(context.input("search")).values()
        )
    trained, options = (
        trained_with(training_of(context), spec["recipe"], chosen),
        spec["options"] | chosen,
    )
    write_checkpoint(context.output, trained, spec["backbone"], options)
    return Outcome(details=trained.details | trained.network.details() | {"options": options})


def trained_with(training: Training, recipe_name: str, changes: Options) -> Trained:
    """Run the recipe, with these ``changes`` to the options."""
    training = replace(training, options=training.options | changes)
    recipe, trainer = RECIPES.get(recipe_name), training.backbone.trainer
    train = partial(recipe.train, **options_for(recipe.train, training.options))
    return trainer(training, train) if trainer else train(training)


def training_of(context: Context[TrainSpec] | Context[SearchJobSpec]) -> Training:
    """The job's problem, without the test labels. It also readies the process for training."""
    spec = context.spec
    _keep_freed_memory()
    torch.set_num_threads(spec["threads"])
    whole, whole_split = read_dataset(context.input("dataset")), read_split(context.input("split"))
    exposure = None
    if spec["exposure_severity"] is not None:
        field = read_noise_field(context.input("noise_field"))
        drawn = field.apply(whole, whole_split, spec["exposure_severity"], "exposure")
        exposure = blinded(drawn, whole_split)
    dataset, split = visible_part(blinded(whole, whole_split), whole_split)
    return Training(
        dataset=dataset,
        split=split,
        whole_split=whole_split,
        classes=len(whole.target.classes),
        backbone=BACKBONES.get(spec["backbone"]),
        options=spec["options"],
        seed=derive_seed("train", *spec["seed_parts"]),
        device=torch_device(spec["device"]),
        exposure=exposure,
    )
