"""What a column's heading suggests that it holds."""

import re

from nodehone.data.readers.table import is_id_name, key_of

_NOUN = "(label|class|y|target|category|value)s?(_(id|idx|index|name))?"
_LABEL = re.compile(
    rf"(?!value)(node_)?{_NOUN}|(true|gold|actual)(_?{_NOUN})?|{_NOUN}_true|(ground_)?truth"
)
_PREDICTED = re.compile(
    rf"(pred|predicted|prediction)(_?{_NOUN})?|{_NOUN}_?(pred|predicted|hat)|argmax"
)
_SPLIT = re.compile("split|role|part|subset")
_MASK = re.compile(r"(is_?|in_)?(train|val|test)(ing|id|idation)?(_?(mask|set|node))?")


def is_label_name(name: str) -> bool:
    return _LABEL.fullmatch(key_of(name)) is not None


def is_prediction_name(name: str) -> bool:
    return _PREDICTED.fullmatch(key_of(name)) is not None


def is_node_name(name: str) -> bool:
    return is_id_name(name) and not is_label_name(name) and not is_prediction_name(name)


def is_split_name(name: str) -> bool:
    return _SPLIT.fullmatch(key_of(name)) is not None


def part_masked_by(name: str) -> str | None:
    """``train`` for ``train_mask`` or ``is_training``; likewise ``val`` and ``test``."""
    found = _MASK.fullmatch(key_of(name))
    return found[2] if found else None
