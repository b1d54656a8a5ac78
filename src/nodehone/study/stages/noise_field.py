"""Store what regenerates a corruption's draws."""

from nodehone.core.inputs import Inputs
from nodehone.core.seeds import derive_seed
from nodehone.data.corruption import CORRUPTIONS, NoiseField, generator_fingerprint
from nodehone.store.artifacts import read_dataset, read_split, write_noise_field
from nodehone.study.job import Context
from nodehone.study.specs import NoiseFieldSpec


def run(context: Context[NoiseFieldSpec]) -> None:
    kind, options = context.spec["kind"], context.spec["options"]
    prepare = CORRUPTIONS.get(kind).prepare
    inputs = Inputs().with_lazy(
        dataset=lambda: read_dataset(context.input("dataset")),
        split=lambda: read_split(context.input("split")),
    )
    arrays = inputs.call(prepare, options) if prepare else {}
    seed = derive_seed("noise", kind, *context.spec["seed_parts"])
    field = NoiseField(kind, options, seed, arrays, generator_fingerprint())
    write_noise_field(context.output, field)
