"""The plain Stan programs on the same data and priors as funcreg's own, for tests and for the speed benchmark."""

import tempfile
from typing import Any

import numpy as np

from funcreg import ScalarFit
from funcreg.engine.compiling import program
from funcreg.numerics.domains import Interval
from funcreg.numerics.splines import SplineBasis

WORKED_PRIORS = ["a=normal(0,0.1)", "alpha=normal(0,0.1)", "rho=gamma(5,15)", "sigma=gamma(2,10)"]
WORKED_KNOTS = 10


def worked_example(seed: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """5 curves of 25 points, with alpha 0.01, rho 0.3 and sigma 0.0005."""
    t = np.linspace(0, 1, 25)
    covariance = 0.01**2 * np.exp(-0.5 * np.subtract.outer(t, t) ** 2 / 0.3**2) + 0.0005**2 * np.eye(25)
    mean = 0.2 * t * (1 - t) * (1 - 1.6 * t)
    return np.random.default_rng(seed).multivariate_normal(mean, covariance, 5, method="cholesky"), t


def plain_kernel(values: np.ndarray, t: np.ndarray, **settings: Any) -> dict[str, np.ndarray]:
    B = SplineBasis.with_knots(WORKED_KNOTS, t, cyclic=False).at(t)
    data = {"n_curves": len(values), "n_points": len(t), "n_coefficients": B.shape[1], "t": t, "B": B, "y": values}
    draws = _sample("kernel", data, settings)
    return {"curve": draws.pop("a") @ B.T, **draws}


def plain_regression(fit: ScalarFit, **settings: Any) -> dict[str, np.ndarray]:
    """The model of a Gaussian fit with one field, an intercept and one step size."""
    matrix = fit.observation_matrix()
    y = fit.fitted()["observed"].to_numpy()
    priors = fit.posterior.account.priors
    domain = Interval(matrix.columns.to_numpy())
    A = (matrix - matrix.mean()).to_numpy()
    Z = domain.curves(np.eye(domain.n_steps)).T
    N = domain.lines
    data = {
        "n_rows": len(y),
        "n_points": len(Z),
        "A": A,
        "Z": Z,
        "N": N,
        "y": y - y.mean(),
        "line_sd": 10 * y.std() / np.sqrt(((A @ np.c_[Z, N]) ** 2).sum(1).mean()),
        "tau_scale": np.exp(priors["tau"].first),
        "sigma_scale": 1 / priors["sigma"].second,
    }
    draws = _sample("regression", data, settings)
    return {"curve": draws["beta"], "tau": draws["tau"], "sigma": draws["sigma"]}


def _sample(name: str, data: dict[str, Any], settings: dict[str, Any]) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        chains = program(f"reference/{name}").sample(data, seed=1, output_dir=folder, show_progress=False, **settings)
        return dict(chains.stan_variables())
