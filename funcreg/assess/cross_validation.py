"""How well a scalar regression predicts rows that it has not seen."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.assess.assessment import Assessment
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

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | ({"confusion": self.confusion()} if "classes" in self.summary else {})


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
    refit = _Refit(study=study, model=model, inference=inference, splits=splits, offset=offset)
    results = pd.concat(run_all(refit.held_out, range(len(splits)), executor, "fold")).sort_index()
    n_failed = results.loc[~results["converged"], "fold"].nunique()
    if n_failed:
        journal.warn(f"The sampler did not converge in {counted(n_failed, 'fold')}.")
    figures: dict[str, object] = {
        "formula": study.formula_text,
        "response": study.response.name,
        "family": study.response.family.name,
        "level": inference.level,
        "seed": inference.seed,
        "n_curves": len(dataset),
        "n_units": next(iter(study.grouping_sizes.values()), len(dataset)),
        "groupings": study.grouping_sizes,
        "folds": int(results["fold"].max()),
        **_scores(study, results),
    }
    family = study.response.family
    observed = family.observed(study.y) if isinstance(family, OutcomeFamily) else {"observed": study.y}
    if isinstance(family, ClassFamily):
        figures["classes"] = list(family.classes)
    # Each fold has its own times for a survival curve.
    predicted = results.drop(columns=["fold", "log_density", "baseline", "converged"]).filter(regex=r"^(?!survival\()")
    shown = {"fold": results["fold"], **observed, **dict(predicted.items())}
    return CrossValidation(figures, beside_labels(dataset.covariates, shown), not n_failed, journal)


@dataclass(frozen=True, kw_only=True)
class _Refit:
    study: ScalarStudy
    model: ScalarModelOptions
    inference: InferenceOptions
    splits: list[Split]
    offset: np.ndarray  # rows

    def held_out(self, number: int) -> pd.DataFrame:
        split = self.splits[number]
        train = split.train
        test = split.test
        training = self.study.take(train)
        testing = self.study.take(test)
        try:
            if len(np.unique(training.y)) < 2:
                raise InputError("the response is constant.")
            fit = fit_scalars(training, self.model, self.inference, Journal(quiet=True), one_of_many=True)
            predictions = fit.predictions(testing.dataset, testing.y)
        except InputError as error:
            raise InputError(
                f"Without fold {split.fold + 1}, the other rows are not enough; merge any rare levels. {error}"
            ) from None
        return pd.DataFrame(predictions, index=test).assign(
            fold=split.fold + 1,
            baseline=list(self.study.response.family.baseline(training.y, self.offset[train], self.offset[test])),
            converged=fit.posterior.account.verdict.converged,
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
