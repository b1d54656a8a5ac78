"""A config file, read as its author meant it. Plain YAML drops repeated keys, and 010 is 8."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

import yaml

from nodehone.core.credentials import redacted
from nodehone.core.errors import ConfigError
from nodehone.core.files import digest, write_text
from nodehone.core.text import decoded

MIRROR_VARIABLE = "NODEHONE_DATA_MIRROR"
MAX_BYTES = 2**20
MAX_VALUES = 10**6  # with every alias written out
_TEXT_KEY = re.compile(r"name|label|(\w+_)?(file|dir)")
_TAG = "tag:yaml.org,2002:"


def read_config(path: Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file."""
    try:
        text = _text_of(path)
        # YAML's errors quote the faulty line of a string, but not that of a stream.
        loader = yaml.SafeLoader(text if redacted(text) == text else StringIO(text))
        loader.name = path.name
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise ConfigError(f"{path} holds no mapping; it needs at least `experiments:`.")
        if _checked_size(root, path) > MAX_VALUES:
            raise ConfigError(f"{path} holds over {MAX_VALUES:,} values, which is the limit.")
        return dict(loader.construct_document(root))
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply; look for unclosed brackets.") from None
    except ConfigError:
        raise
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise ConfigError(f"{path} cannot be read: {error}") from error


def _text_of(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{path} is larger than 1 MiB, which is the limit for a config.")
    if "\0" in (text := decoded(data)[0]):
        raise ConfigError(f"{path} is not text; save it as UTF-8.")
    return text.expandtabs() if path.suffix == ".json" else text


def _checked_size(root: yaml.Node, path: Path) -> int:
    """The number of values. On the way, names are marked as text and repeated keys refused."""

    @cache
    def size(node: yaml.Node) -> int:
        if isinstance(node, yaml.SequenceNode):
            return 1 + sum(map(size, node.value))
        if isinstance(node, yaml.ScalarNode):
            node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16")  # as in JSON
            if node.tag == f"{_TAG}int":
                node.value = re.sub(r"^0+(?=\d)", "", node.value)
            return 1
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines and name != "<<":
                raise ConfigError(
                    f"{path}, line {line} repeats the key `{name}` of line {lines[name]}; keep one."
                )
            lines[name] = line
            plain = isinstance(value, yaml.ScalarNode) and value.tag != f"{_TAG}null"
            if plain and _TEXT_KEY.fullmatch(name):
                value.tag = f"{_TAG}str"
        return 1 + sum(size(value) for _, value in node.value)

    return size(root)


def for_snakemake(path: Path) -> Path:
    """The checked file, or a copy of it in UTF-8, which is all that Snakemake reads."""
    config = read_config(path)
    if _text_of(path).encode() == path.read_bytes():
        return path
    if isinstance(mirror := config.get("data_mirror"), str) and redacted(mirror) != mirror:
        os.environ[MIRROR_VARIABLE], config["data_mirror"] = mirror, None  # not for the disk
    text = yaml.safe_dump(config, sort_keys=False)
    copy = Path(".snakemake", "configs", digest(text), path.name)
    write_text(copy, text)
    return copy


def as_written(config: Mapping[str, Any], files: Iterable[str | Path]) -> dict[str, Any]:
    """Snakemake's ``config``, with what it took from ``files`` read by :func:`read_config`."""
    from snakemake.common.configfile import load_configfile

    meant = dict(config)
    for path in map(Path, files):
        if "__use_yte__" not in (ours := read_config(path)):  # a template is Snakemake's to read
            theirs = load_configfile(path)
            meant |= {key: ours[key] for key in ours if config.get(key, ...) == theirs.get(key)}
    return meant
