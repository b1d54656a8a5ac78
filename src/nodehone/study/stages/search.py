"""Search a backbone's options on the validation nodes of one split, and store every trial."""

import math

from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.core.types import Options
from nodehone.data.corruption import Condition
from nodehone.models.live import LiveBackbone
from nodehone.pipeline.objectives import OBJECTIVES
from nodehone.store.shards import ShardWriter
from nodehone.study.backbone_search import run_search
from nodehone.study.job import Context, Outcome
from nodehone.study.specs import SearchJobSpec
from nodehone.study.stages.train import trained_with, training_of


def run(context: Context[SearchJobSpec]) -> Outcome:
    spec, training = context.spec, training_of(context)
    dataset, val = training.dataset, training.dataset.labels_of(training.split.val)

    def score(params: Options) -> float:
        try:
            if training.backbone.check:
                training.backbone.check(training.options | params, "This trial")
            trained = trained_with(training, spec["recipe"], params)
        except InputError as error:
            print(f"{params}: {error}")
            return math.nan
        live = LiveBackbone(trained.network, trained.normalize, training.device, dataset)
        readouts = live.readouts(training.seed)
        if dataset.target.is_values:
            output = readouts["logits"][:, 0]
        else:
            output = readouts["probs"] if "probs" in readouts else softmax(readouts["logits"])
        value = OBJECTIVES[spec["search"]["objective"]].score(output, val)
        print(f"{params}: {value:.4g}, at epoch {trained.details.get('best_epoch')}", flush=True)
        return value

    found = run_search(spec["search"], training.options, score, training.seed)
    shard = ShardWriter(context.job.key)
    shard.add_fit(Condition(0.0, 0), spec["backbone"], found)
    shard.write(context.output)
    objective = spec["search"]["objective"]
    return Outcome(details={"options": found.params, "objective": objective, "score": found.score})
