"""How well a scalar regression predicts rows that it has not seen."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from funcreg.assess.assessment import Assessment
from funcreg.curves.names import resolve
from funcreg.engine.processes import run_all
from funcreg.errors import InputError, counted
from funcreg.families.response import inverse_link, log_density
from funcreg.journal import Journal
from funcreg.models.scalar.measurements import HEADERS, grid_for, settings_of
from funcreg.models.scalar.predictors import learn_predictors
from funcreg.models.scalar.study import ScalarStudy
from funcreg.numerics.linear import root_mean_square
from funcreg.options.declaring import check, whole_number
from funcreg.options.fitting import InferenceOptions
from funcreg.options.scalars import FoldOptions, ScalarModelOptions
from funcreg.results.fitting import fit_scalars
from funcreg.results.tables import beside_labels
from funcreg.store.saving import FORMAT

DEFAULT_FOLDS = 10


def cross_validation_of(
    problem: ScalarStudy,
    folding: FoldOptions,
    model: ScalarModelOptions,
    inference: InferenceOptions,
    executor: Executor | None,
    journal: Journal,
) -> Assessment:
    chosen = problem.predictor_options
    if chosen.measure in HEADERS:
        # Every fold needs the whole domain, or it could not predict the outermost rows.
        grid = grid_for(settings_of(problem.dataset, chosen.measure), chosen.measure, chosen.domain, chosen.period)
        problem = replace(problem, predictor_options=replace(chosen, domain=(grid[0], grid[-1])))
    predictors = learn_predictors(problem.formula, problem.dataset, problem.subject, chosen, journal)
    offset = predictors.rows(problem.dataset).offset
    fold = _folds(problem, folding.folds, folding.fold_column, inference.seed)
    held_out = partial(_held_out, problem, model, inference, fold, offset)
    parts = run_all(held_out, list(range(fold.max() + 1)), executor, "fold")
    results = pd.concat(parts).sort_index()
    if n_failed := results.loc[~results["converged"], "fold"].nunique():
        journal.warn(f"The sampler did not converge in {counted(n_failed, 'fold')}.")
    summary = _summary(problem, inference, results) | {
        "converged": not n_failed,
        "notes": journal.notes,
        "warnings": journal.warnings,
    }
    shown = results[["fold", "observed", "mean", "lower", "upper", "unfamiliar"]]
    return Assessment(summary, beside_labels(problem.dataset.covariates, dict(shown.items())))


def _folds(problem: ScalarStudy, n_folds: int | None, column: str | None, seed: int) -> np.ndarray:
    covariates = problem.dataset.covariates
    unit = pd.factorize(covariates[problem.subject])[0] if problem.subject else np.arange(len(covariates))
    if column is None:
        n_folds = min(DEFAULT_FOLDS, unit.max() + 1) if n_folds is None else n_folds
        check("folds", n_folds, whole_number(2, unit.max() + 1))
        order = np.random.default_rng(seed).permutation(unit.max() + 1)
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


def _held_out(
    problem: ScalarStudy,
    model: ScalarModelOptions,
    inference: InferenceOptions,
    fold: np.ndarray,
    offset: np.ndarray,
    number: int,
) -> pd.DataFrame:
    train, test = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
    training, y = replace(problem, dataset=problem.dataset.take(train), y=problem.y[train]), problem.y[test]
    try:
        if not np.ptp(training.y):
            raise InputError("the response is constant.")
        fit = fit_scalars(training, model, inference, Journal(quiet=True), one_of_many=True)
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


def _summary(problem: ScalarStudy, inference: InferenceOptions, results: pd.DataFrame) -> dict[str, Any]:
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
        "level": inference.level,
        "seed": inference.seed,
        "n_curves": len(y),
        "n_units": problem.dataset.covariates[problem.subject].nunique() if problem.subject else len(y),
        "folds": int(results["fold"].max()),
        **{name: None if score is None else float(score) for name, score in scores.items()},
    }
