"""Saves a small fit of each kind in the current format: uv run python -m tests.saved_fits

Those of an unreleased format are made afresh. Those of a released one never change, and only new kinds are added.
"""

import shutil

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import funcreg
from benchmarks.workloads import smooth_curves
from funcreg.results.result import FORMAT
from tests.helpers import DATA, ROOT, long_table

SAVED = ROOT / "tests" / "saved"
RELEASED_FORMAT = 1
SAMPLED = ("mean", "ordinal")  # these hold the statistics of NUTS; the others take the quick method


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


def curve_examples():
    """As `examples`, for the kinds with curves as the response that came after format 1."""
    rng, t = np.random.default_rng(2), np.arange(12)
    group = np.repeat(["a", "b"], 12)
    peaks = 5 + (group == "b") + 0.3 * rng.standard_normal(24)
    humps = np.exp(-(((t - peaks[:, None]) / 2.5) ** 2))
    delayed = pd.DataFrame(humps + 0.01 * rng.standard_normal((24, 12))).assign(group=group)
    counts = pd.DataFrame(rng.poisson(0.5 + 3 * humps)).assign(group=group)
    events = pd.DataFrame((rng.uniform(size=(24, 12)) < 0.1 + 0.7 * humps).astype(int)).assign(group=group)

    subject, item = np.divmod(np.arange(36), 6)
    own, of_items, noise = (smooth_curves(rng, n_curves, 8, 0.3) for n_curves in (6, 6, 36))
    crossed = pd.DataFrame(own[subject] + of_items[item] + 0.3 * noise)
    crossed = crossed.assign(subject=subject, item=item, group=np.where(item < 3, "a", "b"))

    pre, hip, errors = (smooth_curves(rng, 24, 6, 0.3) for _ in range(3))
    post = 0.7 * pre + hip[:, :1] + 0.2 * errors + 0.05 * rng.standard_normal((24, 6))
    names = [f"{function}_{point}" for function in ("pre", "hip", "post") for point in range(6)]
    joints = pd.DataFrame(np.c_[pre, hip, post], columns=names).assign(group=group)

    walks = pd.concat(
        pd.read_csv(DATA / "walks" / f"s{number}-barefoot.csv").assign(subject=f"s{number}", mass=60 + number)
        for number in range(1, 6)
    )
    steps = {
        "where": "mass > 61",
        "value": "Fz",
        "lowpass": 10,
        "derivative": 1,
        "divide_by": "mass",
        "cut": "knee > 30",
        "points": 21,
        "baseline": (0, 0.1),
        "between": [(0, 0.3), (0.6, 1)],
        "axis_label": "share of the swing",
    }
    compare, both = funcreg.fit_function_on_scalar, pd.DataFrame({"group": ["a", "b"]})
    return {
        "aligned": (compare, delayed, {"formula": "group", "align": "warp"}, both),
        "alignment": (funcreg.align, delayed, {"align": "shift"}, delayed.head(2)),
        "components": (funcreg.components, crossed.drop(columns=["item", "group"]), {}, None),
        "count-curves": (compare, counts, {"formula": "group", "family": "poisson"}, both),
        "binary-curves": (compare, events, {"formula": "group", "scale": "link"}, both),
        "per-curve": (compare, delayed, {"formula": "group", "per_curve": ["peak", "peak_time", "area"]}, both),
        "crossed": (compare, crossed, {"formula": "group + (1 | item)"}, both),
        "recordings": (funcreg.fit_mean, walks, steps, pd.DataFrame({"name": ["anyone"]})),
        "surface": (
            funcreg.fit_function_on_function,
            joints,
            {"formula": "post ~ A(hip) + same(pre) + group"},
            joints.head(2),
        ),
    }


def scalar_examples():
    """As `examples`, for the kinds with a scalar response that came after format 1."""
    rng, n_rows = np.random.default_rng(3), 60
    x = rng.standard_normal((n_rows, 6))
    drive = x[:, :3].sum(1) / 2
    subject = np.arange(n_rows) // 10
    event, leaving = rng.weibull(1.5, n_rows) / np.exp(drive / 1.5), rng.uniform(0, 4, n_rows)
    responses = {
        "y": drive + 0.3 * rng.standard_normal(n_rows),
        "own": drive + rng.standard_normal(6)[subject] + 0.3 * rng.standard_normal(n_rows),
        "spikes": rng.poisson(np.exp(1 + drive) * rng.gamma(2, 0.5, n_rows)),
        "grade": np.array(["mild", "moderate", "severe"])[np.digitize(drive + rng.logistic(size=n_rows), [-1, 1])],
        "vowel": np.array(["a", "i", "u"])[(np.outer(drive, [1, 0, -1]) + rng.gumbel(size=(n_rows, 3))).argmax(1)],
        "months": np.minimum(event, leaving),
        "died": np.where(event < leaving, "yes", "no"),
    }
    table = pd.DataFrame(x).assign(**responses, person=subject, group=["a", "b"] * (n_rows // 2))

    def regression(formula, **options):
        options = {"formula": formula, "subject": "none"} | options
        return funcreg.fit_scalar_on_function, table, options, table.head(2)

    sound = rng.standard_normal(80)
    response = np.convolve(sound, [1, 0.7, 0.3, 0.1])[:80] + 0.3 * rng.standard_normal(80)
    recording = pd.DataFrame({"sound": sound, "y": response})
    pictures = rng.standard_normal((n_rows, 4, 4))
    images = funcreg.Images(pictures, {"y": pictures[:, 1:3, 1:3].sum((1, 2)) + rng.standard_normal(n_rows)})
    return {
        "negative-binomial": regression("spikes ~ A(x)", family="negative-binomial"),
        "ordinal": regression("grade ~ A(x)", family="ordinal"),
        "categorical": regression("vowel ~ A(x)"),
        "survival": regression("Surv(months, died) ~ A(x)"),
        "group-curves": regression("y ~ A(x) * group"),
        "grouped-scalars": regression("own ~ A(x)", subject="person"),
        "ridge": regression("y ~ A(x)", smoothness="ridge", between=(1, 5)),
        "matrix": regression("y ~ A(x)", measure="matrix"),
        "lags": (funcreg.fit_scalar_on_function, recording, {"formula": "y ~ lags(sound, 0, 4)"}, recording.head(7)),
        "images": (funcreg.fit_scalar_on_function, images, {"formula": "y ~ A(x)"}, pictures[:2]),
    }


def answer_for_new_data(result, folder):
    """What a result says of the new data in its folder: its predictions, or for an alignment the aligned curves."""
    (new,) = folder.glob("new.*")
    if isinstance(result, funcreg.Alignment):
        return funcreg.align(new, like=result).tables()["aligned"]
    return result.predict(new)


def save(folder, function, data, options, new):
    if function not in (funcreg.align, funcreg.components):
        options = options | {"method": "nuts" if folder.name in SAMPLED else "laplace"}
    function(data, out=folder, no_plots=True, **options)
    (folder / ".funcreg-files.json").unlink()
    if new is None:
        return
    if isinstance(new, np.ndarray):
        np.save(folder / "new.npy", new)
    else:
        new.to_csv(folder / "new.csv", index=False)
    answer_for_new_data(funcreg.load(folder), folder).to_csv(folder / "predicted.csv", index=False)


def main():
    home = SAVED / f"format-{FORMAT}"
    if FORMAT > RELEASED_FORMAT and home.exists():
        shutil.rmtree(home)
    kinds = examples() | curve_examples() | scalar_examples()
    if FORMAT > RELEASED_FORMAT:
        del kinds["points"]  # its draws take 3 MB, so it is added only once, at the release
    for kind, example in kinds.items():
        if not (home / kind).exists():
            save(home / kind, *example)


if __name__ == "__main__":
    main()
