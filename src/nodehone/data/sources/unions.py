"""``twitch`` by ``region`` and ``webkb`` by ``university``: several graphs as one."""

from collections.abc import Sequence
from pathlib import Path

from nodehone.core.dataset import Dataset
from nodehone.data.domains import union
from nodehone.data.source import Size, Source, add_source
from nodehone.data.sources.geom_gcn import geom_gcn_files, load_geom_gcn
from nodehone.data.sources.twitch import REGIONS, load_twitch, twitch_files

_UNIVERSITIES: Sequence[str] = ("wisconsin", "cornell", "texas")


def load_all_twitch(downloads: Path) -> Dataset:
    return union({region: load_twitch(region, downloads) for region in REGIONS}, "region")


def load_webkb(downloads: Path) -> Dataset:
    return union({name: load_geom_gcn(name, downloads) for name in _UNIVERSITIES}, "university")


_TWITCH_FILES = tuple(file for region in REGIONS for file in twitch_files(region))
_WEBKB_FILES = tuple(file for name in _UNIVERSITIES for file in geom_gcn_files(name))
add_source(Source("twitch", load_all_twitch, Size(34_118, 429_113, 3_170, 2), _TWITCH_FILES))
add_source(Source("webkb", load_webkb, Size(617, 1_006, 1_703, 5), _WEBKB_FILES))
