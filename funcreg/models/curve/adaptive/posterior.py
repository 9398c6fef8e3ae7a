"""The adaptive model's posterior: any contrast with its band, its draws, and a new unit's curve."""

from dataclasses import dataclass, field

import numpy as np

from funcreg.formula.terms import Term
from funcreg.models.curve.adaptive.contrasts import Contrasts, Error
from funcreg.models.curve.adaptive.draws import error_draws
from funcreg.models.curve.adaptive.shares import Share
from funcreg.models.curve.adaptive.unit_errors import UnitErrors
from funcreg.models.curve.bands.multipliers import band_multipliers, largest_errors, multipliers_from, studies_for
from funcreg.models.curve.bands.skew import slide_of
from funcreg.models.curve.model import CurvePosterior, generator_for
from funcreg.models.estimate import Estimate, sd_of_t, students
from funcreg.numerics.linear import TINY_SD


@dataclass(frozen=True, kw_only=True)
class AdaptivePosterior(CurvePosterior):
    contrasts: Contrasts
    subjects: UnitErrors  # unsmoothed and with no widening for gaps, as a new subject's curve is
    # A p-value asks for one family at many levels.
    _largest: dict[tuple[object, ...], np.ndarray] = field(default_factory=dict, init=False)

    def mean(self, weights: np.ndarray) -> np.ndarray:
        return self.contrasts.mean(weights)

    def estimates(self, family: list[Term], level: float, seed: int) -> list[Estimate]:
        errors = [self.contrasts.error(term.weights) for term in family]
        n_studies = studies_for(level, errors[0].spread.size)
        key = (*(term.name for term in family), *(term.weights.tobytes() for term in family), n_studies, seed)
        samples = [[share.sample for share in error.shares] for error in errors]
        if key not in self._largest:
            self._largest[key] = largest_errors(samples, n_studies, generator_for(family[0], seed))
        multipliers = multipliers_from(self._largest[key], level)
        estimates = []
        for term, error, own, multiplier in zip(family, errors, samples, multipliers):
            symmetric = students(self.mean(term.weights), error.spread, error.dof, multiplier, level)
            estimates.append(symmetric.slid(slide_of(own, multiplier)))
        return estimates

    def draws(self, term: Term, estimate: Estimate, seed: int) -> np.ndarray:
        return self.few_draws(term, estimate, seed, len(self.subjects.scales))

    def few_draws(self, term: Term, estimate: Estimate, seed: int, n_draws: int) -> np.ndarray:
        """The model's draws, scaled at each point to the reported sd. No more are made than are asked for."""
        shares = self.contrasts.error(term.weights).shares
        draws = error_draws(shares, self.contrasts.errors, seed, n_draws)
        variance = sum(own.posterior_scale * sd_of_t(own.errors.delta + own.nu) ** 2 for own in shares)
        draws *= estimate.sd / np.sqrt(variance).clip(TINY_SD)
        draws += estimate.mean
        return draws

    def new_unit(self, mean: Term, within_row: np.ndarray, group: int, level: float, seed: int) -> Estimate:
        own = self.subjects.groups[group]
        n_units = len(own.units)
        within = within_row[None] @ self.subjects.to_effects
        share = Share(errors=self.subjects, group=own, spread_over=np.full((n_units, 1), n_units**-0.5), within=within)
        (multiplier,) = band_multipliers([[share.sample.with_a_new_unit()]], level, generator_for(mean, seed))
        of_mean = self.contrasts.error(mean.weights)
        of_unit = Error([share], of_mean.least)
        spread = np.hypot(of_unit.spread, of_mean.spread)
        return students(self.mean(mean.weights), spread, of_unit.dof, multiplier, level)
