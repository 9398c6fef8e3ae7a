"""Images as predictors."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.stats import multivariate_normal

import funcreg
from funcreg import Images, InputError
from funcreg.cli.main import main
from funcreg.models.scalar.images.bumps import NARROWER_WIDTHS, USUAL_WIDTH
from funcreg.models.scalar.images.detail import BUMP_ERRORS
from funcreg.models.scalar.images.evidence import LOG_SIGNALS, LinearFit
from funcreg.numerics.domains import Image
from tests.helpers import holds

S, T = np.mgrid[:8, :12]
TEMPLATE = 0.5 * np.exp(-((S - 2) ** 2 + (T - 8) ** 2) / 6)


def stimuli(n=600, seed=0, template=TEMPLATE):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((n, 8, 12))
    return rng, values, (values * template).sum((1, 2))


def quick(images, formula="y ~ A(x)", **options):
    return funcreg.fit_scalar_on_function(images, formula, method="laplace", **options)


@pytest.fixture(scope="module")
def fit():
    rng, values, drive = stimuli()
    return quick(Images(values, {"y": drive + rng.standard_normal(600)}))


def test_the_prior_is_the_dense_kernel():
    domain = Image.of((8, 12), (1.0, 2.5))
    Z = domain.curves(np.eye(domain.n_steps)).T
    distances = (S.ravel()[:, None] - S.ravel()) ** 2 + ((T.ravel()[:, None] - T.ravel()) / 2.5) ** 2
    np.testing.assert_allclose(Z @ Z.T, np.exp(-distances / 2), atol=0.01)
    A = np.random.default_rng(0).standard_normal((5, 96))
    np.testing.assert_allclose(domain.observe(A), A @ Z, atol=1e-12)


@pytest.mark.parametrize("n_columns", [5, 30])
def test_the_evidence_is_the_dense_normal_density(n_columns):
    rng = np.random.default_rng(0)
    walk = rng.standard_normal((20, n_columns))
    y = walk[:, :5].sum(1) + 3 * rng.standard_normal(20)
    densities = []
    for signal in np.exp(LOG_SIGNALS):
        shape = np.eye(20) + signal * 20 * walk @ walk.T / (walk**2).sum()
        densities.append(multivariate_normal.logpdf(y, cov=shape * (y @ np.linalg.solve(shape, y)) / 20))
    fit = LinearFit.of(y, walk, 20)
    constant = -10 * (np.log(2 * np.pi / 20) + 1)
    assert fit.log_evidence + constant == pytest.approx(max(densities), abs=0.01)
    ratio = np.exp(LOG_SIGNALS[np.argmax(densities)]) * 20 / (walk**2).sum()
    ridge = np.linalg.solve(walk.T @ walk + np.eye(n_columns) / ratio, y @ walk)
    np.testing.assert_allclose(fit.steps, ridge, atol=1e-8)


@pytest.mark.parametrize("family", ["gaussian", "bernoulli", "poisson"])
def test_the_template_is_recovered_in_its_place_and_size(family):
    rng, values, drive = stimuli(n=1500, template=TEMPLATE / 2)
    y = {
        "gaussian": drive + rng.standard_normal(1500),
        "bernoulli": drive > rng.logistic(size=1500),
        "poisson": rng.poisson(np.exp(drive)),
    }
    surface = quick(Images(values, {"y": y[family]}), family=family).surface("x")
    truth = TEMPLATE[surface["s"], surface["t"]] / 2
    assert np.corrcoef(surface["mean"], truth)[0, 1] > 0.85
    assert holds(surface, truth)


def test_a_bump_is_one_more_column_of_the_regression(fit):
    rng, values, drive = stimuli()
    y = drive + rng.standard_normal(600)
    A = (values - values.mean(0)).reshape(600, -1)
    Z = fit.image.curves(np.eye(fit.image.n_steps)).T
    linear = LinearFit.of(y - y.mean(), A @ Z, 599)

    def posterior(prior):
        gain = prior @ A.T @ np.linalg.inv(A @ prior @ A.T + linear.noise * np.eye(600))
        return gain @ (y - y.mean()), np.diag(prior - gain @ A @ prior)

    smooth = linear.noise * linear.ratio * Z @ Z.T
    mean, variance = posterior(smooth)
    pixel = 3 * 12 + 6
    refits = []
    for width in (USUAL_WIDTH, *NARROWER_WIDTHS):
        down, across = width * np.array(fit.image.lengths)
        bump = np.exp(-0.5 * (((S - 3) / down) ** 2 + ((T - 6) / across) ** 2)).ravel()
        bumped_mean, bumped_variance = posterior(smooth + (mean**2 + variance).max() * np.outer(bump, bump))
        refits.append(np.array([bumped_mean - mean, np.sqrt(np.abs(bumped_variance - variance))])[:, pixel])
    shift, error = max(refits, key=lambda own: abs(own[0]) / own[1]) / np.sqrt(variance[pixel])
    detail = fit.predictors.fields[0].detail
    assert (detail.shift[pixel], detail.spread[pixel]) == pytest.approx((shift, BUMP_ERRORS * error))


def test_the_band_holds_a_second_spot_in_one_group():
    second = 0.4 * np.exp(-((S - 6) ** 2 + (T - 2) ** 2))
    wide = 0.5 * np.exp(-((S - 2) ** 2 + (T - 8) ** 2) / 12)
    rng, values, drive = stimuli(template=wide)
    is_b = np.arange(600) % 2 == 1
    y = drive + is_b * (values * second).sum((1, 2)) + rng.standard_normal(600)
    fit = quick(Images(values, {"y": y, "group": np.where(is_b, "b", "a")}), "y ~ A(x) * group")
    for term, truth in {fit.terms[1]: wide + second, "x | group: b - a": second}.items():
        surface = fit.surface(term)
        assert ((truth.ravel() - surface["mean"]) / surface["sd"]).max() > 4  # beyond a band from the draws alone
        assert holds(surface, truth.ravel())


def test_each_direction_has_its_own_length():
    rng, values, drive = stimuli(template=0.3 * (-1.0) ** S)
    down, across = quick(Images(values, {"y": drive + rng.standard_normal(600)})).summary["length_scales"]
    assert down < 1 < 3 < across


def test_a_spot_is_found_only_where_there_is_one(fit):
    assert fit.image.spot.centre == pytest.approx((2, 8), abs=0.5)
    rng, values, drive = stimuli(template=0.1 * np.cos(T / 2))
    assert quick(Images(values, {"y": drive + rng.standard_normal(600)})).image.spot is None


def test_regions_are_the_pixels_whose_band_excludes_zero(fit):
    largest = fit.regions().iloc[0]
    assert (largest["kind"], largest["peak_s"], largest["peak_t"]) == ("above", 2, 8)
    assert fit.regions()["pixels"].sum() == len(fit.surface().query("band_lower > 0 or band_upper < 0"))
    assert fit.draws().shape == (2000, 8, 12)


def test_a_reopened_fit_predicts_and_refuses_another_size(fit, tmp_path):
    fit.save(tmp_path / "fit")
    reopened = funcreg.load(tmp_path / "fit")
    pd.testing.assert_frame_equal(reopened.surface("x"), fit.surface("x"))
    assert "squared-exponential" in (tmp_path / "fit" / "report.html").read_text()
    _, values, drive = stimuli(50, seed=1)
    values[0] *= 5
    predicted = reopened.predict(Images(values))
    assert np.abs(predicted["mean"] - drive)[1:].mean() < 0.3
    assert predicted["unfamiliar"].tolist() == [True] + [False] * 49
    with pytest.raises(InputError, match="are 12 x 8 pixels, but the fit was made on 8 x 12"):
        reopened.predict(Images(values.mT))


def test_array_files_give_the_same_surface(fit, tmp_path):
    rng, values, drive = stimuli()
    y = drive + rng.standard_normal(600)
    np.savez(tmp_path / "a.npz", stimuli=values, y=y)
    savemat(tmp_path / "a.mat", {"stimuli": np.moveaxis(values, 0, 2), "y": y})
    options = ["--formula", "y ~ A(x)", "--method", "laplace", "--no-plots", "--out", str(tmp_path / "out")]
    main(["fit-scalar-on-function", str(tmp_path / "a.npz"), *options])
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out" / "surfaces.csv")["mean"], fit.surface()["mean"])
    matlab = quick(tmp_path / "a.mat", None, axes="time,channel,curve", measure="images")
    np.testing.assert_allclose(matlab.surface()["mean"], fit.surface()["mean"])


def test_cross_validation_comes_near_the_noise():
    rng, values, drive = stimuli()
    images = Images(values, {"y": drive + rng.standard_normal(600)})
    summary = funcreg.cross_validate(images, folds=2, method="laplace").summary
    assert summary["rmse"] < 1.15 < 1.6 < summary["baseline_rmse"]


def test_what_cannot_be_fitted_is_named():
    _, values, y = stimuli(30)
    with pytest.raises(InputError, match="image 1 is 8 x 12 pixels, and image 30 is 8 x 11"):
        quick(Images([*values[:-1], values[-1, :, 1:]], {"y": y}))
    with pytest.raises(InputError, match="rows x height x width"):
        quick(Images(values[:, 0], {"y": y}))
    with pytest.raises(InputError, match="no preprocessing"):
        quick(Images(values, {"y": y}), "y ~ A(snv(x))")
    with pytest.raises(InputError, match="can only be predictors"):
        funcreg.fit_mean(Images(values))
    values[4, 2, 3] = np.nan
    with pytest.raises(InputError, match="image 5: there is no value at row 2, column 3"):
        quick(Images(values, {"y": y}))
