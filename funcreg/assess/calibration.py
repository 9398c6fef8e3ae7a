"""How often a comparison claims a difference on the user's own curves once its labels are shuffled."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.assess.assessment import Assessment, sizes_of
from funcreg.curves.names import resolve
from funcreg.engine.processes import run_all
from funcreg.errors import InputError, counted
from funcreg.formula.design import Design, design_of
from funcreg.formula.groupings.grouping import are_the_same, cells_of, is_nested
from funcreg.formula.strata import Stratum
from funcreg.formula.terms import Term
from funcreg.formula.variables import Variable
from funcreg.journal import Journal
from funcreg.models.curve.study import CurveStudy
from funcreg.numerics.linear import TINY, first_of_each, members
from funcreg.options.curves import CurveModelOptions, ShuffleOptions
from funcreg.options.fitting import InferenceOptions
from funcreg.results.curve_fit import CurveFit
from funcreg.results.curve_fitting import fit_curves

MOST_TRIES_A_SHUFFLE = 20  # a shuffle can empty a cell of a small design by chance


class Calibration(Assessment):
    """Its table has a row for each shuffle."""

    folder_kind = "calibration"
    table_name = "shuffles"


def calibration_of(
    study: CurveStudy,
    shuffling: ShuffleOptions,
    model: CurveModelOptions,
    inference: InferenceOptions,
    executor: Executor | None,
    journal: Journal,
) -> Calibration:
    design = design_of(study.formula, study.dataset, study.groupings, journal)
    variable = _shuffled_variable(design, shuffling.term)
    carrier = _carrier(design, variable)
    if carrier is None:
        journal.note(f"'{variable.name}' is shuffled within each {design.subjects.name}.")
    else:
        journal.note(f"'{variable.name}' is shuffled from {carrier.name or 'curve'} to {carrier.name or 'curve'}.")
    shuffle = _Shuffle(study, design, variable, model, inference)
    table = pd.DataFrame(run_all(shuffle.outcome, range(shuffling.repeats), executor, "shuffle"))
    n_failed = int((~table["converged"]).sum())
    if n_failed:
        journal.warn(f"{counted(n_failed, 'shuffled fit')} did not converge.")
    figures = {
        "formula": study.formula_text,
        "term": variable.name,
        "level": inference.level,
        "seed": inference.seed,
        **sizes_of(len(study.dataset), design.groupings),
        "repeats": shuffling.repeats,
        "false_positive_rate": float(table["claimed"].mean()),
        "interval": _exact_interval(int(table["claimed"].sum()), shuffling.repeats),
    }
    return Calibration(figures, table, not n_failed, journal)


def shuffled_rows(design: Design, variable: Variable, rng: np.random.Generator) -> np.ndarray:
    """For each curve, the curve whose value of the variable it takes."""
    carrier = _carrier(design, variable)
    if carrier is None:
        return _shuffled_within_subjects(design, variable, rng)
    return _shuffled_between_units(design, carrier, variable, rng)


def _value_codes(design: Design, variable: Variable) -> np.ndarray:
    """For each curve, a number that it shares with those that have the same value of the variable."""
    return design.training.groupby(variable.columns, observed=True).ngroup().to_numpy()


def _carrier(design: Design, variable: Variable) -> Stratum | None:
    """The stratum with the largest units that each have one value of the variable."""
    carriers = [stratum for stratum in design.strata if variable.name not in stratum.slopes]
    return min(carriers, key=lambda stratum: stratum.n_units, default=None)


def _shuffled_within_subjects(design: Design, variable: Variable, rng: np.random.Generator) -> np.ndarray:
    """A subject's trials of one condition stay together, so what the subject does in it stays in the data."""
    condition = _value_codes(design, variable)
    donors = np.arange(len(condition))
    for curves in members(design.subjects.unit):
        _, first, own_condition = np.unique(condition[curves], return_index=True, return_inverse=True)
        donors[curves] = curves[rng.permutation(first)][own_condition]
    return donors


def _shuffled_between_units(
    design: Design, carrier: Stratum, variable: Variable, rng: np.random.Generator
) -> np.ndarray:
    """Whole units swap values, among those that are alike in their other factors and in the groupings around them."""
    first = first_of_each(carrier.unit)
    factors = [own for own in design.variables if own.levels and own is not variable and own.name not in carrier.slopes]
    alike_in = [_value_codes(design, own) for own in factors]
    alike_in += [own.unit for own in design.strata if own is not carrier and is_nested(carrier.unit, own.unit)]
    donors = first.copy()
    for units in members(cells_of([codes[first] for codes in alike_in], len(first))):
        donors[units] = first[rng.permutation(units)]
    return donors[carrier.unit]


def _shuffled_variable(design: Design, name: str | None) -> Variable:
    by_name = {variable.name: variable for variable in design.variables}
    if not by_name:
        raise InputError("The formula has no term to shuffle.")
    return by_name[resolve(name, by_name, "term")] if name else design.variables[0]


@dataclass(frozen=True)
class _Shuffle:
    study: CurveStudy
    design: Design
    variable: Variable
    model: CurveModelOptions
    inference: InferenceOptions

    def outcome(self, number: int) -> dict[str, float]:
        """A row of shuffles.csv."""
        fit = self._first_possible_fit(np.random.default_rng([self.inference.seed, number]))
        effects = [term for term in fit.reported if term.family == self.variable.name and term.kind != "mean"]
        reach = max(_reach(fit, term) for term in effects)
        return {
            "shuffle": number + 1,
            "claimed": bool(reach > 1),
            "reach": reach,
            "converged": fit.posterior.account.verdict.converged,
        }

    def _first_possible_fit(self, rng: np.random.Generator) -> CurveFit:
        for _ in range(MOST_TRIES_A_SHUFFLE - 1):
            try:
                return self._fit(rng)
            except InputError:
                continue
        return self._fit(rng)

    def _donors(self, rng: np.random.Generator) -> np.ndarray:
        """A shuffle of few units often gives the same groups again, whose true effect would count as a false one."""
        value = _value_codes(self.design, self.variable)
        for _ in range(MOST_TRIES_A_SHUFFLE):
            donors = shuffled_rows(self.design, self.variable, rng)
            if not are_the_same(value[donors], value) or not self.variable.levels:
                break
        return donors

    def _fit(self, rng: np.random.Generator) -> CurveFit:
        dataset = self.study.dataset
        donors = self._donors(rng)
        shuffled = {column: dataset.covariates[column].array[donors] for column in self.variable.columns}
        study = replace(self.study, dataset=replace(dataset, covariates=dataset.covariates.assign(**shuffled)))
        inference = replace(self.inference, seed=int(rng.integers(2**31)))
        return fit_curves(study, self.model, inference, Journal(quiet=True), one_of_many=True)


def _reach(fit: CurveFit, term: Term) -> float:
    """The largest effect that could be claimed, as a share of the band's half-width."""
    estimate = fit.estimate(term)
    shares = np.abs(estimate.mean) / estimate.half_width_towards_zero.clip(TINY)
    can_show = fit.axes(term).can_show
    return float(shares.max(where=True if can_show is None else can_show, initial=0))


def _exact_interval(claims: int, repeats: int) -> list[float]:
    """Clopper and Pearson's 95% interval."""
    from scipy.special import betaincinv

    lower = betaincinv(claims, repeats - claims + 1, 0.025) if claims else 0
    upper = betaincinv(claims + 1, repeats - claims, 0.975) if claims < repeats else 1
    return [float(lower), float(upper)]
