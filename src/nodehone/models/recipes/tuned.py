"""The recipe of Luo, Shi and Wu (2024), "Classic GNNs are Strong Baselines"."""

from typing import TYPE_CHECKING

from nodehone.core.types import Options
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training

_COLUMNS = ("layers", "hidden", "learning_rate", "dropout", "weight_decay", "epochs")
# For each graph, the settings of the authors' best model, and the options that it switches on.
_PUBLISHED: dict[str, tuple[tuple[float, ...], tuple[str, ...]]] = {
    "cora": ((3, 512, 0.001, 0.7, 5e-4, 500), ()),
    "citeseer": ((2, 512, 0.001, 0.5, 0.01, 500), ()),
    "pubmed": ((2, 256, 0.005, 0.7, 5e-4, 500), ()),
    "computers": ((2, 64, 0.001, 0.5, 5e-5, 1_000), ("normalize", "layer_norm")),
    "photo": ((6, 64, 0.001, 0.2, 5e-5, 1_000), ("normalize", "layer_norm", "residual")),
    "coauthor_cs": ((2, 512, 0.001, 0.5, 5e-4, 1_500), ("normalize", "layer_norm", "residual")),
    "coauthor_physics": ((2, 64, 0.001, 0.3, 5e-4, 1_500), ("normalize", "layer_norm", "residual")),
    "squirrel_filtered": ((4, 256, 0.01, 0.7, 5e-4, 500), ("batch_norm", "residual")),
    "chameleon_filtered": ((5, 512, 0.005, 0.2, 0.001, 200), ()),
    "minesweeper": ((12, 64, 0.01, 0.2, 0.0, 2_000), ("batch_norm", "residual")),
}
_ELSEWHERE = ((3, 128, 0.005, 0.5, 5e-4, 500), ("layer_norm", "residual"))  # ours, to search from
# Their graphs get self-loops, and their GAT is plainer than its own authors'.
_ARCHITECTURE = {
    "linear_head": True,
    "self_loops": True,
    "heads": 1,
    "attention_dropout": 0.0,
    "activation": "relu",
}


def _settings(backbone: str, dataset: str) -> Options:
    values, switches = _PUBLISHED.get(dataset.removesuffix("_fixed"), _ELSEWHERE)
    return _ARCHITECTURE | dict(zip(_COLUMNS, values, strict=True)) | dict.fromkeys(switches, True)


@recipe("tuned", schedule={"patience": None, "normalize": False}, settings=_settings, batches=True)
def tuned(training: "Training") -> "Trained":
    """Runs all epochs, and keeps that of the best validation accuracy; ROC AUC for two classes."""
    from nodehone.models.training import train_classifier

    return train_classifier(training, selection="roc_auc" if training.classes == 2 else "accuracy")
