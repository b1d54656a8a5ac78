"""Made-up accounts for the tutorial. Some of them are rings of fraud that share a device.

python examples/accounts.py                    # writes model.csv, devices.csv and labels.csv
python examples/accounts.py LIST.csv OUT.csv   # plays the reviewer of the accounts in LIST.csv
"""

import sys
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

RING = 12


class Accounts(NamedTuple):
    """``given`` are arguments of ``compare``. Row k of ``members`` shares the device ring<k>."""

    given: dict[str, Any]
    members: np.ndarray
    truth: pd.Series


def planted(count: int, seed: int = 0) -> Accounts:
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
    truth = pd.Series(np.where(fraud, "fraud", "ok"), pd.Index(ids, name="account"), name="label")
    given = {
        "predictions": pd.DataFrame({"account": ids, "ok": 1 - risk, "fraud": risk}),
        "edges": pd.DataFrame(
            ids[rng.integers(count, size=(4 * count, 2))], columns=["source", "target"]
        ),
        "links": pd.DataFrame({"account": ids, "device": devices}),
        "labels": truth[known].reset_index(),
        "features": features.assign(account=ids),
        "train": "none",
    }
    return Accounts(given, ids[members], truth)


if __name__ == "__main__":
    accounts = planted(6_000)
    if sys.argv[1:]:
        listed, out = sys.argv[1:]
        accounts.truth[pd.read_csv(listed).node.rename("account")].to_csv(out)
    else:
        for name, key in {"model": "predictions", "devices": "links", "labels": "labels"}.items():
            accounts.given[key].to_csv(f"{name}.csv", index=False)
