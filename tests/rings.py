"""Accounts, some of which are rings of fraud that share a device."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

RING = 12


@dataclass(frozen=True)
class Rings:
    """``given`` are the arguments of ``compare``. Ring k has the device ``ring<k>``."""

    given: dict
    members: np.ndarray
    known: set


def planted(count, seed=0):
    """5% of the accounts are in rings, and 3% are lone frauds. The follows say nothing."""
    rng, ids = np.random.default_rng(seed), np.array([f"a{n}" for n in range(count)], object)
    members = rng.permutation(count)[: count // 20 // RING * RING].reshape(-1, RING)
    fraud, known = rng.random(count) < 0.03, rng.random(count) < 0.4
    devices = np.array([f"d{n}" for n in rng.integers(count // 3, size=count)], object)
    for number, ring in enumerate(members):
        devices[ring], fraud[ring] = f"ring{number}", True
    risk = expit(rng.standard_normal(count) + fraud - 3)
    features = pd.DataFrame(
        rng.standard_normal((count, 3)) + 0.4 * fraud[:, None], columns=[*"xyz"]
    )
    given = {
        "predictions": pd.DataFrame({"account": ids, "ok": 1 - risk, "fraud": risk}),
        "edges": pd.DataFrame(
            ids[rng.integers(count, size=(4 * count, 2))], columns=["source", "target"]
        ),
        "links": pd.DataFrame({"account": ids, "device": devices}),
        "labels": pd.DataFrame({"account": ids, "label": np.where(fraud, "fraud", "ok")})[known],
        "features": features.assign(account=ids),
        "train": "none",
    }
    return Rings(given, ids[members], set(ids[known]))
