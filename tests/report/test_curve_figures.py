import re
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import funcreg
from funcreg.errors import InputError
from funcreg.report import per_curve_figures
from funcreg.report.conditions import conditions_of
from funcreg.report.per_curve_words import per_curve_sections
from tests.helpers import ROOT, T, curves, long_table, noise, quick_comparison, quick_mean

SAVED = ROOT / "tests" / "saved" / "format-1"
GROUP = np.tile(["controls", "patients with a long name"], 18)
VISIT = np.repeat(["a", "b", "c"], 12)
AGE = np.random.default_rng(0).permutation(np.linspace(20, 55, 36))
BUMP = np.exp(-(((T - 0.5) / 0.15) ** 2))
VALUES = 1e-6 * (noise(np.random.default_rng(1), 36) + 4 * np.outer((GROUP != "controls") + (VISIT == "c") * 1, BUMP))


@pytest.fixture(scope="module")
def fit():
    return quick_comparison(curves(VALUES, group=GROUP, visit=VISIT, age=AGE), "age + group*visit")


@pytest.fixture(scope="module")
def angles():
    rng = np.random.default_rng(2)
    return long_table([(T, noise(rng, 3).T) for _ in range(8)], ["x", "y", "z"])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def outline(shading):
    return pd.DataFrame(shading.get_paths()[0].vertices).groupby(0)[1].agg(["min", "max"]).to_numpy()


def key_of(figure):
    return [text.get_text().strip() for text in figure.legends[0].get_texts()]


def test_means_with_their_sd_lie_above_the_difference_with_its_band_and_regions(fit):
    upper, lower = fit.plot_comparison()
    for level, line, shading in zip(GROUP[:2], upper.lines, upper.collections, strict=True):
        np.testing.assert_allclose(line.get_ydata(), fit.curve(f"group={level}")["mean"])
        np.testing.assert_allclose(np.ptp(outline(shading), axis=1), 2 * VALUES[level == GROUP].std(0, ddof=1))
    assert upper.lines[0].get_linestyle() != upper.lines[1].get_linestyle()
    name = lower.get_title()
    np.testing.assert_allclose(outline(lower.collections[0]), fit.curve(name)[["band_lower", "band_upper"]])
    regions = fit.regions().query("term == @name")[["start", "end"]].to_numpy()
    half_step = (T[1] - T[0]) / 2
    assert len(regions) == 1
    for axes in (upper, lower):
        np.testing.assert_allclose(
            [own.get_bbox().intervalx for own in axes.patches], regions + [-half_step, half_step]
        )
    assert upper.get_shared_x_axes().joined(upper, lower)
    assert key_of(upper.figure)[2:] == ["±1 sd of the curves", "95% band of the difference", "band excludes zero"]
    assert (lower.get_xlabel(), upper.get_ylabel()) == ("position along the curve", "value")


def test_each_pair_of_three_levels_has_a_named_bar(fit):
    _, lower = fit.plot_comparison("visit")
    names = [text.get_text() for text in lower.texts]
    assert names == ["b - a", "c - a", "c - b"]
    bars = [own for own in lower.lines if own.get_gid() in ("above", "below")]
    assert len(bars) == fit.regions()["term"].isin([f"visit: {name}" for name in names]).sum() > 0


def test_bars_leave_shared_limits_to_the_curves(fit):
    _, axes = plt.subplots(2, 2, sharey="row")
    axes[1, 1].plot([0, 1], [-100, 100])
    fit.plot_comparison("visit", axes=axes[:, 0])
    axes[1, 1].plot([0, 1], [-200, 200])
    low, high = axes[1, 0].get_ylim()
    assert low < -200 and high > 200


def test_a_slope_is_what_parts_the_means_above_it(fit):
    upper, lower = fit.plot_comparison("age")
    assert key_of(upper.figure)[:2] == ["age=24", "age=52"]
    young, old = (line.get_ydata() for line in upper.lines)
    np.testing.assert_allclose((old - young) / (52 - 24), lower.lines[-1].get_ydata(), atol=1e-12)


def test_it_draws_on_the_axes_given_and_returns_them(fit):
    figure, axes = plt.subplots(2, 2)
    returned = fit.plot_comparison("visit: a - c", axes=axes[:, 1])
    assert list(returned) == list(axes[:, 1])
    assert plt.get_fignums() == [figure.number] and not axes[0, 0].lines
    np.testing.assert_allclose(axes[1, 1].lines[-1].get_ydata(), -fit.curve("visit: c - a")["mean"])
    assert len(fit.plot_comparison("visit:group")[0].lines) == 6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"term": "visits"}, "visit"),
        ({"term": [1, 2]}, "axes="),
        ({"channel": "y"}, "channel"),
        ({"channel": 1}, "no channel '1'"),
        ({"axes": [1, 2]}, "matplotlib axes"),
    ],
)
def test_a_wrong_argument_is_named(fit, options, words):
    with pytest.raises(InputError, match=words):
        fit.plot_comparison(**options)


def test_too_few_axes_and_a_fit_of_scalars_are_refused(fit, spectra_fit):
    with pytest.raises(InputError, match=re.escape("plt.subplots(2, 1)")):
        fit.plot_comparison(axes=plt.gca())
    with pytest.raises(InputError, match=re.escape("plot()")):
        spectra_fit.plot_comparison()


def test_figures_fit_a_journal_and_lose_no_word(fit):
    for name, figure in fit.plot().items():
        width, height = figure.get_size_inches()
        words = figure.get_tightbbox()
        assert width in (3.4, 7) and height < 9.5, name
        assert 0 <= words.x0 < words.x1 <= width and 0 <= words.y0 < words.y1 <= height, name
        assert {text.get_fontsize() for text in figure.findobj(Text) if text.get_text()} <= {7, 8}, name
        assert figure.legends or name == "basis"


@pytest.mark.parametrize("n_columns", [3, 4])
def test_each_key_fits_its_own_column_and_takes_no_width(fit, n_columns):
    figure, axes = plt.subplots(2, n_columns, figsize=(7, 4), layout="constrained")
    for column, term in zip(axes.T, ["visit", "group", "age", "visit: a - c"]):
        fit.plot_comparison(term, axes=column)
    figure.draw_without_rendering()
    keys = [own.get_legend().get_window_extent() for own in axes[0]]
    for own, key in zip(axes[0], keys):
        assert own.bbox.y1 <= key.y0 < key.y1 <= figure.bbox.y1 and key.x1 <= figure.bbox.x1
        assert key.width < 1.15 * own.bbox.width and key.count_overlaps(keys) == 1
        assert own.bbox.height > 0.6 * figure.dpi
    width = axes[0, 0].bbox.width
    for own in axes[0]:
        own.get_legend().remove()
    figure.draw_without_rendering()
    assert width > 0.9 * axes[0, 0].bbox.width


def test_the_key_of_several_channels_stays_above_their_axes(angles):
    figure, axes = plt.subplots(2, 4, figsize=(7, 4), layout="constrained")
    quick_mean(angles).plot_comparison(axes=axes[1, 1:])
    figure.draw_without_rendering()
    key = axes[1, 1].get_legend().get_window_extent()
    assert axes[1, 1].bbox.x0 - 1 <= key.x0 and axes[1, 1].bbox.x1 < key.x1 <= axes[1, 3].bbox.x1
    assert axes[1, 1].bbox.y1 <= key.y0 < key.y1 <= axes[0, 1].bbox.y0


@pytest.mark.parametrize(
    ("axis", "value", "units"),
    [
        ("time (ms)", "Pz (µV)", ["µV", "ms", "µV·ms"]),
        ("share of the stance", "Pz (N/kg)", ["N/kg", "share of the stance", "N/kg × share of the stance"]),
        ("time (s)", "Pz", ["", "s", "value × s"]),
    ],
)
def test_a_feature_has_its_own_unit_in_figure_and_table(axis, value, units):
    features = ["range", "peak_time", "area"]
    fit = quick_mean(curves(VALUES), per_curve=features, axis_label=axis, value_label=value)
    assert list(per_curve_sections(fit)[0].table["unit"]) == units
    for feature, unit, drawing in zip(
        features, units, per_curve_figures.per_curve_drawings(fit, conditions_of(fit)), strict=True
    ):
        assert drawing.name == f"per-curve-{feature}"
        words = drawing.figure.axes[0].get_xlabel().replace("\n", " ")
        assert words == f"{feature.replace('_', ' ')} of Pz ({unit})".removesuffix(" ()")


def test_every_curve_has_a_dot_or_the_caption_counts_them(rng, monkeypatch):
    values = noise(rng, 150)
    fit = quick_mean(curves(values), per_curve="peak")
    figures = fit.plot()
    np.testing.assert_allclose(figures["per-curve-peak"].axes[0].lines[0].get_xdata(), values.max(1))
    assert "drawn" not in figures.captions["per-curve-peak"]
    assert "Of 150 curves, 120 are drawn." in figures.captions["residuals"]
    monkeypatch.setattr(per_curve_figures, "MOST_DOTS", 100)
    assert "Of 150 curves, 100 are drawn." in fit.plot().captions["per-curve-peak"]


def marks_on(figure):
    return [text for text in figure.findobj(Text) if "did not converge" in " ".join(text.get_text().split())]


@pytest.mark.parametrize("name", ["mean", "categorical"])
def test_every_figure_of_an_unconverged_fit_is_marked(name, monkeypatch):
    fit = funcreg.load(SAVED.with_name("format-2") / name)
    assert not any(map(marks_on, fit.plot().values()))
    account = fit.posterior.account
    monkeypatch.setitem(vars(account), "verdict", replace(account.verdict, converged=False))
    figures = list(fit.plot().values())
    if name == "mean":
        figures.append(fit.plot_comparison().flat[0].figure)
        own_axes = plt.subplots(layout="constrained")[1]
        figures.append(fit.plot_comparison(channel=fit.trajectories.channels[0], axes=own_axes)[0].figure)
    for figure in figures:
        figure.draw_without_rendering()
        (mark,) = marks_on(figure)
        box = mark.get_window_extent()
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
        assert not any(box.overlaps(axes.xaxis.get_tightbbox() or axes.bbox) for axes in figure.axes)


def test_text_stays_editable_when_the_user_saves(fit, tmp_path):
    figure = fit.plot_comparison()[0].figure
    figure.savefig(tmp_path / "a.svg")
    figure.savefig(tmp_path / "a.pdf")
    assert ">position along the curve</text>" in (tmp_path / "a.svg").read_text()
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_the_page_shows_the_comparison_and_the_data_and_folds_the_rest(tmp_path):
    funcreg.load(SAVED / "comparison").save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    shown, folded = page.split("<details>", 1)
    assert re.findall(r"figures/([\w-]+)<", shown) == ["comparison", "curves", "comparison-2"]
    assert re.findall(r"figures/([\w-]+)<", folded) == ["effect-1", "effect-2", "residuals", "basis"]
    assert shown.index("<h2>Answer") < shown.index("<img")


def test_x_y_and_z_are_a_path_only_with_a_unit_of_length(angles):
    unknown = quick_mean(angles)
    assert "path" not in unknown.plot()
    assert [axes.get_ylabel() for axes in unknown.plot_comparison()[0]] == ["x value", "y value", "z value"]
    assert unknown.plot_comparison(channel="y").shape == (1,)
    assert "path" in quick_mean(angles, value_label=["x (cm)", "y (cm)", "z (cm)"]).plot()


def test_the_sd_of_sparse_curves_follows_the_truth(rng):
    times = np.sort(rng.uniform(0, 1, (200, 4)))
    table = long_table([(t, ((1 + 2 * t) * rng.normal(size=4))[:, None]) for t in times], ["x"])
    (axes,) = quick_mean(table).plot_comparison()
    truth = 1 + 2 * axes.lines[0].get_xdata()
    assert np.abs(np.ptp(outline(axes.collections[0]), axis=1) / 2 / truth - 1).mean() < 0.15


def test_curves_of_0_and_1_show_their_recorded_shares(rng):
    values = 1.0 * (rng.uniform(size=(36, len(T))) < 0.2 + 0.6 * BUMP)
    fit = quick_comparison(curves(values, group=GROUP), "group", family="bernoulli", axis_label="time (s)")
    upper, lower = fit.plot_comparison()
    np.testing.assert_allclose(upper.lines[0].get_ydata(), values[::2].mean(0))
    assert (lower.get_xlabel(), upper.get_ylabel()) == ("time (s)", "probability")


@pytest.mark.parametrize(
    ("family", "name", "as_fitted", "through_the_link"),
    [
        ("poisson", "firing rate (Hz)", "firing rate", "log firing rate"),
        ("poisson", "heart rate alarms", "rate of heart rate alarms", "log rate of heart rate alarms"),
        ("bernoulli", "probability of licking", "probability of licking", "log odds of licking"),
    ],
)
def test_an_axis_names_its_quantity_once(rng, family, name, as_fitted, through_the_link):
    events = 1.0 * (rng.uniform(size=(12, len(T))) < 0.4)
    fit = quick_mean(curves(events), family=family, scale="link", value_label=name)
    (axes,) = fit.plot_comparison()
    assert axes.get_ylabel().replace("\n", " ") == through_the_link
    assert fit.labels_as(fit.posterior.link.quantity) == [as_fitted]
