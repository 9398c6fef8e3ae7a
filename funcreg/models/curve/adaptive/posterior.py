"""The adaptive model's posterior: any contrast with its band, its draws, and a new unit's curve."""

from dataclasses import dataclass

import numpy as np

from funcreg.formula.terms import Term
from funcreg.models.curve.adaptive.contrasts import Contrasts, Error
from funcreg.models.curve.adaptive.multipliers import band_multipliers
from funcreg.models.curve.adaptive.shares import Share
from funcreg.models.curve.adaptive.unit_errors import UnitErrors
from funcreg.models.curve.model import CurvePosterior, generator_for
from funcreg.models.estimate import Estimate
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.linear import column_space, scatter_root

N_LENGTH_SCALES = 20  # draws with nearly the same length scale share a root of the kernel
FEWEST_DOF_WITH_AN_SD = 3


@dataclass(frozen=True, kw_only=True)
class AdaptivePosterior(CurvePosterior):
    contrasts: Contrasts
    subjects: UnitErrors  # unsmoothed and with no widening for gaps, as a new subject's curve is

    def mean(self, weights: np.ndarray) -> np.ndarray:
        return self.contrasts.mean(weights)

    def estimates(self, family: list[Term], level: float, seed: int) -> list[Estimate]:
        errors = [self.contrasts.error(term.weights) for term in family]
        multipliers = band_multipliers(errors, level, generator_for(family[0], seed))
        return [
            _students(self.mean(term.weights), error.spread, error.dof, multiplier, level)
            for term, error, multiplier in zip(family, errors, multipliers)
        ]

    def draws(self, term: Term, estimate: Estimate, seed: int) -> np.ndarray:
        """Each group adds (sqrt(delta) L z + R' w) / sqrt(chisq(delta + nu)) for each dimension of its design."""
        error = self.contrasts.error(term.weights)
        draws = np.zeros((len(self.subjects.scales), *estimate.mean.shape))
        for grouping, errors in enumerate(self.contrasts.errors):
            for share in error.shares:
                if share.errors is errors:
                    _add_errors(draws, share, np.random.default_rng([seed, share.group.units[0], grouping]))
        draws *= estimate.sd / (error.model_spread * _sd_of_t(error.dof))
        draws += estimate.mean
        return draws

    def new_unit(self, mean: Term, within_row: np.ndarray, group: int, level: float, seed: int) -> Estimate:
        rounding = self.contrasts.rounding[:, None]
        own = self.subjects.groups[group]
        n_units = len(own.units)
        within = within_row[None] @ self.subjects.to_effects
        share = Share(errors=self.subjects, group=own, spread_over=np.full((n_units, 1), n_units**-0.5), within=within)
        model, sandwich = share.variances
        spread = np.sqrt(np.maximum(model, sandwich)).clip(rounding)
        error = Error(shares=[share], spread=spread, model_spread=np.sqrt(model), dof=share.dof, is_of_a_mean=True)
        (simulated,) = band_multipliers([error], level, generator_for(mean, seed))

        # Single curves are further from normal than their mean, so the band also holds the units left out in turn.
        squares = (share.parts(own.few)[0] * share.inflation[own.few, None, None]) ** 2
        of_model = (model * share.dof - squares) / max(share.dof - 1, 1)
        left_out = np.maximum(of_model, (sandwich * n_units - squares) / (n_units - 1))
        scores = np.sort(np.sqrt(squares / left_out.clip(rounding**2)).max((1, 2)))
        rank = min(int(np.ceil(level * (len(scores) + 1))), len(scores))

        spread = np.hypot(spread, self.contrasts.error(mean.weights).spread)
        return _students(self.mean(mean.weights), spread, share.dof, max(scores[rank - 1], simulated), level)


def _students(mean: np.ndarray, spread: np.ndarray, dof: float, multiplier: float, level: float) -> Estimate:
    from scipy.special import stdtrit

    interval = spread * stdtrit(dof, (1 + level) / 2)
    return Estimate.about(mean, sd=spread * _sd_of_t(dof), interval=interval, band=spread * multiplier)


def _sd_of_t(dof: float) -> float:
    dof = max(dof, FEWEST_DOF_WITH_AN_SD)
    return float(np.sqrt(dof / (dof - 2)))


def _add_errors(draws: np.ndarray, share: Share, rng: np.random.Generator) -> None:
    errors = share.errors
    group = share.group
    alpha, rho, sigma, delta = errors.scales.T
    # One group needs no copy.
    residuals = errors.residuals if len(errors.groups) == 1 else errors.residuals[group.units]
    scatter = scatter_root(residuals.reshape(len(residuals), -1)).reshape(-1, *residuals.shape[1:])
    divisor = np.sqrt(rng.chisquare(delta + group.nu) * share.dof / (errors.delta + group.nu))
    # Every contrast's weights lie in this span, so drawing in it makes their draws joint.
    span = column_space(errors.influence[group.units].reshape(len(group.units), -1))
    within = span.T @ share.spread_over @ share.within
    roots = np.tensordot(within, scatter, (1, 1))
    mixings = np.tensordot(within, errors.channel_root, 1)
    for batch in np.array_split(np.argsort(rho), N_LENGTH_SCALES):
        kernel = kernel_root(errors.t, np.median(rho[batch]), errors.cyclic)
        rank, n_points = kernel.shape
        smooth_sd = (np.sqrt(delta) * alpha)[batch, None, None]
        white_sd = np.sqrt(delta * (sigma**2 + errors.variance_floor))[batch, None, None]
        total = np.zeros(draws[batch].shape)
        for root, mixing in zip(roots, mixings):
            normals = mixing @ rng.standard_normal((len(batch), mixing.shape[1], rank + n_points))
            total += smooth_sd * np.tensordot(normals[..., :rank], kernel, 1) + white_sd * normals[..., rank:]
            total += np.tensordot(rng.standard_normal((len(batch), len(root))), root, 1)
        draws[batch] += errors.smooth(total) * share.widening / divisor[batch, None, None]
