"""fit_function_on_function, against simulated truth."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.cli.main import main
from tests.helpers import DATA, T, holds, noise

SURFACE = 3 * np.outer(np.sin(2 * np.pi * T), np.exp(-0.5 * ((T - 0.5) / 0.15) ** 2))


def table(covariates=None, **functions):
    parts = [pd.DataFrame(values, columns=[f"{name}_{t:.6f}" for t in T]) for name, values in functions.items()]
    return pd.concat([pd.DataFrame(covariates), *parts], axis=1)


def quick(data, formula, **options):
    return funcreg.fit_function_on_function(data, formula, method="laplace", **options)


def effect_of(x):
    return np.trapezoid(x[:, :, None] * SURFACE, T, axis=1)


def study(rng, n):
    """With a surface of x, none of z, a slope of 0.6 on pre, and a difference of T between the arms."""
    x, z, pre = (noise(rng, n) for _ in range(3))
    is_treated = np.arange(n) % 2 == 1
    y = 5 + effect_of(x) + 0.6 * pre + np.outer(is_treated, T) + 0.3 * noise(rng, n)
    return table({"arm": np.where(is_treated, "b", "a")}, x=x, z=z, pre=pre, y=y)


@pytest.fixture(scope="module")
def fit():
    data = study(np.random.default_rng(3), 80)
    data.loc[:9, data.filter(like="y_").columns[10:14]] = np.nan
    data.loc[8:12, data.filter(like="x_").columns[20:23]] = np.nan
    return funcreg.fit_function_on_function(data, "y ~ A(x) + A(z) + same(pre) + arm")


def test_every_kind_of_term_is_recovered_and_none_invented(fit):
    assert fit.summary["converged"]
    surface = fit.surface("x")
    assert holds(surface, SURFACE.ravel())
    assert np.corrcoef(surface["mean"], SURFACE.ravel())[0, 1] > 0.8
    assert holds(fit.curve("pre"), 0.6)
    assert holds(fit.curve("arm: a - b"), -T)
    regions = fit.regions()
    assert set(regions["term"]) == {"x", "pre", "arm: b - a"}
    patches = regions[regions["term"] == "x"]
    assert set(patches["kind"]) == {"above", "below"}
    assert ((patches["kind"] == "above") == (patches["peak_s"] < 0.5)).all()


def test_the_example_shows_the_effects_that_it_was_made_with():
    regions = quick(DATA / "gait.csv", "knee ~ A(hip) + group").regions().set_index("term")
    assert regions["kind"].tolist() == ["below", "below"]
    assert regions.loc["hip", ["peak_s", "peak_t"]].tolist() == pytest.approx([52, 72], abs=4)
    assert regions.loc["hip", "peak_lower"] < -0.08 < regions.loc["hip", "peak_upper"]
    assert regions.loc["group: patient - control", "peak"] == pytest.approx(-6, abs=1)


def test_an_effect_of_the_leading_components_gets_their_prior(rng):
    x = noise(rng, 40) + rng.standard_normal((40, len(T)))
    leading = np.linalg.svd(x - x.mean(0))[2][:2]
    y = x @ leading.T @ noise(rng, 2) + noise(rng, 40)
    orders = quick(table(x=x, y=y), "y ~ A(x)").summary["orders"]
    assert orders["components"] > orders["0"]


def test_draws_are_joint(fit):
    difference = fit.draws("arm=b") - fit.draws("arm=a")
    np.testing.assert_allclose(difference.std(0)[0], fit.curve("arm: b - a")["sd"], rtol=0.25)
    assert np.corrcoef(difference[:, 0, 5], fit.draws("arm: b - a")[:, 0, 5])[0, 1] > 0.98


def test_new_curves_lie_in_their_intervals_and_bands(fit, rng):
    new = study(rng, 300)
    observed = new.filter(like="y_")
    predicted = fit.predict(new.drop(columns=observed.columns))
    values = pd.Series(observed.to_numpy().ravel())
    assert np.sqrt(np.mean((values - predicted["mean"]) ** 2)) < 0.35
    assert 0.92 < values.between(predicted["lower"], predicted["upper"]).mean() < 0.985
    in_band = values.between(predicted["band_lower"], predicted["band_upper"])
    assert in_band.groupby(predicted["source"]).all().mean() > 0.9


def test_a_saved_fit_gives_the_same_answers(fit, rng, tmp_path):
    fit.save(tmp_path / "fit", no_plots=True)
    opened = funcreg.load(tmp_path / "fit")
    for name, own in fit.tables().items():
        pd.testing.assert_frame_equal(opened.tables()[name], own, check_dtype=False)
    new = study(rng, 4)
    pd.testing.assert_frame_equal(opened.predict(new), fit.predict(new))
    np.testing.assert_allclose(opened.draws("pre"), fit.draws("pre"))
    assert repr(opened) == repr(fit)


def test_a_point_that_one_curve_has_is_left_out_of_the_responses_sd(rng, tmp_path):
    y = noise(rng, 20)
    y[1:, 12] = np.nan
    fit = quick(table(x=noise(rng, 20), y=y), "y ~ same(x)", out=tmp_path, no_plots=True)
    assert fit.summary["response_sd"] == pytest.approx(np.sqrt(np.delete(y, 12, axis=1).var(0, ddof=1).mean()))


def test_a_table_too_long_to_write_is_noted(rng, monkeypatch):
    monkeypatch.setattr("funcreg.results.tables.MOST_FITTED_ROWS", 100)
    fit = quick(table(x=noise(rng, 20), y=noise(rng, 20)), "y ~ same(x)")
    assert any("fitted.csv is not written" in note for note in fit.summary["notes"])


def test_the_response_never_stands_in_for_a_predictor(rng):
    fit = quick(table(x=noise(rng, 20), y=noise(rng, 20)), "y ~ A(x)")
    with pytest.raises(funcreg.InputError, match="no function 'x'"):
        fit.predict(table(y=noise(rng, 3)))


def test_a_baseline_alone_is_the_analysis_of_covariance(rng):
    arm = np.arange(40) % 2
    pre = 3 * noise(rng, 40) * (T > 0)
    post = 0.6 * pre + rng.standard_normal(pre.shape) + np.outer(arm, np.cos(60 * T)) * 3
    fit = quick(table({"arm": np.where(arm, "b", "a")}, pre=pre, post=post), "post ~ arm + same(pre)")
    curve = fit.curve("arm: b - a")
    ratios = []
    for point in range(1, len(T)):
        X = np.c_[np.ones(40), arm, pre[:, point]]
        coefficients, squares, *_ = np.linalg.lstsq(X, post[:, point])
        assert curve["mean"][point] == pytest.approx(coefficients[1])
        ratios.append(curve["sd"][point] / np.sqrt(squares[0] / 37 * np.linalg.inv(X.T @ X)[1, 1]))
    assert 1 < np.mean(ratios) < 1.15
    # At the first point the baseline is zero, and tells nothing of its slope.
    assert holds(fit.curve("pre"), 0.6)
    assert "No parameter needed sampling" in fit._telling().methods()


def test_trials_do_not_narrow_the_bands_of_what_differs_between_subjects(rng):
    subject = np.arange(12).repeat(10)
    x, own = noise(rng, 12), noise(rng, 12)
    arm = np.where(np.arange(12) % 2, "b", "a")
    means = quick(table({"arm": arm}, x=x, y=own), "y ~ same(x) + arm")
    trials = table(
        {"arm": arm[subject], "subject": subject},
        x=x[subject],
        y=own[subject] + 0.1 * noise(rng, 120),
    )
    fit = quick(trials, "y ~ same(x) + arm")
    assert fit.summary["n_units"] == 12
    for term in ("arm: b - a", "x"):
        assert 0.8 < fit.curve(term)["sd"].mean() / means.curve(term)["sd"].mean() < 1.6
    assert holds(quick(trials, "y ~ A(x)").surface(), 0)


def test_cross_validation_keeps_subjects_whole_and_scores_every_point(rng):
    subject = np.arange(12).repeat(4)
    x = noise(rng, 48)
    y = effect_of(x) + 0.2 * (noise(rng, 12)[subject] + noise(rng, 48))
    y[0, 3] = np.nan
    data = table({"subject": subject}, x=x, y=y)
    result = funcreg.cross_validate(data, "y ~ A(x)", folds=3, method="laplace")
    rows = result.table
    assert len(rows) == y.size - 1
    assert rows.groupby("subject")["fold"].nunique().max() == 1
    assert result["rmse"] == pytest.approx(np.sqrt(np.mean((rows["observed"] - rows["mean"]) ** 2)))
    assert result["rmse"] < 0.7 * result["baseline"]
    assert result["coverage"] > 0.88
    assert "over all points" in repr(result)
    with pytest.raises(funcreg.InputError, match="does not take --family"):
        funcreg.cross_validate(data, "y ~ A(x)", family="poisson")


def test_the_command_cuts_recordings_and_writes_a_report(tmp_path):
    walks = [str(DATA / "walks" / "*.csv"), "--covariates", str(DATA / "walks.csv")]
    steps = ["--cut", "Fz > 20", "--points", "20", "--method", "laplace"]
    main(["fit-function-on-function", *walks, "--formula", "knee ~ A(Fz) + footwear", *steps, "--out", str(tmp_path)])
    assert len(pd.read_csv(tmp_path / "surfaces.csv")) == 20 * 20
    assert "function-on-function regression" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "figures" / "surface-1.png").exists()
    fit = funcreg.load(tmp_path)
    predicted = fit.predict(walks[0], covariates=walks[2])
    np.testing.assert_allclose(predicted["mean"], fit.fitted()["fitted"], atol=1e-8)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("A(x)", "Name the curves to predict"),
        ("arm ~ A(x)", "fit-scalar-on-function"),
        ("y ~ arm", "no curve as a predictor"),
        ("y ~ x", r"Write A\(x\)"),
        ("y ~ A(y)", "is the response"),
        ("y ~ A(x) * arm", "one surface for all rows"),
        ("y ~ same(pre):arm", "interaction"),
        ("y ~ 0 + A(x)", "intercept"),
        ("y ~ A(flat)", "same curve in every row"),
        ("flat ~ A(x)", "nothing to predict"),
        ("y ~ same(pre) + same(twice)", "varies only with"),
        ("y ~ same(short)", "needs a value at every point"),
        ("y ~ A(x) + A(z) + same(pre) + arm", "too few rows"),
    ],
)
def test_bad_input_names_its_cause(rng, formula, message):
    data = study(rng, 7)
    more = table(flat=np.tile(T, (7, 1)), twice=2 * data.filter(like="pre_").to_numpy(), short=noise(rng, 7))
    with pytest.raises(funcreg.InputError, match=message):
        quick(pd.concat([data, more.iloc[:, :-10]], axis=1), formula)


def test_a_baseline_in_per_cent_beside_a_share_is_refused(rng):
    data = study(rng, 20)
    in_per_cent = data.rename(columns={f"pre_{t:.6f}": f"pre_{100 * t:.4f}" for t in T})
    with pytest.raises(funcreg.InputError, match="another unit on its axis"):
        quick(in_per_cent, "y ~ same(pre)")
