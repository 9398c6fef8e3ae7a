"""All curves of a formula are cut at the same events. The truth is emg = 2 Fz, which every linear step keeps."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.errors import InputError

TIME = np.arange(500) / 100
N_WALKS = 8
FORMULA = "emg ~ same(Fz)"
STEPS = [
    {"cut": "Fz > 5", "lowpass": 3},
    {"cut": "Fz > 1", "divide_by": "mass"},
    {"cut": "Fz > 100", "derivative": 1, "whole_cycles": True},
    {"cut": "emg > 2", "lowpass": 3, "divide_by": "mass"},
    {"cut": "switch > 0.5", "lowpass": 3, "divide_by": "mass"},
    {"cut": "Fz > 1 and emg < 9 and switch > 0.5", "lowpass": 3, "divide_by": "mass"},
]


@pytest.fixture
def walks():
    """Each has five whole steps, one a second."""
    rng = np.random.default_rng(0)
    tables = []
    for number in range(N_WALKS):
        wave = np.sin(2 * np.pi * (TIME - rng.uniform(0.2, 0.3)))
        force = rng.uniform(140, 210) * wave.clip(0) * (1 + 0.2 * np.sin(2 * TIME + number))
        channels = {"Fz": force, "emg": 2 * force + rng.normal(0, 1e-4, len(TIME)), "switch": wave}
        tables.append(pd.DataFrame({"subject": f"s{number}", "mass": 60.0 + 3 * number, "time": TIME, **channels}))
    return pd.concat(tables, ignore_index=True)


def fit_of(data, **steps):
    return funcreg.fit_function_on_function(data, FORMULA, points=9, **steps)


@pytest.mark.parametrize("steps", STEPS, ids=lambda steps: steps["cut"])
def test_the_slope_is_true_and_new_recordings_are_cut_alike(walks, steps):
    fit = fit_of(walks, **steps)
    np.testing.assert_allclose(fit.curve("Fz")["mean"], 2, atol=0.01)
    new = walks if "emg" in steps["cut"] else walks.drop(columns="emg")
    np.testing.assert_allclose(fit.predict(new)["mean"], fit.fitted()["observed"], atol=0.05)
    assert sum(" gives " in note for note in fit.summary["notes"]) == 1


def test_a_saved_fit_cuts_by_the_prepared_response(walks, tmp_path):
    fit_of(walks, cut="emg > 2", lowpass=3, divide_by="mass").save(tmp_path, no_plots=True)
    fit = funcreg.load(tmp_path)
    observed = fit.fitted()["observed"]
    assert observed[fit.fitted()["t"] == 0].between(2, 2.5).all()
    np.testing.assert_allclose(fit.predict(walks, value="Fz")["mean"], observed, atol=1e-3)
    with pytest.raises(InputError, match="to cut the new recordings by"):
        fit.predict(walks.drop(columns="emg"))


@pytest.mark.parametrize("channel", ["Fz", "emg"])
def test_a_cycle_that_one_function_lacks_does_not_shift_the_later_ones(walks, channel):
    walks.loc[(walks["subject"] == "s0") & walks["time"].between(1, 2), channel] = np.nan
    fit = fit_of(walks, cut="switch > 0.5")
    assert fit.summary["n_curves"] == 5 * N_WALKS - 1
    np.testing.assert_allclose(fit.fitted()["residual"], 0, atol=0.01)


def test_functions_of_different_rates_share_their_events(walks):
    def wide(name, stride):
        return walks.pivot(index="subject", columns="time", values=name).iloc[:, ::stride].add_prefix(f"{name}_")

    fit = fit_of(pd.concat([wide("Fz", 2), wide("emg", 1)], axis=1).reset_index(), cut="emg > 150")
    assert fit.summary["n_curves"] == 5 * N_WALKS
    np.testing.assert_allclose(fit.curve("Fz")["mean"], 2, atol=0.02)


def test_held_out_cycles_are_predicted_exactly(walks):
    result = funcreg.cross_validate(walks, FORMULA, cut="Fz > 1", lowpass=3, divide_by="mass", points=9, folds=2)
    assert result.summary["rmse"] < 1e-3


def test_aligned_curves_take_no_cut(walks):
    aligned = funcreg.align(walks, value=["Fz", "emg"], cut="Fz > 5", points=21)
    with pytest.raises(InputError, match="cannot be added now"):
        fit_of(aligned, cut="Fz > 70")
