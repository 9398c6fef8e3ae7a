"""The principal components of the training curves: for filling gaps, and for telling unfamiliar curves."""

from dataclasses import dataclass

import numpy as np

from funcreg.numerics.linear import evenly

MOST_CURVES = 400
MOST_COMPONENTS = 40
N_FOLDS = 10
FAMILIAR_VARIANCE = 0.99


@dataclass(frozen=True)
class GapFiller:
    """Curves as mean + scores @ components + a remainder, with standard normal scores."""

    mean: np.ndarray  # points
    components: np.ndarray  # rank x points
    remainder: float  # its variance at a point, from held-out curves
    n_curves: int

    @staticmethod
    def learn(values: np.ndarray, t: np.ndarray) -> "GapFiller":
        values = values[evenly(len(values), MOST_CURVES)]
        seen = ~np.isnan(values)
        is_known = seen.any(0)
        mean = np.interp(t, t[is_known], np.nanmean(values[:, is_known], axis=0))
        filler = GapFiller(mean, np.empty((0, len(t))), 1.0, len(values))
        for _ in range(1 if seen.all() else 4):
            filled = filler.fill(values, t)
            rank = min(MOST_COMPONENTS, len(values) // 2, 3 * len(t) // 4)
            remainder = np.mean(_held_out(filled, rank)[0] ** 2) / (len(t) - rank)
            mean, directions, sd = _components(filled, rank)
            filler = GapFiller(
                mean, sd[:, None] * directions, max(remainder, 1e-10 * (sd**2).sum() / len(t), 1e-300), len(values)
            )
        return filler

    def fill(self, values: np.ndarray, t: np.ndarray) -> np.ndarray:
        """Each gap's conditional mean."""
        gapped = np.flatnonzero(np.isnan(values).any(1))
        filled = values.copy() if len(gapped) else values
        for row in gapped:
            filled[row] = self._conditional(values[row], t)[0]
        return filled

    def imputations(self, curve: np.ndarray, t: np.ndarray, n_draws: int) -> np.ndarray:
        """Draws of one curve, given the points that were seen."""
        mean, score_root = self._conditional(curve, t)
        rng = np.random.default_rng(0)
        deviations = rng.standard_normal((n_draws, len(score_root))) @ score_root @ self.components
        deviations += np.sqrt(self.remainder) * rng.standard_normal(deviations.shape)
        # The components are fitted to the training curves, and so promise more than they keep on new ones.
        n_fitted = len(score_root) - (score_root**2).sum()
        return mean + deviations * np.isnan(curve) * (self.n_curves + 1) / max(self.n_curves - 1 - n_fitted, 1)

    def _conditional(self, curve: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen = ~np.isnan(curve)
        loadings = self.components[:, seen]
        root = np.linalg.inv(np.linalg.cholesky(np.eye(len(loadings)) + loadings @ loadings.T / self.remainder))
        fit = self.mean + root.T @ (root @ (loadings @ (curve - self.mean)[seen])) / self.remainder @ self.components
        # The remainder at the edges of a gap says something of the points beside them, and fades over a few steps.
        edges = np.flatnonzero(seen)
        near = np.convolve(seen, np.ones(5))[2:-2] > 0
        anchors = np.union1d(edges, np.flatnonzero(~near)) if len(loadings) else edges
        return fit + np.interp(t, t[anchors], np.nan_to_num(curve - fit)[anchors]), root


@dataclass(frozen=True)
class Familiarity:
    mean: np.ndarray  # points
    directions: np.ndarray  # rank x points, orthonormal
    sd: np.ndarray  # rank
    largest_residual: float  # outside the components, among held-out training curves
    largest_distance: float  # inside them, in standard deviations

    @staticmethod
    def learn(values: np.ndarray) -> "Familiarity":
        values = values[evenly(len(values), MOST_CURVES)]
        mean, directions, sd = _components(values, len(values))
        rank = min(1 + np.searchsorted((sd**2).cumsum(), FAMILIAR_VARIANCE * (sd**2).sum()), len(values) // 2)
        residuals, distances = _held_out(values, int(rank))
        least = 1e-6 * np.linalg.norm(sd)
        return Familiarity(mean, directions[:rank], sd[:rank], max(residuals.max(), least), distances.max())

    def is_unfamiliar(self, values: np.ndarray) -> np.ndarray:
        residuals, distances = _departures(values, self.mean, self.directions, self.sd)
        return (residuals > self.largest_residual) | (distances > 1.5 * self.largest_distance)


def _components(values: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, and the leading directions with their standard deviations, from the smaller Gram matrix."""
    mean = values.mean(0)
    centred = values - mean
    is_wide = centred.shape[1] > len(centred)
    squares, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    kept = np.flatnonzero(squares > 1e-12 * squares.max())[::-1][:rank]
    size = np.sqrt(squares[kept])
    directions = vectors[:, kept].T @ centred / size[:, None] if is_wide else vectors[:, kept].T
    return mean, directions, size / np.sqrt(len(values) - 1)


def _departures(values: np.ndarray, mean: np.ndarray, directions: np.ndarray, sd: np.ndarray) -> np.ndarray:
    scores = (values - mean) @ directions.T
    return np.array([np.linalg.norm(values - mean - scores @ directions, axis=1), np.linalg.norm(scores / sd, axis=1)])


def _held_out(values: np.ndarray, rank: int) -> np.ndarray:
    """Each curve's departures from the components of the other folds."""
    if values.shape[1] > len(values):
        # Coordinates in the span of the curves keep every distance, in fewer dimensions.
        mean, directions, _ = _components(values, len(values))
        values = (values - mean) @ directions.T if len(directions) else values
    fold = np.arange(len(values)) % N_FOLDS
    return np.hstack(
        [_departures(values[fold == own], *_components(values[fold != own], rank)) for own in np.unique(fold)]
    )
