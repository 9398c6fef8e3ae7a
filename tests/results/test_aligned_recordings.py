"""Aligning beside the other steps, readers and analyses."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from tests.curves.test_alignment import T, warped
from tests.helpers import quick_comparison, quick_mean, warned
from tests.results.test_timing import study

RATE = 100
N_RECORDINGS = 8
N_STEPS = 4
LABELS = {"axis_label": "stance (%)", "value_label": "force (%)"}


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """A folder of walks, each of a few steps. Those of group b come later."""
    folder = tmp_path_factory.mktemp("trials")
    rng = np.random.default_rng(3)
    for number in range(N_RECORDINGS):
        steps = 100 + 500 * warped(rng.normal(4 * (number % 2) + rng.normal(), 1, N_STEPS))
        force = np.pad(steps, [(0, 0), (15, 15)]).ravel()
        columns = {"time (s)": np.arange(len(force)) / RATE, "Fz (N)": force + rng.normal(0, 1, len(force))}
        pd.DataFrame(columns).assign(group="ab"[number % 2]).to_csv(folder / f"walk{number}.csv", index=False)
    return folder


@pytest.mark.parametrize(
    "options",
    [
        {"cut": "Fz > 50", "lowpass": 20},
        {"cut": "Fz > 50", "between": [(0.1, 0.4), (0.6, 0.9)], "where": "file != 'walk0'", **LABELS},
    ],
)
def test_trials_give_one_fit_by_either_way(trials, options, tmp_path):
    alignment = funcreg.align(trials, out=tmp_path, no_plots=True, **options)
    direct = quick_comparison(trials, "group", align="warp", **options)
    assert len(alignment.values) == N_STEPS * direct.summary["n_units"]
    for repeated in ({}, options):
        from_folder = quick_comparison(tmp_path, "group", **repeated)
        assert from_folder.summary["groupings"] == direct.summary["groupings"]
        pd.testing.assert_frame_equal(from_folder.curves(), direct.curves())

    again = funcreg.align(trials / "walk3.csv", like=tmp_path)
    is_same = alignment.covariates["file"] == "walk3"
    assert again.timing == pytest.approx(alignment.timing[is_same])
    assert again.values == pytest.approx(alignment.values[is_same])
    assert again.covariates["cycle"].tolist() == [1, 2, 3, 4]


def test_rows_are_chosen_before_aligning():
    recorded = study(delay=5)
    chosen = funcreg.align(recorded, where="group == 'b'")
    assert chosen.timing == pytest.approx(funcreg.align(funcreg.Curves(recorded.values[15:], T)).timing)


def test_windows_and_labels_may_follow():
    options = {"between": (20, 80), **LABELS}
    direct = quick_comparison(study(delay=5), "group", align="warp", **options)
    later = quick_comparison(funcreg.align(study(delay=5)), "group", **options)
    pd.testing.assert_frame_equal(later.curves(), direct.curves())
    for fit in (direct, later):
        assert fit.trajectories.channel_labels == ["force (%)", "timing (%)"]
        new = funcreg.Curves(warped([0, -12]), T, {"group": ["a", "a"]})
        assert funcreg.compare(fit, new).table["outside"].tolist() == [False, True]
    with pytest.raises(funcreg.InputError, match="--between 0 50 was not given"):
        quick_mean(funcreg.align(study(), between=(20, 80)), between=(0, 50))


def test_new_curves_are_checked_and_replace_nothing(tmp_path):
    funcreg.align(study(), out=tmp_path, no_plots=True)
    with pytest.raises(funcreg.InputError, match="earlier alignment's axis"):
        funcreg.align(funcreg.Curves(warped([0, 1]), T / 100), like=tmp_path)
    with pytest.raises(funcreg.InputError, match="would replace the input"):
        funcreg.align(study(delay=5), like=tmp_path, out=tmp_path)


@pytest.fixture(params=["option", "result", "folder"])
def data_and_options(request, tmp_path):
    if request.param == "option":
        return study(), {"align": "warp", **LABELS}
    alignment = funcreg.align(study(), out=tmp_path, no_plots=True, **LABELS)
    return (alignment if request.param == "result" else tmp_path), {}


def test_components_weigh_timing_apart(data_and_options):
    data, options = data_and_options
    result = funcreg.components(data, **options)
    alignment = funcreg.align(study())
    sds = [np.sqrt(own.var(0, ddof=1).mean()) for own in (alignment.values, alignment.timing)]
    assert list(result.summary["channel_scales"].values()) == pytest.approx(sds, rel=0.1)
    assert "later at" in " ".join(repr(result).split())


def test_power_for_a_delay_of_one_sd(data_and_options):
    """A t-test needs 17 a group, and a band over two channels some more."""
    data, options = data_and_options
    sd = funcreg.align(study()).timing.std(0).max()
    assert 17 <= funcreg.power(data, effect=sd, effect_channel="timing", **options)["n_needed"] <= 35


def on_and_off():
    rng = np.random.default_rng(4)
    middle = np.repeat([45, 55], 15) + rng.normal(0, 3, 30)
    length = rng.normal(30, 3, 30)
    onset = middle - length / 2
    offset = middle + length / 2
    is_on = (onset[:, None] < T) & (offset[:, None] > T)
    return funcreg.Curves(is_on.astype(float), T, {"group": np.repeat(["a", "b"], 15)})


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_aligned_curves_are_no_events(family):
    with pytest.raises(funcreg.InputError, match="cannot go with --align"):
        quick_mean(on_and_off(), align="shift", family=family)
    with pytest.raises(funcreg.InputError, match="timing is no event"):
        quick_mean(funcreg.align(on_and_off()), family=family)


def test_a_later_switch_is_a_delay():
    fit = quick_comparison(on_and_off(), "group", align="shift")
    assert warned(fit, "only 0 and 1")
    (region,) = fit.regions().itertuples()
    assert region.channel == "timing"
    assert region.peak_lower < 10 < region.peak_upper
    assert 0 <= fit.trajectories.values[:, 0].min() < fit.trajectories.values[:, 0].max() <= 1
