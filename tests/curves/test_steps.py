"""What a step learns is saved with the fit, and prepares other curves as it prepared the training ones."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import funcreg
from funcreg.curves.preparation import OPTION_STEPS
from funcreg.curves.steps.step import Context, replay
from funcreg.curves.trajectories import as_recorded
from funcreg.journal import Journal
from tests.helpers import T, curves, long_table, noise, quick_mean, read_with


def studies():
    """Each with its options, and the steps that it needs."""
    rng = np.random.default_rng(1)
    turns = [Rotation.from_rotvec(np.outer(T, [3, 0, 4]) + 0.05 * noise(rng, 3).T).as_quat() for _ in range(8)]
    wrapped = (150 + 300 * T + 5 * noise(rng, 8) + 180) % 360 - 180
    wrapped[:, 7] = np.nan
    visits = [(t, (360 * t + rng.normal(0, 5, 4) + 180)[:, None] % 360 - 180) for t in np.sort(rng.random((40, 4)))]
    days = [(t, np.sin(t * np.pi / 12)[:, None] + rng.normal(0, 0.1, (24, 1))) for t in np.arange(24) + np.c_[0:24:3]]
    rates = [(t, np.sin(t)[:, None] + rng.normal(0, 0.1)) for t in (np.linspace(0, 1, n) for n in [21, 50] * 4)]
    return [
        (long_table(rates, ["x"]), {}, ["common rate", "common axis"]),
        (
            long_table([(T * (1 + i / 9), turn) for i, turn in enumerate(turns)], list("xyzw")),
            {"rotation": "quaternion", "normalise": "time"},
            ["quaternions", "normalise", "rotation vectors"],
        ),
        (curves(wrapped), {"angle": "degrees"}, ["unwrap", "common axis", "observed times", "branch"]),
        (long_table(visits, ["x"]), {"angle": "degrees"}, ["unwrap", "sparse", "branch"]),
        (long_table(days, ["x"]), {"period": 24}, ["fold", "common axis", "cycle"]),
        (
            funcreg.Curves(noise(rng, 8), covariates={"mass": rng.uniform(50, 90, 8)}),
            {
                "frame_rate": 100,
                "lowpass": 9,
                "derivative": 1,
                "divide_by": "mass",
                "baseline": (0, 0.05),
                "between": [(0, 0.1), (0.2, 0.3)],
            },
            ["frame rate", "lowpass", "divide", "derivative", "common axis", "baseline", "between", "labels"],
        ),
        (curves(np.sin(np.pi * T) + 0.05 * noise(rng, 8)), {"cut": "x > 0.5"}, ["cut", "normalise"]),
        (curves(np.sin(np.pi * T ** rng.uniform(0.8, 1.2, (8, 1)))), {"align": "warp"}, ["common axis", "align"]),
    ]


def test_every_step_has_a_study():
    needs_files = {"from start"}  # in test_lab_trials.py
    assert {name for _, _, names in studies() for name in names} | needs_files == {step.name for step in OPTION_STEPS}


@pytest.mark.parametrize(("data", "options", "names"), studies())
def test_saved_steps_prepare_a_few_curves_as_they_prepared_all(data, options, names, tmp_path):
    fit = quick_mean(data, out=tmp_path, no_plots=True, **options)
    steps = funcreg.load(tmp_path).steps
    assert [step.name for step in steps] == names
    few = read_with(data).take(np.array([2, 5]))
    prepared = replay(steps, as_recorded(few), Context(few, Journal(quiet=True)))
    np.testing.assert_allclose(prepared.values, fit.trajectories.values[[2, 5]], atol=1e-9)
    np.testing.assert_allclose(prepared.on_unit_axis(prepared.t), fit.trajectories.on_unit_axis(fit.trajectories.t))
