"""SCAR's class level: the Planetoid recipe with less weight decay in the last layer."""

from typing import TYPE_CHECKING, Annotated

from annotated_types import MinLen

from nodehone.core.errors import InputError
from nodehone.core.types import NonNegative, Positive
from nodehone.models.declaration import recipe
from nodehone.models.recipes.plain import PLANETOID
from nodehone.models.retraining import best_training

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training

# Of the other layers' decay. With their usual 5e-4 these give 5e-4, 3e-4, 1e-4, 2e-5 and 2e-6.
_SHARES = (1, 0.6, 0.2, 0.04, 0.004)


@recipe("scar", batches=True, **PLANETOID)
def train(
    training: "Training",
    *,
    last_weight_decays: Annotated[list[NonNegative], MinLen(1)] | None = None,
    last_learning_rate: Positive | None = None,
) -> "Trained":
    """Trains from one start with each of ``last_weight_decays``; least validation loss wins.

    The run's details list every training, and its ``epochs`` and seconds count them all.
    """
    from nodehone.models.training import train_classifier

    if not list(training.build().last_layer_parameters()):
        raise InputError(
            f"The recipe scar needs to know the last layer of {training.backbone.name}; give that "
            "module the attribute `last_layer`, or choose the recipe planetoid."
        )
    rate, usual = (
        last_learning_rate or training.schedule.learning_rate,
        training.schedule.weight_decay,
    )
    decays = last_weight_decays or [float(f"{share * usual:.3g}") for share in _SHARES]
    return best_training(
        "last_weight_decay",
        decays,
        lambda decay: train_classifier(training, last_layer={"weight_decay": decay, "lr": rate}),
    )
