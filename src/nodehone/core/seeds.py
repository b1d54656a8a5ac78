"""Seeds derived from names, so that no result depends on the order of jobs."""

import hashlib
import json

import numpy as np


def derive_seed(*parts: str | int | float) -> int:
    """A 32-bit seed that depends on ``parts`` alone: a purpose, then the cell it serves."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4], "little")


def derive_rng(*parts: str | int | float) -> np.random.Generator:
    """A fresh generator seeded by :func:`derive_seed`."""
    return np.random.default_rng(derive_seed(*parts))


def edge_hash(first: str, second: str) -> int:
    """One byte for the edge between two ids: enough to recognise it, too little to recover it."""
    return derive_seed("edge", first, second) % 256
