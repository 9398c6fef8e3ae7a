"""Small builders that the tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

import funcreg
from benchmarks.workloads import smooth_curves
from funcreg.io.reading import read
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
T = np.linspace(0, 1, 30)


def noise(rng, n_curves, length_scale=0.15):
    return smooth_curves(rng, n_curves, len(T), length_scale)


def curves(values, **covariates):
    return funcreg.Curves(values, T, covariates)


def quick_mean(data, **options):
    return funcreg.fit_mean(data, method="laplace", **options)


def quick_comparison(data, formula, **options):
    return funcreg.fit_function_on_scalar(data, formula, method="laplace", **options)


def quick_regression(data, formula=None, **options):
    return funcreg.fit_scalar_on_function(data, formula, **{"method": "laplace", "smoothness": "uniform", **options})


def read_with(data, **options):
    return read(data, ReadOptions.of(options), Journal(quiet=True))


def long_table(pairs, names, **covariates):
    """From (t, time x channel values) for each curve."""
    parts = [
        pd.DataFrame(values, columns=names).assign(curve=f"c{i}", t=t, **{k: v[i] for k, v in covariates.items()})
        for i, (t, values) in enumerate(pairs)
    ]
    return pd.concat(parts, ignore_index=True)


def holds(curve, truth):
    return bool(((curve["band_lower"] <= truth) & (truth <= curve["band_upper"])).all())


def width(curve):
    return (curve["band_upper"] - curve["band_lower"]).to_numpy()


def warned(result, words):
    return any(words in warning for warning in result.summary["warnings"])


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}
