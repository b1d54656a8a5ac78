"""What each stage's job is told. A spec is part of the job's identity, and travels as JSON."""

from typing import Any, Literal, NotRequired, TypedDict

from nodehone.core.types import Options

SeedParts = list[str | int]  # the data set, the split and perhaps the backbone's seed
ChainSpec = list[tuple[str, Options]]


class DownloadSpec(TypedDict):
    dataset: str
    files: dict[str, str | None]  # each path's upstream checksum


class IngestSpec(TypedDict):
    dataset: str
    options: Options
    checksums: NotRequired[dict[str, str]]  # of the user's own files


class Resplit(TypedDict):
    kind: str
    options: Options


class SplitSpec(TypedDict):
    dataset: str
    kind: str
    options: Options
    number: int
    resplit: NotRequired[Resplit]


class NoiseFieldSpec(TypedDict):
    kind: str
    options: Options
    seed_parts: SeedParts


class TorchSpec(TypedDict):
    seed_parts: SeedParts
    device: str
    threads: int


class TrainSpec(TorchSpec):
    backbone: str
    recipe: str
    options: Options
    exposure_severity: float | None  # for a recipe that sees the corruption


class BackboneSearchSpec(TypedDict):
    space: dict[str, Any]  # a list of values, or `low`, `high` and `log`
    trials: int
    objective: str


class SearchJobSpec(TrainSpec):
    search: BackboneSearchSpec


class BenchSpec(TorchSpec):
    severities: list[float]
    draws: int


class PredictionsFile(TypedDict):
    checksum: str
    kind: str | None
    dataset_options: Options


class PredictSpec(BenchSpec):
    content: Literal["prediction", "embeddings"]
    file: PredictionsFile | None  # in place of a checkpoint


class SearchSpec(TypedDict):
    trials: int
    sampler: Any  # importing its type would tie every stage to the samplers


class EvaluateSpec(BenchSpec):
    """What steers a search is None unless this job has one that it steers."""

    task: str
    options: Options
    chain: ChainSpec
    shared_steps: int  # so many leading steps come fitted from the input `prefix`
    objective: str | None
    search: SearchSpec | None


class AnalyseSpec(BenchSpec):
    analysis: str
    options: Options
    methods: list[str]  # by label


class ManifestSpec(TypedDict):
    experiment: dict[str, Any]
    device: str


class RenderSpec(TypedDict):
    experiment: str


class ReportSpec(TypedDict):
    experiments: list[str]
