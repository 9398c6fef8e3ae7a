"""The usual regressions, tuned by cross-validation, for funcreg to be held against.

`x` is rows x points, and `y` is rows, or rows x points.
"""

from collections.abc import Callable

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import PredefinedSplit

N_FOLDS = 5  # outer and inner; a row's fold is its number modulo this

# From x, y and new x, the predictions.
Peer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# With a count too, the predictions with 1, 2, ... components, stacked on a first axis.
Path = Callable[[np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]


def folds_of(n_rows: int) -> np.ndarray:
    return np.arange(n_rows) % N_FOLDS


def held_out_rmse(peer: Peer, x: np.ndarray, y: np.ndarray) -> float:
    errors = np.concatenate([peer(x[kept], y[kept], x[out]) - y[out] for kept, out in _splits(len(y))])
    return float(np.sqrt(np.mean(errors**2)))


def pls_path(x: np.ndarray, y: np.ndarray, new: np.ndarray, most: int) -> np.ndarray:
    pls = PLSRegression(most, scale=False, max_iter=5000).fit(x, y)
    return _summed_in_turn(pls.transform(new), pls.y_loadings_.T, y)


def components_path(x: np.ndarray, y: np.ndarray, new: np.ndarray, most: int) -> np.ndarray:
    pca = PCA(most, svd_solver="full").fit(x)
    slopes = np.linalg.lstsq(pca.transform(x), y - y.mean(0))[0]
    return _summed_in_turn(pca.transform(new), slopes, y)


def tuned(path: Path, most_components: int) -> Peer:
    """With the number of components that does best over inner folds."""

    def peer(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
        splits = _splits(len(y))
        most = min(most_components, x.shape[1], min(len(kept) for kept, _ in splits) - 2)
        errors = np.concatenate([path(x[kept], y[kept], x[out], most) - y[out] for kept, out in splits], axis=1)
        return path(x, y, new, most)[(errors**2).reshape(most, -1).sum(1).argmin()]

    return peer


def ridge(penalties: np.ndarray) -> Peer:
    """With the penalty that has the least leave-one-out error. Each is a multiple of the total variance of x."""
    return lambda x, y, new: RidgeCV(x.var(0).sum() * penalties).fit(x, y).predict(new)


def _summed_in_turn(scores: np.ndarray, slopes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`scores` is new rows x components, and `slopes` has a row for each component."""
    return y.mean(0) + np.einsum("ik,k...->ki...", scores, slopes.reshape(-1, *y.shape[1:])).cumsum(0)


def _splits(n_rows: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(PredefinedSplit(folds_of(n_rows)).split())
