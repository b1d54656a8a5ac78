"""Divide a data set's nodes."""

from nodehone.core.inputs import Inputs
from nodehone.core.seeds import derive_rng
from nodehone.data.corruption import CORRUPTIONS
from nodehone.data.splitting import SPLITS, check_split
from nodehone.store.artifacts import read_dataset, write_split
from nodehone.study.job import Context, Outcome
from nodehone.study.specs import SplitSpec


def run(context: Context[SplitSpec]) -> Outcome:
    spec = context.spec
    dataset = read_dataset(context.input("dataset"), supplied=True)
    kind, number = SPLITS.get(spec["kind"]), spec["number"]
    rng = derive_rng("split", spec["dataset"], number)
    split = kind.function(dataset, number, rng, **spec["options"])
    if "resplit" in spec and (resplit := CORRUPTIONS.get(spec["resplit"]["kind"]).resplit):
        inputs = Inputs().with_values(dataset=dataset, split=split)
        split = inputs.call(resplit, spec["resplit"]["options"])
    check_split(split, dataset, f"Split {number} ({kind.name}) of {spec['dataset']}")
    write_split(context.output, split)
    sizes = {part: len(split.part(part)) for part in ("train", "val", "test")}
    return Outcome(details={**sizes, "supplied": kind.supplied is not None})
