"""How well a scalar regression predicts rows that it has not seen."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from funcreg.api.running import check_out, run_of, save_if_asked
from funcreg.api.scalars import ScalarProblem, scalar_problem, solve
from funcreg.assess.assessment import Assessment
from funcreg.curves.names import resolve
from funcreg.engine.processes import run_all
from funcreg.errors import InputError, counted
from funcreg.families.response import inverse_link, log_density
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.scalar.measurements import HEADERS, grid_for, settings_of
from funcreg.models.scalar.predictors import learn_predictors
from funcreg.numerics.linear import root_mean_square
from funcreg.options import ScalarOptions, check_count
from funcreg.results.tables import beside_labels
from funcreg.store.saving import FORMAT

DEFAULT_FOLDS = 10


def cross_validate(
    data: Source,
    formula: str | None = None,
    *,
    folds: int | None = None,
    fold_column: str | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Assessment:
    """Refit without each fold and predict it. Folds keep subjects whole, and run on any `executor` that is given.

    The other keywords are those of `fit_scalar_on_function`.
    """
    chosen, journal = ScalarOptions.of(options), Journal()
    check_out(data, chosen, "cross-validation")
    problem = scalar_problem(data, formula, chosen, journal, fold_column)
    if problem.measure in HEADERS:
        # Every fold needs the whole domain, or it could not predict the outermost rows.
        grid = grid_for(settings_of(problem.dataset, problem.measure), problem.measure, chosen.domain, chosen.period)
        problem = replace(problem, options=replace(chosen, domain=(grid[0], grid[-1])))
    offset = (
        learn_predictors(problem.formula, problem.dataset, problem.measure, problem.subject, chosen, journal)
        .rows(problem.dataset)
        .offset
    )
    fold = _folds(problem, folds, fold_column)
    parts = run_all(partial(_held_out, problem, fold, offset), list(range(fold.max() + 1)), executor, "fold")
    results = pd.concat(parts).sort_index()
    if n_failed := results.loc[~results["converged"], "fold"].nunique():
        journal.warn(f"The sampler did not converge in {counted(n_failed, 'fold')}.")
    summary = _summary(problem, results) | {
        "converged": not n_failed,
        "notes": journal.notes,
        "warnings": journal.warnings,
    }
    shown = results[["fold", "observed", "mean", "lower", "upper", "unfamiliar"]]
    assessment = Assessment(summary, beside_labels(problem.dataset.covariates, dict(shown.items())))
    save_if_asked(assessment, data, chosen)
    return assessment


def _folds(problem: ScalarProblem, n_folds: int | None, column: str | None) -> np.ndarray:
    covariates = problem.dataset.covariates
    unit = pd.factorize(covariates[problem.subject])[0] if problem.subject else np.arange(len(covariates))
    if column is None:
        n_folds = min(DEFAULT_FOLDS, unit.max() + 1) if n_folds is None else n_folds
        check_count("folds", n_folds, 2, unit.max() + 1)
        order = np.random.default_rng(problem.options.seed).permutation(unit.max() + 1)
        if problem.response.family == "bernoulli":
            # Dealing the units out in order of their outcomes gives every fold its share of events.
            order = order[np.argsort((np.bincount(unit, problem.y) / np.bincount(unit))[order], kind="stable")]
        return np.argsort(order)[unit] % n_folds
    if n_folds is not None:
        raise InputError("Give either --folds or --fold-column.")
    fold = pd.factorize(covariates[resolve(column, covariates.columns)], sort=True)[0]
    if fold.min() < 0 or fold.max() < 1:
        raise InputError(f"The column '{column}' must give every row a fold, and have at least two.")
    for row in np.flatnonzero(pd.Series(fold).groupby(unit).transform("nunique") > 1)[:1]:
        raise InputError(
            f"'{column}' splits {problem.subject} {covariates[problem.subject][row]} over several folds, which would "
            "flatter the model. Keep each subject in one fold, or use --subject none."
        )
    return fold


def _held_out(problem: ScalarProblem, fold: np.ndarray, offset: np.ndarray, number: int) -> pd.DataFrame:
    train, test = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
    training, y = replace(problem, dataset=problem.dataset.take(train), y=problem.y[train]), problem.y[test]
    try:
        if not np.ptp(training.y):
            raise InputError("the response is constant.")
        fit = solve(training, run_of(problem.options, one_of_many=True), Journal(quiet=True))
        table = fit.predictions(problem.dataset.take(test), y)[["mean", "lower", "upper", "log_density", "unfamiliar"]]
    except InputError as error:
        raise InputError(
            f"Without fold {number + 1}, the other rows are not enough; merge any rare levels. {error}"
        ) from None
    family, mean = problem.response.family, training.y.mean()
    if family == "poisson":
        baseline = np.log(training.y.sum() / np.exp(offset[train]).sum()) + offset[test]
    else:
        baseline = np.log(mean / (1 - mean)) if family == "bernoulli" else mean - offset[train].mean() + offset[test]
    return table.set_axis(test).assign(
        fold=number + 1, observed=y, baseline=baseline, converged=fit.outcome.verdict.converged
    )


def _summary(problem: ScalarProblem, results: pd.DataFrame) -> dict[str, Any]:
    family, y, baseline = problem.response.family, problem.y, results["baseline"].to_numpy()
    scores: dict[str, Any] = {}
    if family != "gaussian":
        scores = {"log_loss": -results["log_density"].mean(), "baseline": -log_density(family, y, baseline).mean()}
    if family == "bernoulli":
        # An interval for a probability cannot be held against a single yes or no.
        scores |= {"accuracy": ((results["mean"] > 0.5) == y).mean(), "coverage": None}
        scores["baseline_accuracy"] = max(y.mean(), 1 - y.mean())
    else:
        scores |= {
            "rmse": root_mean_square(results["mean"] - y),
            "baseline": root_mean_square(inverse_link(family, baseline) - y),
            "coverage": ((results["lower"] <= y) & (y <= results["upper"])).mean(),
        }
    return {
        "format": FORMAT,
        "kind": "cross-validation",
        "formula": problem.formula_text,
        "response": problem.response.variable.name,
        "family": family,
        "level": problem.options.level,
        "seed": problem.options.seed,
        "n_curves": len(y),
        "n_units": problem.dataset.covariates[problem.subject].nunique() if problem.subject else len(y),
        "folds": int(results["fold"].max()),
        **{name: None if score is None else float(score) for name, score in scores.items()},
    }
