"""A pilot study's units, as the population that planned studies are drawn from."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import cells_of, is_nested
from funcreg.formula.strata import Stratum
from funcreg.formula.terms import Term
from funcreg.models.curve.adaptive.posterior import AdaptivePosterior
from funcreg.models.curve.adaptive.shares import Share
from funcreg.models.curve.bands.multipliers import error_and_variance, largest_errors, multipliers_from, size_of
from funcreg.models.curve.bands.sample import Sample
from funcreg.models.curve.bands.simulations import Population
from funcreg.numerics.linear import chunks, first_of_each
from funcreg.results.curve_fit import CurveFit

FEWEST_DOF = 2
N_STUDIES = 2000  # at each size, which leaves a power known to 0.01
N_ANALYSED = 8  # studies whose multipliers stand for those of all
STUDIES_A_MULTIPLIER = 500
MOST_ANALYSED_UNITS = 100  # beyond, a multiplier hardly changes


@dataclass(frozen=True, kw_only=True)
class _PilotGroup:
    samples: dict[int, Sample]  # by the contrast's place in its family
    units_per_cell: float | None  # the pilot's units in each of its cells; None for items, which the study keeps

    def growth(self, n: int) -> float:
        """How many times as large the group is in a study with n units in each cell."""
        return 1.0 if self.units_per_cell is None else n / self.units_per_cell


@dataclass(frozen=True, kw_only=True)
class Pilot:
    groups: list[_PilotGroup]
    n_contrasts: int  # that share a band. The first is the planned one
    recruited: Stratum  # the subjects, or the clinics that hold them
    n_cells: int  # the planned study's groups of units

    @property
    def dof(self) -> float:
        return sum(group.samples[0].dof for group in self._contributing if group.units_per_cell is not None)

    def power(self, n: int, effects: list[np.ndarray], level: float, rng: np.random.Generator) -> np.ndarray:
        """For each effect, channels x points: the share of studies with n a group whose band finds it, where it is."""
        multipliers = np.resize([self._multiplier(n, level, rng) for _ in range(N_ANALYSED)], N_STUDIES)
        planned = [group.samples[0].grown(group.growth(n)) for group in self._contributing]
        populations = [Population([group.samples[0]]) for group in self._contributing]
        size = size_of(planned)
        n_found = np.zeros(len(effects))
        for batch in chunks(N_STUDIES, max(effects[0].size, n)):
            n_studies = batch.stop - batch.start
            parts = [
                (sample, population.resampled(n_studies, rng, group.growth(n))[0])
                for sample, population, group in zip(planned, populations, self._contributing)
            ]
            error, variance = error_and_variance(parts, size)
            half_width = multipliers[batch, None, None] * np.sqrt(variance)
            for number, effect in enumerate(effects):
                is_found = np.sign(effect) * (effect / size + error) > half_width
                n_found[number] += is_found.any((1, 2)).sum()
        return n_found / N_STUDIES

    @property
    def _contributing(self) -> list[_PilotGroup]:
        """The groups that add to the planned contrast's error."""
        return [group for group in self.groups if 0 in group.samples]

    def _multiplier(self, n: int, level: float, rng: np.random.Generator) -> float:
        """Of one planned study, found as its own fit would find it."""
        family: list[list[Sample]] = [[] for _ in range(self.n_contrasts)]
        for group in self.groups:
            n_units = len(next(iter(group.samples.values())).weights)
            growth = min(group.growth(n), max(MOST_ANALYSED_UNITS / n_units, 1))
            drawn = Population(list(group.samples.values())).one_study(growth, rng)
            for contrast, sample in zip(group.samples, drawn):
                family[contrast].append(replace(sample, weights=sample.weights * np.sqrt(growth / group.growth(n))))
        return float(multipliers_from(largest_errors(family, STUDIES_A_MULTIPLIER, rng), level)[0])


def pilot_of(fit: CurveFit, term: Term) -> Pilot:
    """A pilot's mean stands for both groups of a planned comparison."""
    posterior = fit.posterior
    assert isinstance(posterior, AdaptivePosterior)
    design = fit.design
    strata = design.independent_strata
    recruited = next(stratum for stratum in strata if is_nested(design.subjects.unit, stratum.unit))
    cell = _cells(design, recruited)
    others = [own for own in fit.reported if own.family == term.family and own.kind == term.kind and own is not term]

    groups: dict[int, _PilotGroup] = {}
    for contrast, own in enumerate([term, *others]):
        for share in posterior.contrasts.error(own.weights).shares:
            _refuse_too_few(share, recruited)
            units = share.group.units
            is_recruited = share.errors is posterior.contrasts.errors[strata.index(recruited)]
            units_per_cell = len(units) / len(np.unique(cell[units])) if is_recruited else None
            group = groups.setdefault(id(share.group), _PilotGroup(samples={}, units_per_cell=units_per_cell))
            group.samples[contrast] = share.sample
    found = list(groups.values())
    if term.kind == "mean":
        # Both groups will meet the same items, whose own effects then cancel.
        (first,) = (group for group in found if group.units_per_cell is not None)
        # A `group` of its own makes the second sample independent of the first.
        second = replace(first, samples={0: replace(first.samples[0], group=object())})
        return Pilot(groups=[first, second], n_contrasts=1, recruited=recruited, n_cells=2)
    return Pilot(groups=found, n_contrasts=1 + len(others), recruited=recruited, n_cells=cell.max() + 1)


def _cells(design: Design, stratum: Stratum) -> np.ndarray:
    """For each unit, its combination of the factors that stay the same within units."""
    first = first_of_each(stratum.unit)
    factors = [own for own in design.variables if own.levels and own.name not in stratum.slopes]
    codes = [design.training.groupby(own.columns, observed=True).ngroup().to_numpy()[first] for own in factors]
    return cells_of(codes, len(first))


def _refuse_too_few(share: Share, recruited: Stratum) -> None:
    if share.sample.is_lone.any() or round(share.nu) < FEWEST_DOF:
        raise InputError(
            f"The pilot has too few {recruited.name or 'curve'}s to show how they vary: each of its groups needs "
            f"at least {FEWEST_DOF + 1}, and one more for each covariate."
        )
