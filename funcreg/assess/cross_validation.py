"""How well a scalar regression predicts rows that it has not seen."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from funcreg.assess.assessment import Assessment, sizes_of
from funcreg.assess.folds import Split, splits_of
from funcreg.engine.processes import run_all
from funcreg.errors import InputError, counted
from funcreg.families.classes import ClassFamily
from funcreg.families.family import HeldOutRows, Predicted
from funcreg.families.shaped import OutcomeFamily
from funcreg.journal import Journal
from funcreg.models.scalar.measurements import HEADERS
from funcreg.models.scalar.predictors import learn_predictors
from funcreg.models.scalar.study import ScalarStudy
from funcreg.options.fitting import InferenceOptions
from funcreg.options.scalars import FoldOptions, ScalarModelOptions
from funcreg.results.outcome_fit import confusion_of
from funcreg.results.result import NamedTables
from funcreg.results.scalar_fitting import fit_scalars
from funcreg.results.tables import beside_labels


class CrossValidation(Assessment):
    """Its table has a row for each held-out prediction."""

    folder_kind = "cross-validation"
    table_name = "predictions"

    def confusion(self) -> pd.DataFrame:
        """How many held-out rows of each observed class have each class as their likeliest."""
        if "classes" not in self.summary:
            raise InputError("Only ordinal and categorical responses have a confusion table.")
        return confusion_of(self.table, self.summary["classes"])

    def each_table(self) -> NamedTables:
        yield from super().each_table()
        if "classes" in self.summary:
            yield "confusion", self.confusion()


def cross_validation_of(
    study: ScalarStudy,
    folding: FoldOptions,
    model: ScalarModelOptions,
    inference: InferenceOptions,
    executor: Executor | None,
    journal: Journal,
) -> CrossValidation:
    dataset = study.dataset
    predictors = learn_predictors(study.formula, dataset, study.groupings, study.predictor_options, journal)
    if predictors.measure in HEADERS:
        # Every fold needs the whole domain, or it could not predict the outermost rows.
        grid = predictors.fields[0].t
        study = replace(study, predictor_options=replace(study.predictor_options, domain=(grid[0], grid[-1])))
    offset = predictors.rows(dataset).offset
    splits = splits_of(study, folding, inference.seed, journal)
    refit = _Refit(study=study, model=model, inference=inference, offset=offset)
    results = run_folds(refit.held_out, splits, executor, journal)
    figures: dict[str, object] = {
        "formula": study.formula_text,
        "response": study.response.name,
        "family": study.response.family.name,
        "level": inference.level,
        "seed": inference.seed,
        **sizes_of(len(dataset), study.grouping_sizes),
        "folds": int(results["fold"].max()),
        **_scores(study, results),
    }
    family = study.response.family
    observed = family.observed(study.y) if isinstance(family, OutcomeFamily) else {"observed": study.y}
    if isinstance(family, ClassFamily):
        figures["classes"] = list(family.classes)
    predicted = results.drop(columns=["fold", "log_density", "baseline", "converged"])
    # Each fold has its own times for a survival curve, so those columns cannot be stacked.
    predicted = predicted.loc[:, ~predicted.columns.str.startswith("survival(")]
    shown = {"fold": results["fold"], **observed, **dict(predicted.items())}
    return CrossValidation(figures, beside_labels(dataset.covariates, shown), bool(results["converged"].all()), journal)


def run_folds(
    held_out: Callable[[Split], pd.DataFrame], splits: list[Split], executor: Executor | None, journal: Journal
) -> pd.DataFrame:
    """All held-out predictions with their `fold`, in the order of the rows.

    `held_out` refits for one split. Its table is indexed by the row, and has the column `converged`.
    """
    results = pd.concat(run_all(partial(_run_fold, held_out), splits, executor, "fold")).sort_index(kind="stable")
    n_failed = results.loc[~results["converged"], "fold"].nunique()
    if n_failed:
        journal.warn(f"The sampler did not converge in {counted(n_failed, 'fold')}.")
    return results


def _run_fold(held_out: Callable[[Split], pd.DataFrame], split: Split) -> pd.DataFrame:
    fold = split.fold + 1
    try:
        return held_out(split).assign(fold=fold)
    except InputError as error:
        raise InputError(
            f"Without fold {fold}, the other rows are not enough; merge any rare levels. {error}"
        ) from None


@dataclass(frozen=True, kw_only=True)
class _Refit:
    study: ScalarStudy
    model: ScalarModelOptions
    inference: InferenceOptions
    offset: np.ndarray  # rows

    def held_out(self, split: Split) -> pd.DataFrame:
        training = self.study.take(split.train)
        testing = self.study.take(split.test)
        if len(np.unique(training.y)) < 2:
            raise InputError("the response is constant.")
        fit = fit_scalars(training, self.model, self.inference, Journal(quiet=True), one_of_many=True)
        baseline = self.study.response.family.baseline(training.y, self.offset[split.train], self.offset[split.test])
        return pd.DataFrame(fit.predictions(testing.dataset, testing.y), index=split.test).assign(
            baseline=list(baseline), converged=fit.posterior.account.verdict.converged
        )


def _scores(study: ScalarStudy, results: pd.DataFrame) -> dict[str, float | None]:
    column = {name: values.to_numpy() for name, values in results.items()}
    family = study.response.family
    mean = column[family.predicted_name if isinstance(family, OutcomeFamily) else "mean"]
    held_out = HeldOutRows(
        y=study.y,
        predicted=Predicted(mean=mean, lower=column["lower"], upper=column["upper"], further=column),
        log_density=column["log_density"],
        baseline=np.array(results["baseline"].tolist()),
    )
    scores = family.scores(held_out)
    return {name: None if score is None else float(score) for name, score in scores.items()}
