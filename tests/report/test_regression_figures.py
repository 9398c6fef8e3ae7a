import numpy as np
import pytest
from scipy import stats

import funcreg
from funcreg.models.estimate import Estimate
from funcreg.report.agreement_figures import binned_counts, binned_shares
from funcreg.report.outcome_figures import _kaplan_meier
from funcreg.report.surface_figures import SurfaceWords, surface_drawing
from funcreg.report.tellings import telling_of
from funcreg.results.surfaces import surface_table
from tests.helpers import T, curves, noise, quick_regression


def words(text):
    return " ".join(text.split())


def key_of(figure):
    return [words(text.get_text()) for text in figure.legends[0].get_texts()]


def test_the_coefficient_stands_over_the_curves_with_their_units(rng):
    values = noise(rng, 45) + 3
    y = values[:, 10] + 0.1 * rng.standard_normal(45)
    data = funcreg.Curves(values, T, {"score": y}, channels=["force"], units="N", axis_name="time", axis_unit="s")
    figure = quick_regression(data).plot()["beta"]
    coefficient, recorded = figure.axes
    assert words(coefficient.get_ylabel()) == "effect of force on score, per N and per s"
    assert (recorded.get_xlabel(), recorded.get_ylabel()) == ("time (s)", "force (N)")
    np.testing.assert_allclose(np.array(recorded.collections[0].get_segments())[..., 1], values)
    low, high = (line.get_ydata() for line in recorded.lines)
    np.testing.assert_allclose([low, high], values[y.argsort()].reshape(3, 15, -1).mean(1)[[0, 2]])
    assert {"estimate", "band excludes zero", "one curve"} <= set(key_of(figure))

    coefficient, recorded = quick_regression(data, "score ~ A(snv(force))").plot()["beta"].axes
    assert words(coefficient.get_ylabel()) == "effect of force on score, per s"
    assert recorded.get_ylabel() == "force, after snv"


def test_groups_with_long_names_keep_their_curves_and_stay_inside_the_figure(rng):
    values = noise(rng, 60) + 3
    group = np.resize([f"older adults with osteoarthritis of the {joint}" for joint in ("knee", "hip", "ankle")], 60)
    data = curves(values, y=values[:, 10] + 0.1 * rng.standard_normal(60), group=group)
    figures = quick_regression(data, "y ~ A(x) * group").plot()
    np.testing.assert_allclose(np.array(figures["beta"].axes[-1].collections[0].get_segments())[..., 1], values)
    for name in ("beta", "differences"):
        used = figures[name].get_tightbbox()
        assert (used.min >= 0).all() and (used.max <= figures[name].get_size_inches()).all()


def test_a_prior_is_drawn_at_the_scale_of_most_of_its_draws(rng):
    values = noise(rng, 20)
    fit = funcreg.fit_scalar_on_function(curves(values, y=values[:, 10]), prior_only=True)
    figures = fit.plot()
    assert "fitted" not in figures
    sizes = np.abs(fit.draws())
    assert 0.8 < (sizes < figures["beta"].axes[0].get_ylim()[1]).mean() < 0.97
    assert f"50% within ±{np.median(sizes):.3g}" in words(repr(fit))


def test_the_methods_of_a_saved_fit_tell_of_averaged_replicates(rng, tmp_path):
    own = noise(rng, 40, 0.05)
    scans = own.repeat(3, 0) + 0.01 * rng.standard_normal((120, len(T)))
    quick_regression(curves(scans, y=(own[:, 10] + rng.standard_normal(40)).repeat(3))).save(tmp_path, no_plots=True)
    assert "The 120 recorded rows were replicates of 40 samples" in telling_of(funcreg.load(tmp_path)).methods()


def test_binned_shares_have_wilsons_intervals(rng):
    probability = np.repeat([0.02, 0.5, 0.9], 40)
    y = rng.random(120) < probability
    bins = binned_shares(probability, y)
    theirs = [stats.binomtest(int(own.sum()), 40).proportion_ci(method="wilson") for own in y.reshape(3, 40)]
    np.testing.assert_allclose(np.c_[bins.lower, bins.upper], theirs, atol=1e-4)


@pytest.mark.parametrize("shape", [1, 1000])
def test_intervals_of_binned_counts_hold_the_mean_however_they_scatter(rng, shape):
    expected = np.geomspace(0.2, 30, 10).repeat(60)
    repeats = [binned_counts(expected, rng.negative_binomial(shape, shape / (shape + expected))) for _ in range(100)]
    assert 0.92 < np.mean([(bins.lower <= bins.predicted) & (bins.predicted <= bins.upper) for bins in repeats]) < 0.98


def test_kaplan_meier_agrees_with_scipy_where_times_are_tied(rng):
    times = rng.integers(1, 12, 60).astype(float)
    is_censored = rng.random(60) < 0.3
    seen, surviving = _kaplan_meier(times, is_censored)
    theirs = stats.ecdf(stats.CensoredData.right_censored(times, is_censored)).sf
    np.testing.assert_allclose(surviving, theirs.evaluate(seen))


@pytest.mark.parametrize("shift", [0, 10])
def test_just_the_negative_cells_of_a_surface_are_hatched(rng, shift):
    mean = rng.standard_normal((5, 7)) + shift
    ones = np.ones(mean.shape)
    table = surface_table("x", np.arange(5), np.arange(7), Estimate.about(mean, sd=ones, interval=ones, band=ones), "y")
    figure = surface_drawing("surface", table, SurfaceWords("s", "t", "effect"), 0.95).figure
    (hatching,) = figure.axes[0].patches
    np.testing.assert_array_equal(hatching.get_path().contains_points(table[["t", "s"]]), table["mean"] < 0)
