"""The principal components of the training curves: for filling gaps, and for telling unfamiliar curves."""

from dataclasses import dataclass

import numpy as np

from funcreg.numerics.linear import TINY, evenly

MOST_CURVES = 400
MOST_COMPONENTS = 40
N_FOLDS = 10
N_REFILLS = 4
GAP_REACH = 2  # points: how far into a gap the remainder at its edge says something
LEAST_REMAINDER = 1e-10  # of the components' variance at a point
ROUNDING = 1e-12  # of the largest eigenvalue
FAMILIAR_VARIANCE = 0.99
LEAST_RESIDUAL = 1e-6  # of the curves' spread, so that rounding error makes no curve unfamiliar
DISTANCE_SLACK = 1.5  # how much further out than any training curve a familiar one may lie


@dataclass(frozen=True)
class Components:
    mean: np.ndarray  # points
    directions: np.ndarray  # rank x points, orthonormal
    sd: np.ndarray  # rank

    @staticmethod
    def of(values: np.ndarray, rank: int) -> "Components":
        """The leading ones, from the smaller Gram matrix."""
        mean = values.mean(0)
        centred = values - mean
        is_wide = centred.shape[1] > len(centred)
        squares, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
        kept = np.flatnonzero(squares > ROUNDING * squares.max())[::-1][:rank]
        size = np.sqrt(squares[kept])
        directions = vectors[:, kept].T @ centred / size[:, None] if is_wide else vectors[:, kept].T
        return Components(mean, directions, size / np.sqrt(len(values) - 1))

    def departures(self, values: np.ndarray) -> np.ndarray:
        """2 x curves: each one's residual outside the components, and its distance inside them in sds."""
        scores = (values - self.mean) @ self.directions.T
        residuals = np.linalg.norm(values - self.mean - scores @ self.directions, axis=1)
        return np.array([residuals, np.linalg.norm(scores / self.sd, axis=1)])


@dataclass(frozen=True, kw_only=True)
class GapFiller:
    """Curves as mean + scores @ components + a remainder, with standard normal scores."""

    mean: np.ndarray  # points
    components: np.ndarray  # rank x points
    remainder: float  # its variance at a point, from held-out curves
    n_curves: int
    reach: int = GAP_REACH

    @staticmethod
    def learn(values: np.ndarray, t: np.ndarray) -> "GapFiller":
        values = values[evenly(len(values), MOST_CURVES)]
        n_curves, n_points = values.shape
        seen = ~np.isnan(values)
        is_known = seen.any(0)
        mean = np.interp(t, t[is_known], np.nanmean(values[:, is_known], axis=0))
        filler = GapFiller(mean=mean, components=np.empty((0, n_points)), remainder=1.0, n_curves=n_curves)
        # Half of the curves and a quarter of the points are kept back, to tell the size of the remainder.
        rank = min(MOST_COMPONENTS, n_curves // 2, 3 * n_points // 4)
        for _ in range(1 if seen.all() else N_REFILLS):
            filled = filler.fill(values, t)
            residuals, _ = _held_out_departures(filled, rank)
            found = Components.of(filled, rank)
            least = max(LEAST_REMAINDER * (found.sd**2).sum() / n_points, TINY)
            filler = GapFiller(
                mean=found.mean,
                components=found.sd[:, None] * found.directions,
                remainder=max(np.mean(residuals**2) / (n_points - rank), least),
                n_curves=n_curves,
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
        widening = (self.n_curves + 1) / max(self.n_curves - 1 - n_fitted, 1)
        return mean + np.where(np.isnan(curve), deviations * widening, 0)

    def _conditional(self, curve: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The curve with its gaps filled, and a root of its scores' covariance."""
        seen = ~np.isnan(curve)
        loadings = self.components[:, seen]
        precision = np.eye(len(loadings)) + loadings @ loadings.T / self.remainder
        root = np.linalg.inv(np.linalg.cholesky(precision))
        scores = root.T @ (root @ (loadings @ (curve - self.mean)[seen])) / self.remainder
        fit = self.mean + scores @ self.components
        # The remainder at the edges of a gap says something of the points beside them, and fades to zero.
        is_anchor = seen
        if len(loadings):
            n_seen_nearby = np.convolve(seen, np.ones(2 * self.reach + 1))[self.reach : -self.reach]
            is_anchor = seen | (n_seen_nearby == 0)
        return fit + np.interp(t, t[is_anchor], np.nan_to_num(curve - fit)[is_anchor]), root


@dataclass(frozen=True, kw_only=True)
class Familiarity:
    components: Components
    residual_limit: float  # outside the components
    distance_limit: float  # inside them, in standard deviations

    @staticmethod
    def learn(values: np.ndarray) -> "Familiarity":
        values = values[evenly(len(values), MOST_CURVES)]
        every = Components.of(values, len(values))
        variances = every.sd**2
        n_needed = 1 + np.searchsorted(variances.cumsum(), FAMILIAR_VARIANCE * variances.sum())
        rank = min(int(n_needed), len(values) // 2)
        residuals, distances = _held_out_departures(values, rank)
        return Familiarity(
            components=Components(every.mean, every.directions[:rank], every.sd[:rank]),
            residual_limit=max(residuals.max(), LEAST_RESIDUAL * np.linalg.norm(every.sd)),
            distance_limit=DISTANCE_SLACK * distances.max(),
        )

    def is_unfamiliar(self, values: np.ndarray) -> np.ndarray:
        residuals, distances = self.components.departures(values)
        return (residuals > self.residual_limit) | (distances > self.distance_limit)


def _held_out_departures(values: np.ndarray, rank: int) -> np.ndarray:
    """Each curve's departures from the components of the other folds."""
    if values.shape[1] > len(values):
        # Coordinates in the span of the curves keep every distance, in fewer dimensions.
        span = Components.of(values, len(values))
        if len(span.directions):
            values = (values - span.mean) @ span.directions.T
    fold = np.arange(len(values)) % N_FOLDS
    return np.hstack(
        [Components.of(values[fold != own], rank).departures(values[fold == own]) for own in np.unique(fold)]
    )
