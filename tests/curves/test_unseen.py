"""Nothing is claimed, drawn or filled in where nothing was seen."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import funcreg
from funcreg.curves.holes import continuity_of, continuity_of_sparse
from funcreg.report.bands import draw_effect
from tests.helpers import T, curves, long_table, noise, quick_comparison, quick_regression

GROUP = np.repeat(["a", "b"], 10)
IS_SEEN = (T < 0.3) | (T > 0.6)
SPANS = [[0, T[8]], [T[18], 1]]


def spans(fit):
    return fit.regions()[["start", "end"]].to_numpy().tolist()


@pytest.mark.parametrize("is_absent", [False, True])
def test_a_region_and_its_figure_stop_at_a_hole(rng, is_absent):
    values = np.where(IS_SEEN, noise(rng, 20) + 5 * (GROUP == "b")[:, None], np.nan)
    kept = IS_SEEN if is_absent else slice(None)
    fit = quick_comparison(funcreg.Curves(values[:, kept], T[kept], {"g": GROUP}), "g")
    assert spans(fit) == SPANS
    axes = Figure().add_subplot()
    draw_effect(axes, fit.axes(fit.reported[-1]), fit.estimate(fit.reported[-1]), channel=0)
    drawn = [path.vertices[:, 0] for band in axes.collections for path in band.get_paths()]
    drawn += [np.array([shade.get_x(), shade.get_x() + shade.get_width()]) for shade in axes.patches]
    assert all(t.max() < 0.3 or t.min() > 0.6 for t in drawn)


def test_sparse_curves_with_an_unvisited_stretch(rng):
    times = np.sort(rng.uniform(0, 0.6, (80, 4)))
    times += 0.4 * (times > 0.3)
    pairs = [(t, 5 * (row % 2) + rng.standard_normal((4, 1))) for row, t in enumerate(times)]
    found = spans(quick_comparison(long_table(pairs, ["x"], g=["a", "b"] * 40), "g"))
    np.testing.assert_allclose(found, [[0, 0.3], [0.7, 1]], atol=0.02)


@pytest.mark.parametrize("is_absent", [False, True])
def test_a_coefficient_curve_stops_at_a_hole(rng, is_absent):
    values = np.where(IS_SEEN, noise(rng, 80, 0.05), np.nan)
    kept = IS_SEEN if is_absent else slice(None)
    y = np.nansum(values, axis=1) + 0.1 * rng.standard_normal(80)
    found = spans(quick_regression(funcreg.Curves(values[:, kept], T[kept], {"y": y})))
    assert found
    assert all(end < 0.3 or start > 0.6 for start, end in found)


@pytest.mark.parametrize(
    "t",
    [[0, 1, 2, 4, 8, 16], [0, 7, 14, 28, 180], np.logspace(0, 3, 13), 2.0 ** np.arange(14), np.r_[0:10, 10:100:10]],
)
def test_an_axis_that_is_uneven_on_purpose_has_no_hole(rng, t):
    t = np.array(t, float)
    assert not continuity_of(t).holes
    assert not continuity_of_sparse(t + rng.uniform(-0.2, 0.2, (30, len(t))), None).holes


def test_a_region_runs_through_the_end_of_a_cycle(rng):
    hours = np.arange(24.0)
    at_night = 3.0 * ((hours >= 21) | (hours <= 2))
    values = 0.3 * rng.standard_normal((20, 24)) + np.outer(GROUP == "b", at_night)
    assert spans(quick_comparison(funcreg.Curves(values, hours, {"g": GROUP}), "g", period=24, knots="none")) == [
        [21, 2]
    ]


@pytest.mark.parametrize("shortest", [0.2, 0.8])
@pytest.mark.parametrize("direction", [1, -1])
def test_predictors_of_different_lengths_are_refused(rng, shortest, direction):
    values = np.where(rng.uniform(shortest, 1.05, (60, 1)) < T, np.nan, noise(rng, 60))
    with pytest.raises(funcreg.InputError, match="normalise them"):
        quick_regression(curves(values[:, ::direction], y=rng.standard_normal(60)))


def test_a_short_missing_end_is_filled_in_predicting_and_a_long_one_refused(rng):
    values = noise(rng, 40)
    fit = quick_regression(curves(values, y=values.mean(1) + 0.1 * rng.standard_normal(40)))
    assert len(fit.predict(curves(np.where(T > 0.85, np.nan, values[:2])))) == 2
    with pytest.raises(funcreg.InputError, match="runs only from 0 to 0.48"):
        fit.predict(pd.DataFrame(np.where(T > 0.5, np.nan, values[:2]), columns=T))
