"""Timing as a channel of a fit, and aligned curves as data."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from benchmarks.workloads import smooth_curves
from tests.curves.test_alignment import T, bump, warped
from tests.helpers import quick_comparison, quick_mean, quick_regression, warned

IS_B = np.repeat([0, 1], 15)


def study(delay=0, size=1, peak=0):
    rng = np.random.default_rng(2)
    values = warped(delay * IS_B + rng.normal(0, 1.5, 30)) * rng.normal(size**IS_B, 0.05)[:, None]
    values += peak * IS_B[:, None] * bump(T, 35, 6) + 0.02 * smooth_curves(rng, 30, 51, 0.05)
    return funcreg.Curves(values, T, {"group": np.where(IS_B, "b", "a"), "y": IS_B + rng.normal(0, 0.1, 30)})


@pytest.fixture(scope="module")
def fit():
    return quick_comparison(study(delay=5), "group", align="warp")


@pytest.fixture(scope="module")
def alignment():
    return funcreg.align(study(delay=5))


def test_a_delay_is_timing_alone(fit):
    (region,) = fit.regions().itertuples()
    assert region.channel == "timing"
    assert 0 < region.start < region.end < 100
    assert region.peak_lower < 5 < region.peak_upper
    words = " ".join(repr(fit).split())
    assert "later than a at" in words
    assert "nothing is higher or lower that the data show" in words


def test_a_size_is_amplitude_alone():
    fit = quick_comparison(study(size=1.3), "group", align="warp")
    assert set(fit.regions()["channel"]) == {"x"}
    assert "no effect on timing" in repr(fit)


@pytest.mark.parametrize(
    ("change", "is_named"), [({"delay": 5}, True), ({"size": 1.3}, False), ({"peak": 0.3}, False), ({}, False)]
)
def test_an_unaligned_fit_names_the_option(change, is_named):
    fit = quick_comparison(study(**change), "group")
    assert any("--align" in note for note in fit.summary["notes"]) == is_named
    assert ("--align" in repr(fit)) == is_named


def test_timing_is_no_path(fit):
    assert set(fit.plot()) - {"basis"} == {"comparison", "effect-1", "curves", "alignment", "warps", "residuals"}


@pytest.mark.parametrize(("feature", "tolerance"), [("peak_time", 0.3), ("area", 0.02), ("peak", 0.005)])
def test_features_are_those_of_the_recorded_curves(fit, feature, tolerance):
    recorded = quick_comparison(study(delay=5), "group").per_curve(feature)
    assert fit.per_curve(feature)["mean"].to_numpy() == pytest.approx(recorded["mean"].to_numpy(), abs=tolerance)


def test_timing_is_not_held_to_a_measured_value(fit):
    with pytest.raises(funcreg.InputError, match="not measured"):
        fit.per_curve("peak", channel="timing")
    with pytest.raises(funcreg.InputError, match="both the values and their timing"):
        quick_comparison(study(), "group", align="warp", equivalent_within=0.2)
    with pytest.raises(funcreg.InputError, match="Timing needs"):
        quick_mean(study(), align="warp", residual="kernel")


def test_a_saved_norm_aligns_new_curves(tmp_path):
    quick_mean(study(), align="warp", out=tmp_path, no_plots=True)
    comparison = funcreg.compare(tmp_path, funcreg.Curves(warped([0, 12]), T))
    assert comparison.table["outside"].tolist() == [False, True]
    (region,) = comparison.regions().itertuples()
    assert (region.channel, region.peak) == ("timing", pytest.approx(12, abs=1))


def test_the_saved_result_is_the_same_data(fit, alignment, tmp_path):
    alignment.save(tmp_path, no_plots=True)
    assert funcreg.load(tmp_path).summary == alignment.summary
    pd.testing.assert_frame_equal(quick_comparison(tmp_path, "group").curves(), fit.curves())
    with pytest.raises(funcreg.InputError, match="no fit"):
        funcreg.predict(tmp_path, study())


def test_rows_and_channels_can_be_left_out(tmp_path):
    recorded = study(delay=5)
    groups = [None, *recorded.covariates["group"][1:]]
    alignment = funcreg.align(funcreg.Curves(recorded.values, T, {"group": groups}))
    fit = quick_comparison(alignment, "group", value="x", out=tmp_path, no_plots=True)
    assert np.array_equal(fit.trajectories.values[:, 0], alignment.values[1:])
    late = funcreg.Curves(warped([12]), T, {"group": ["a"]})
    assert not funcreg.compare(tmp_path, late).table["outside"].any()


def test_preparation_cannot_follow(alignment):
    with pytest.raises(funcreg.InputError, match="--period 100 was not given"):
        quick_mean(alignment, period=100)


def test_new_predictors_are_aligned_alike(alignment):
    few = funcreg.align(funcreg.Curves(study(delay=5).values[-2:], T), like=alignment)
    assert few.timing == pytest.approx(alignment.timing[-2:])
    regression = quick_regression(alignment, "y ~ A(timing)")
    assert warned(regression, "--like")
    assert regression.predict(few)["mean"].to_numpy() == pytest.approx(regression.fitted()["fitted"][-2:], abs=0.02)


def test_the_folder_has_a_table_and_a_report(tmp_path):
    recorded = study(delay=5)
    pd.DataFrame(recorded.values, columns=T).assign(group="<b>").to_csv(tmp_path / "walks.csv", index=False)
    funcreg.align(tmp_path / "walks.csv", out=tmp_path / "out")
    assert list(pd.read_csv(tmp_path / "out" / "aligned.csv")) == ["group", "curve", "t", "x", "timing"]
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("<figure>") == 2
    assert str(tmp_path) not in page
