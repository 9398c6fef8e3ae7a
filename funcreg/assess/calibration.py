"""How often a comparison claims a difference on the user's own curves once its labels are shuffled."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from funcreg.api.curves import CurveProblem, curve_problem, solve
from funcreg.api.running import check_out, run_of, save_if_asked
from funcreg.assess.assessment import Assessment
from funcreg.curves.names import resolve
from funcreg.engine.processes import run_all
from funcreg.errors import InputError, counted
from funcreg.formula.design import Design, design_of
from funcreg.formula.variables import Variable
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.numerics.linear import members
from funcreg.options import ComparisonOptions, check_count
from funcreg.store.saving import FORMAT

MOST_TRIES_A_SHUFFLE = 20


def calibrate(
    data: Source,
    formula: str,
    *,
    repeats: int = 200,
    term: str | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Assessment:
    """Shuffle `term` (by default the formula's first) in a way that respects subjects, refit, and count the claims.

    The shuffles run on any `executor` that is given. The other keywords are those of `fit_function_on_scalar`;
    `method` is "laplace" unless stated.
    """
    chosen, journal = ComparisonOptions.of(options | {"method": options.get("method") or "laplace"}), Journal()
    check_count("repeats", repeats, 1, 100_000)
    check_out(data, chosen, "calibration")
    problem = curve_problem(data, formula, chosen, journal)
    design = design_of(problem.formula, problem.dataset, problem.subject, journal)
    by_name = {variable.name: variable for variable in design.variables}
    if not by_name:
        raise InputError("The formula has no term to shuffle.")
    variable = by_name[resolve(term, by_name, "term")] if term else design.variables[0]
    where = (
        "within each subject"
        if variable.name in design.within_names
        else f"between {'subjects' if problem.subject else 'curves'}"
    )
    journal.note(f"'{variable.name}' is shuffled {where}.")
    table = pd.DataFrame(
        run_all(partial(_shuffled_fit, problem, design, variable), range(repeats), executor, "shuffle")
    )
    if n_failed := int((~table["converged"]).sum()):
        journal.warn(f"{counted(n_failed, 'shuffled fit')} did not converge.")
    summary = {
        "format": FORMAT,
        "kind": "calibration",
        "formula": formula,
        "term": variable.name,
        "level": chosen.level,
        "seed": chosen.seed,
        "n_curves": len(problem.dataset),
        "n_units": design.n_units,
        "repeats": repeats,
        "false_positive_rate": float(table["claimed"].mean()),
        "interval": _exact_interval(int(table["claimed"].sum()), repeats),
        "converged": not n_failed,
        "notes": journal.notes,
        "warnings": journal.warnings,
    }
    assessment = Assessment(summary, table)
    save_if_asked(assessment, data, chosen)
    return assessment


def shuffled_rows(design: Design, variable: Variable, rng: np.random.Generator) -> np.ndarray:
    """For each curve, the curve whose value of the variable it takes."""
    own = design.training.groupby(variable.columns, observed=True).ngroup().to_numpy()
    source = np.arange(len(own))
    if variable.name in design.within_names:
        # A subject's trials of one condition stay together, so what the subject does in it stays in the data.
        for curves in members(design.unit):
            _, first, condition = np.unique(own[curves], return_index=True, return_inverse=True)
            source[curves] = curves[rng.permutation(first)][condition]
        return source
    # Whole units swap values, among those that are alike in the other between-unit factors.
    first = np.unique(design.unit, return_index=True)[1]
    others = [v for v in design.variables if v.levels and v is not variable and v.name not in design.within_names]
    strata = design.training.iloc[first].groupby(
        [c for v in others for c in v.columns] or np.zeros(len(first)), observed=True
    )
    donors = first.copy()
    for units in members(strata.ngroup().to_numpy()):
        donors[units] = first[rng.permutation(units)]
    return donors[design.unit]


def _shuffled_fit(problem: CurveProblem, design: Design, variable: Variable, number: int) -> dict[str, Any]:
    rng, covariates = np.random.default_rng([problem.options.seed, number]), problem.dataset.covariates
    for tries_left in reversed(range(MOST_TRIES_A_SHUFFLE)):
        rows = shuffled_rows(design, variable, rng)
        shuffled = covariates.assign(**{column: covariates[column].array[rows] for column in variable.columns})
        options = replace(problem.options, seed=int(rng.integers(2**31)))
        try:
            own = replace(problem, dataset=replace(problem.dataset, covariates=shuffled), options=options)
            fit = solve(own, run_of(options, one_of_many=True), Journal(quiet=True))
            break
        except InputError:
            # A shuffle can empty a cell of a small design by chance.
            if not tries_left:
                raise
    estimates = [fit.estimate(term) for term in fit.reported if term.family == variable.name and term.kind != "mean"]
    reach = max((np.abs(e.mean) / (e.band_upper - e.mean).clip(1e-300)).max() for e in estimates)
    return {
        "shuffle": number + 1,
        "claimed": bool(reach > 1),
        "reach": reach,
        "converged": fit.outcome.verdict.converged,
    }


def _exact_interval(claims: int, repeats: int) -> list[float]:
    """Clopper and Pearson's 95% interval."""
    from scipy.special import betaincinv

    lower = betaincinv(claims, repeats - claims + 1, 0.025) if claims else 0
    return [float(lower), float(betaincinv(claims + 1, repeats - claims, 0.975) if claims < repeats else 1)]
