"""Adds a small saved fit of each kind in the current format: uv run python -m tests.saved_fits"""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import funcreg
from benchmarks.workloads import smooth_curves
from funcreg.results.result import FORMAT
from tests.helpers import ROOT, long_table

SAVED = ROOT / "tests" / "saved"


def examples():
    """For each kind of fit: the function, the data, its options, and a table to predict."""
    rng, t = np.random.default_rng(1), np.linspace(0, 1, 12)
    values, age = 3 + smooth_curves(rng, 36, 12, 0.2) + 0.1 * rng.standard_normal((36, 12)), rng.uniform(20, 60, 36)
    table = pd.DataFrame(values, columns=t.round(3)).assign(
        age=age, visit=["pre", "post"] * 18, subject=np.arange(36) // 4
    )
    drive = values[:, :4].mean(1) - 3
    table = table.assign(
        y=drive + 0.1 * rng.standard_normal(36), hit=np.where(rng.logistic(size=36) < drive, "yes", "no")
    )
    table = table.assign(count=rng.poisson(np.exp(drive) * age / 10))
    table.iloc[0, 3] = np.nan
    turns = [
        (t * (1 + i / 9), Rotation.from_rotvec(np.outer(t, [1, 2, 0]) + rng.normal(0, 0.05, (12, 3))).as_quat())
        for i in range(6)
    ]
    visits = pd.DataFrame(
        {
            "id": np.arange(60) // 3,
            "t": rng.integers(7, size=60) + np.tile([0, 7, 14], 20),
            "y": rng.standard_normal(60),
        }
    )
    points = pd.DataFrame({"t": rng.uniform(size=15), "y": rng.standard_normal(15)})
    mean, compare, regress = funcreg.fit_mean, funcreg.fit_function_on_scalar, funcreg.fit_scalar_on_function
    anyone, new = pd.DataFrame({"name": ["anyone"]}), table.head(2)
    return {
        "mean": (mean, table, {"period": 1.1}, anyone),
        "kernel": (mean, table, {"residual": "kernel", "knots": 1, "subject": "none"}, anyone),
        "sparse": (mean, visits, {"knots": 1}, anyone),
        "rotation": (mean, long_table(turns, list("xyzw")), {"rotation": "quaternion", "normalise": "time"}, anyone),
        "comparison": (
            compare,
            table,
            {"formula": "visit + center(age)", "equivalent_within": 2},
            new[["visit", "age"]],
        ),
        "gaussian": (regress, table, {"formula": "y ~ A(savgol(msc(x), 5)) + visit"}, new),
        "bernoulli": (regress, table, {"formula": "hit ~ A(x)", "subject": "none"}, new),
        "poisson": (
            regress,
            table,
            {"formula": "count ~ A(x) + offset(log(age))", "family": "poisson", "subject": "none"},
            new,
        ),
        "points": (regress, points, {}, points.head(2)),
    }


def main():
    for kind, (function, data, options, new) in examples().items():
        folder = SAVED / f"format-{FORMAT}" / kind
        if not folder.exists():
            function(data, out=folder, no_plots=True, **options)
            new.to_csv(folder / "new.csv", index=False)
            funcreg.predict(folder, folder / "new.csv").to_csv(folder / "predicted.csv", index=False)
            (folder / ".funcreg-files.json").unlink()


if __name__ == "__main__":
    main()
