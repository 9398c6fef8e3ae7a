"""Alignment beside scikit-fda's elastic registration, and how its time grows with the curves.

scikit-fda is no dependency of the project. uv adds it for this one run:

    OMP_NUM_THREADS=1 uv run --with scikit-fda python -m benchmarks.alignment

Both get the same arrays, in one process. A time is the least of some runs, after one that loads the libraries.
"""

import logging
from collections.abc import Callable

import numpy as np
import pandas as pd

import funcreg
from benchmarks.meters import timed
from benchmarks.populations import ground_force, populations
from benchmarks.workloads import smooth_curves

MOST_COMPARED = 100
N_RUNS = 3
SIZES = (1000, 10_000)
NOISE = 0.01  # body weights, so that no curve is a copy of another

Method = Callable[[np.ndarray, np.ndarray], np.ndarray]


def with_funcreg(values: np.ndarray, t: np.ndarray) -> np.ndarray:
    return funcreg.align(funcreg.Curves(values, t)).values


def with_scikit_fda(values: np.ndarray, t: np.ndarray) -> np.ndarray:
    from skfda import FDataGrid
    from skfda.preprocessing.registration import FisherRaoElasticRegistration

    return FisherRaoElasticRegistration().fit_transform(FDataGrid(values, t)).data_matrix[..., 0]


def measured(method: Method, values: np.ndarray) -> tuple[float, float]:
    """The share of the variance that is left, and the seconds."""
    t = np.linspace(0, 1, values.shape[1])
    aligned = method(values, t)
    seconds = timed(lambda: method(values, t), N_RUNS).seconds
    return aligned.var(0).sum() / values.var(0).sum(), seconds


def noise() -> dict[str, np.ndarray]:
    """These have no timing, so whatever variance a method removes, it removes by bending noise."""
    rng = np.random.default_rng(1)
    return {"white noise": rng.standard_normal((30, 101)), "smooth noise": smooth_curves(rng, 30, 101, 0.05)}


def side_by_side() -> pd.DataFrame:
    rows = []
    for name, population in (populations() | noise()).items():
        values = population[:MOST_COMPARED]
        left, seconds = measured(with_funcreg, values)
        their_left, their_seconds = measured(with_scikit_fda, values)
        rows.append(
            {
                "curves": name,
                "size": "{} x {}".format(*values.shape),
                "variance left": left,
                "scikit-fda leaves": their_left,
                "seconds": seconds,
                "scikit-fda takes": their_seconds,
                "times faster": round(their_seconds / seconds),
            }
        )
    return pd.DataFrame(rows)


def scaling() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    walks = ground_force().values
    seconds = []
    for size in SIZES:
        values = rng.choice(walks, size) + NOISE * rng.standard_normal((size, walks.shape[1]))
        seconds.append(measured(with_funcreg, values)[1])
    return pd.DataFrame({"curves": SIZES, "seconds": seconds, "times the first": np.divide(seconds, seconds[0])})


def main() -> None:
    logging.getLogger("funcreg").setLevel(logging.ERROR)
    for table in (side_by_side(), scaling()):
        print(table.round(3).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
