"""Held-out error beside tuned partial least squares and ridge: uv run python -m benchmarks.peers [FILE RESPONSE]"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import click
import numpy as np
import pandas as pd

import funcreg
from benchmarks.tuning import folds_of, held_out_rmse, pls_path, ridge, tuned
from benchmarks.workloads import smooth_curves, spectra
from funcreg.io.reading import read
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

MOST_COMPONENTS = 30
PEERS = {"PLS": tuned(pls_path, MOST_COMPONENTS), "ridge": ridge(np.logspace(-10, 4, 43))}
N_CONSTITUENTS = 8
PEAKS_A_CONSTITUENT = 5


@dataclass(frozen=True)
class Study:
    name: str
    values: np.ndarray  # rows x points
    t: np.ndarray
    y: np.ndarray


def compare(study: Study) -> dict[str, object]:
    peers = {name: held_out_rmse(peer, study.values, study.y) for name, peer in PEERS.items()}
    data = funcreg.Curves(study.values, study.t, {"y": study.y, "fold": folds_of(len(study.y))})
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
