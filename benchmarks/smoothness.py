"""Uniform against local smoothness, on simulated data: uv run python -m benchmarks.calibration smoothness"""

import numpy as np

import funcreg
from benchmarks import workloads

PEAK_HALF_WIDTH = 0.03  # of the sharp coefficient curve, on an axis from 0 to 1
FAR_FROM_PEAK = 0.13  # a claim a tenth of the axis beyond the peak's edge is false, and no mere blur
# For each family, the rows of a study and the standard deviation of its linear predictor.
N_ROWS = {"gaussian": 60, "bernoulli": 400, "poisson": 400}
SIGNAL_SD = {"gaussian": 20, "bernoulli": 2, "poisson": 0.7}
SMOOTHNESS_CASES = tuple(f"{family}, {shape}" for family in SIGNAL_SD for shape in ("sharp", "smooth"))


def smoothness(name: str, rng: np.random.Generator) -> dict[str, float]:
    """For a coefficient curve that is one narrow peak or one wave."""
    family, shape = name.split(", ")
    t = np.linspace(0, 1, 60)
    from_peak = np.abs(t - rng.uniform(0.2, 0.8))
    if shape == "sharp":
        beta = np.where(from_peak < PEAK_HALF_WIDTH, 1.0, 0.0)
    else:
        phase = rng.uniform()
        beta = np.sin(2 * np.pi * (t + phase))
    values = workloads.smooth_curves(rng, N_ROWS[family], len(t), length_scale=0.03)
    integrals = np.trapezoid(values * beta, t)
    size = SIGNAL_SD[family] / integrals.std()
    data = funcreg.Curves(values, t, {"y": _response(family, size * integrals, rng)})
    figures: dict[str, float] = {}
    for choice in ("uniform", "local"):
        fit = funcreg.fit_scalar_on_function(data, family=family, smoothness=choice)
        curve = fit.curve()
        claimed = (curve["band_lower"] > 0) | (curve["band_upper"] < 0)
        figures[f"{choice}: error"] = float(np.linalg.norm(curve["mean"] / size - beta) / np.linalg.norm(beta))
        figures[f"{choice}: false region"] = claimed[from_peak > FAR_FROM_PEAK].any() if shape == "sharp" else np.nan
        figures[f"{choice}: converged"] = fit.summary["converged"]
    return figures


def _response(family: str, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if family == "poisson":
        return rng.poisson(np.exp(eta))
    # Drawn for a binary response too: the figures in docs/benchmarks.md rest on this stream.
    noise = rng.standard_normal(len(eta))
    if family == "bernoulli":
        return (rng.logistic(size=len(eta)) < eta).astype(int)
    return eta + noise
