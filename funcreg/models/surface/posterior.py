"""The posterior of curves from curves: curve terms and surfaces with their bands, draws, and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.formula.terms import Term
from funcreg.models.curve.bands.multipliers import band_multipliers
from funcreg.models.curve.model import generator_for
from funcreg.models.curve.smoothing import RawCurve, choose_basis, orthonormal
from funcreg.models.estimate import MOST_DOF, Estimate, students
from funcreg.models.posterior import Posterior
from funcreg.models.surface.errors import Contrast, Error, Part, Sources
from funcreg.models.surface.new_curves import NewCurves
from funcreg.models.surface.predictors import CurveRows
from funcreg.models.surface.walks import Order
from funcreg.numerics.linear import TINY, TINY_SD, chunks, evenly
from funcreg.numerics.splines import SplineBasis

ROUNDING = 1e-12  # of the response's largest value
MOST_JUDGED_TERMS = 40
N_JUDGED_CHANNELS = 8
MOST_SIMULATED_CELLS = 4000
TERMS_HELD = 500  # about how many units and draws add to each cell's error


@dataclass(frozen=True, kw_only=True)
class SurfacePosterior(Posterior):
    """A term's weights are on the design's columns, and then on the slopes."""

    sources: Sources
    shares: dict[Order, float]  # of each order of the surfaces' prior
    on_columns: np.ndarray  # columns x points, before smoothing
    slopes: np.ndarray  # slopes x points, before smoothing
    shapes: list[np.ndarray]  # for each surface, its points x its columns
    largest: float  # of the response's values
    # One for the design's columns, then one for each slope, then one for each surface. None smooths nothing.
    bases: list[SplineBasis | None]
    new_curves: NewCurves

    @property
    def n_fixed(self) -> int:
        return len(self.on_columns) - sum(shapes.shape[1] for shapes in self.shapes)

    def estimates(self, family: list[Term], level: float, seed: int) -> list[Estimate]:
        contrasts = [self._of_term(term.weights) for term in family]
        parts = [Error(self.sources, contrast).parts(slice(None)) for contrast in contrasts]
        samples = [[part.sample for part in own] for own in parts]
        multipliers = band_multipliers(samples, level, generator_for(family[0], seed))
        return [
            students(self._mean(contrast), self._spread(contrast, own), _dof(own), multiplier, level)
            for contrast, own, multiplier in zip(contrasts, parts, multipliers)
        ]

    def surface(self, number: int, level: float, seed: int) -> Estimate:
        """Its arrays are the predictor's points x the response's, and its band holds all of them at once."""
        from scipy.special import ndtri

        contrast = self._of_surface(number)
        error = Error(self.sources, contrast)
        mean = self._mean(contrast)
        n_channels, n_points = mean.shape
        pieces = chunks(n_channels, TERMS_HELD * n_points)
        spread = np.vstack([self._spread(contrast, error.parts(channels), channels) for channels in pieces])

        simulated = evenly(n_channels, max(MOST_SIMULATED_CELLS // n_points, N_JUDGED_CHANNELS))
        parts = error.parts(simulated)
        (multiplier,) = band_multipliers(
            [[part.sample for part in parts]], level, np.random.default_rng([seed, number])
        )
        # The rows that were not simulated get Bonferroni's allowance, which errs on the wide side.
        risk = (1 - level) / 2 / n_points
        multiplier *= ndtri(risk / n_channels) / ndtri(risk / len(simulated))
        return students(mean, spread, _dof(parts), multiplier, level)

    def draws(self, term: Term, estimate: Estimate, seed: int) -> np.ndarray:
        """Each unit's term gets a normal weight, the same in every contrast."""
        draws = np.zeros((N_DRAWS, *estimate.mean.shape))
        variance = np.zeros(estimate.mean.shape)
        for part in Error(self.sources, self._of_term(term.weights)).parts(slice(None)):
            normals = np.random.default_rng([seed, *part.stream]).standard_normal((N_DRAWS, len(part.terms)))
            draws += np.tensordot(normals, part.terms, 1)
            variance += (part.terms**2).sum(0)
        return estimate.mean + draws * estimate.sd / np.sqrt(variance).clip(TINY_SD)

    @cached_property
    def surface_means(self) -> list[np.ndarray]:
        return [self._mean(self._of_surface(number)) for number in range(len(self.shapes))]

    def of_curves(self, rows: CurveRows) -> np.ndarray:
        """Rows x points: what the predictors' departures from their mean curves add."""
        total = np.zeros(rows.same.shape[1:])
        for A, surface in zip(rows.whole, self.surface_means):
            total += A @ surface
        for W, weights in zip(rows.same, self._each_coefficient[self.n_fixed :]):
            total += W * self._mean(self._of_term(weights))
        return total

    def predicted(self, rows: CurveRows) -> np.ndarray:
        gammas = np.vstack([self._mean(self._of_term(weights)) for weights in self._each_coefficient[: self.n_fixed]])
        return rows.fixed @ gammas + self.of_curves(rows)

    def smoothed(self, terms: list[Term], holes: np.ndarray) -> "SurfacePosterior":
        """Along the response's axis, each kind of coefficient gets a spline if one fits within its errors."""
        of_design = [term for term in terms if term.weights[: self.n_fixed].any()]
        judged = [[self._of_term(of_design[number].weights) for number in evenly(len(of_design), MOST_JUDGED_TERMS)]]
        judged += [[self._of_term(weights)] for weights in self._each_coefficient[self.n_fixed :]]
        judged += [[self._of_surface(number)] for number in range(len(self.shapes))]
        bases = [choose_basis([self._raw(own) for own in block], self.sources.t, False, holes) for block in judged]
        return replace(self, bases=bases)

    @property
    def _each_coefficient(self) -> np.ndarray:
        return np.eye(self.n_fixed + len(self.slopes))

    @cached_property
    def _projectors(self) -> list[np.ndarray | None]:
        return [None if basis is None else orthonormal(basis, self.sources.t) for basis in self.bases]

    def _of_term(self, weights: np.ndarray) -> Contrast:
        on_fixed, on_slopes = np.split(weights, [self.n_fixed])
        block = 0  # the place in `bases`
        points = np.arange(len(self.sources.t))
        if on_slopes.any():
            slope = int(np.abs(on_slopes).argmax())
            block = 1 + slope
            # Where a curve does not vary, as at the zero of a baseline, its slope is that of the nearest point.
            known = np.flatnonzero(self.sources.estimator.is_determined[slope])
            points = known[np.searchsorted((known[1:] + known[:-1]) / 2, points)]
        return Contrast(
            on_columns=np.pad(on_fixed, (0, len(self.on_columns) - self.n_fixed))[None],
            on_slopes=on_slopes[None],
            missed=self.sources.misses.on_columns[:, : self.n_fixed] @ on_fixed[:, None],
            projector=self._projectors[block],
            points=points,
        )

    def _of_surface(self, number: int) -> Contrast:
        shapes = self.shapes[number]
        first_point = self.n_fixed + sum(own.shape[0] for own in self.shapes[:number])
        first_column = self.n_fixed + sum(own.shape[1] for own in self.shapes[:number])
        on_columns = np.zeros((len(shapes), len(self.on_columns)))
        on_columns[:, first_column : first_column + shapes.shape[1]] = shapes
        return Contrast(
            on_columns=on_columns,
            on_slopes=np.zeros((len(shapes), len(self.slopes))),
            missed=self.sources.misses.on_columns[:, first_point : first_point + len(shapes)],
            projector=self._projectors[1 + len(self.slopes) + number],
            points=np.arange(len(self.sources.t)),
        )

    def _mean(self, contrast: Contrast) -> np.ndarray:
        return contrast.smooth(contrast.on_columns @ self.on_columns + contrast.on_slopes @ self.slopes)

    def _spread(self, contrast: Contrast, parts: list[Part], channels: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The standard error, and never less than the rounding error."""
        estimator = self.sources.estimator
        gain = np.abs(contrast.on_columns[channels]) @ np.abs(estimator.weights).sum(1)
        gain += np.abs(contrast.on_slopes[channels]) @ np.median(np.abs(estimator.slope_weights).sum(1), axis=1)
        variance = sum((part.variance for part in parts), np.zeros(len(self.sources.t)))
        return np.maximum(np.sqrt(variance), ROUNDING * self.largest * gain[:, None] + TINY_SD)

    def _raw(self, contrast: Contrast) -> RawCurve:
        channels = evenly(len(contrast.on_columns), N_JUDGED_CHANNELS)
        parts = Error(self.sources, contrast).parts(channels)
        of_units = [part for part in parts if part.sample.group is not self.sources.misses]
        return RawCurve(
            mean=self._mean(contrast)[channels],
            error=self._spread(contrast, parts, channels),
            contributions=np.vstack([part.terms for part in of_units]),
            dof=sum(part.sample.dof for part in of_units),
        )


def _dof(parts: Sequence[Part]) -> float:
    """Satterthwaite's, with each part's share of the variance averaged over the cells."""
    total = sum(part.variance for part in parts)
    shares = np.array([(part.variance / np.maximum(total, TINY)).mean() for part in parts])
    if shares.sum() < TINY_SD:
        return MOST_DOF
    return float(shares.sum() ** 2 / (shares**2 / [part.sample.dof for part in parts]).sum())
