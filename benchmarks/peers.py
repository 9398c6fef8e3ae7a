"""Held-out error beside tuned partial least squares and ridge: uv run python -m benchmarks.peers [FILE RESPONSE]"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import click
import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import PredefinedSplit

import funcreg
from benchmarks.workloads import smooth_curves, spectra
from funcreg.io.reading import read
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

N_FOLDS = 5  # outer and inner; a row's fold is its number modulo this
MOST_COMPONENTS = 30
RIDGE_PENALTIES = np.logspace(-10, 4, 43)  # times the curves' total variance
N_CONSTITUENTS = 8
PEAKS_A_CONSTITUENT = 5


@dataclass(frozen=True)
class Study:
    name: str
    values: np.ndarray  # rows x points
    t: np.ndarray
    y: np.ndarray


def folds_of(n_rows: int) -> np.ndarray:
    return np.arange(n_rows) % N_FOLDS


def pls_path(values: np.ndarray, y: np.ndarray, new: np.ndarray, n_components: int) -> np.ndarray:
    """Predictions with 1, 2, ... components: new rows x components."""
    pls = PLSRegression(n_components, scale=False).fit(values, y)
    return y.mean() + np.cumsum(pls.transform(new) * pls.y_loadings_, axis=1)


def tuned_pls(values: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """With the number of components that does best over inner folds."""
    splits = list(PredefinedSplit(folds_of(len(y))).split())
    most = min(MOST_COMPONENTS, values.shape[1], min(len(kept) for kept, _ in splits) - 2)
    errors = np.vstack([pls_path(values[kept], y[kept], values[out], most) - y[out, None] for kept, out in splits])
    return pls_path(values, y, new, most)[:, (errors**2).sum(0).argmin()]


def tuned_ridge(values: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """With the penalty that has the least leave-one-out error."""
    return RidgeCV(values.var(0).sum() * RIDGE_PENALTIES).fit(values, y).predict(new)


def compare(study: Study) -> dict[str, object]:
    values = study.values
    y = study.y
    folds = folds_of(len(y))
    splits = list(PredefinedSplit(folds).split())
    peers = {}
    for name, peer in {"PLS": tuned_pls, "ridge": tuned_ridge}.items():
        errors = np.concatenate([peer(values[kept], y[kept], values[out]) - y[out] for kept, out in splits])
        peers[name] = np.sqrt(np.mean(errors**2))
    data = funcreg.Curves(values, study.t, {"y": y, "fold": folds})
    ours = funcreg.cross_validate(data, "y ~ A(x)", fold_column="fold", subject="none").summary
    return {
        "data": study.name,
        "funcreg": ours["rmse"],
        **peers,
        "over the better": ours["rmse"] / min(peers.values()),
        "intervals hold": ours["coverage"],
    }


def mixtures(name: str, rng: np.random.Generator, n_rows: int, instrument_sd: float, laboratory_sd: float) -> Study:
    """Overlapping constituents under scatter and drift. The response is the amount of the first."""
    n_points = 200
    t = np.linspace(0, 1, n_points)
    shape = (N_CONSTITUENTS, PEAKS_A_CONSTITUENT, 1)
    peaks = np.exp(-0.5 * ((t - rng.uniform(size=shape)) / rng.uniform(0.01, 0.08, shape)) ** 2)
    pure = (rng.uniform(0.2, 1, shape) * peaks).sum(1)
    amounts = rng.lognormal(0, 0.3, (n_rows, N_CONSTITUENTS))
    scatter = rng.normal(1, 0.03, (n_rows, 1))
    drift = 0.05 * smooth_curves(rng, n_rows, n_points, 0.3) + 0.01 * smooth_curves(rng, n_rows, n_points, 0.03)
    values = rng.normal(scatter * (amounts @ pure) + drift, instrument_sd)
    return Study(name, values, t, rng.normal(amounts[:, 0], laboratory_sd))


def linear(name: str, rng: np.random.Generator, values: np.ndarray, beta: np.ndarray, noise_share: float) -> Study:
    t = np.linspace(0, 1, len(beta))
    signal = np.trapezoid(values * beta, t)
    return Study(name, values, t, rng.normal(signal, noise_share * signal.std()))


def simulated(rng: np.random.Generator) -> Iterator[Study]:
    t = np.linspace(0, 1, 200)
    yield mixtures("precise mixtures", rng, 80, instrument_sd=1e-4, laboratory_sd=0.002)
    yield mixtures("noisy mixtures", rng, 80, instrument_sd=3e-3, laboratory_sd=0.02)
    yield mixtures("few mixtures", rng, 40, instrument_sd=1e-3, laboratory_sd=0.005)
    yield linear("one narrow band", rng, spectra(rng, 60, len(t)), 1.0 * (np.abs(t - 0.4) < 0.015), noise_share=0.05)
    yield linear("a smooth beta", rng, smooth_curves(rng, 60, len(t)), np.sin(2 * np.pi * t), noise_share=0.3)


def from_file(file: str, response: str, function: str) -> Study:
    """A row for each curve. The peers take no gaps, so rows with any are left out, and counted."""
    dataset = read(file, ReadOptions.of({"layout": "wide"}), Journal(quiet=True))
    if function not in dataset.series or response not in dataset.covariates:
        raise click.UsageError(f"{file} has no function '{function}', or no column '{response}'.")
    series = dataset.series[function]
    y = dataset.covariates[response].to_numpy(float)
    is_whole = np.isfinite(series.values).all(1) & np.isfinite(y)
    click.echo(f"{is_whole.sum()} of {len(y)} rows have no gap, and are used.")
    return Study(response, series.values[is_whole], series.t, y[is_whole])


@click.command(help=__doc__)
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.argument("response", default="y")
@click.option("--function", default="x", help="The prefix of the curve's headers, if they have one.")
@click.option("--seed", default=1, help="Of the simulated data, which are used when no file is named.")
def main(file: str | None, response: str, function: str, seed: int) -> None:
    logging.getLogger("funcreg").setLevel(logging.ERROR)
    studies = [from_file(file, response, function)] if file else simulated(np.random.default_rng(seed))
    click.echo(pd.DataFrame(map(compare, studies)).to_string(index=False, float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
