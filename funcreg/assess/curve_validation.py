"""How well curves are predicted from curves that the fit has not seen."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.assess.cross_validation import CrossValidation
from funcreg.assess.folds import Split, splits_of
from funcreg.engine.processes import run_all
from funcreg.errors import InputError, counted
from funcreg.families import family_named
from funcreg.families.response import Response
from funcreg.formula.variables import Variable
from funcreg.journal import Journal
from funcreg.models.scalar.study import ScalarStudy
from funcreg.models.surface.predictors import learn_curve_predictors
from funcreg.models.surface.study import SurfaceStudy
from funcreg.numerics.linear import root_mean_square
from funcreg.options.scalars import FoldOptions, PredictorOptions
from funcreg.options.surfaces import FitFunctionOnFunction
from funcreg.results.surface_fitting import fit_surfaces
from funcreg.results.tables import beside_labels


class CurveValidation(CrossValidation):
    """Its table has a row for each observed point of each held-out curve."""


def curve_validation_of(
    study: SurfaceStudy,
    chosen: FitFunctionOnFunction,
    folding: FoldOptions,
    executor: Executor | None,
    journal: Journal,
) -> CurveValidation:
    # What is wrong with all the rows is said here, and not laid to a fold.
    learn_curve_predictors(study, [], journal)
    splits = splits_of(_with_one_number(study, chosen), folding, chosen.inference.seed, journal)
    refit = _Refit(study=study, chosen=chosen, splits=splits)
    results = pd.concat(run_all(refit.held_out, range(len(splits)), executor, "fold")).sort_index(kind="stable")
    n_failed = results.loc[~results["converged"], "fold"].nunique()
    if n_failed:
        journal.warn(f"The sampler did not converge in {counted(n_failed, 'fold')}.")
    observed = results["observed"]
    baseline = root_mean_square(results["baseline"] - observed)
    groupings = {grouping.name: grouping.n_levels for grouping in study.groupings if grouping.name}
    figures = {
        "formula": study.formula_text,
        "response": study.trajectories.channels[0],
        "axis_label": study.trajectories.axis_label,
        "value_label": study.trajectories.channel_labels[0],
        "family": "gaussian",
        "level": chosen.inference.level,
        "seed": chosen.inference.seed,
        "n_curves": len(study.dataset),
        "n_units": next(iter(groupings.values()), len(study.dataset)),
        "groupings": groupings,
        "folds": int(results["fold"].max()),
        "rmse": root_mean_square(results["mean"] - observed),
        "baseline": baseline,
        "baseline_rmse": baseline,
        "coverage": float(observed.between(results["lower"], results["upper"]).mean()),
    }
    rows = results.index.to_numpy()
    shown = results[["source", "fold", "t", "observed", "mean", "lower", "upper", "unfamiliar"]].reset_index(drop=True)
    table = beside_labels(study.dataset.covariates.iloc[rows], dict(shown.items()))
    return CurveValidation(figures, table, not n_failed, journal)


@dataclass(frozen=True, kw_only=True)
class _Refit:
    study: SurfaceStudy
    chosen: FitFunctionOnFunction
    splits: list[Split]

    def held_out(self, number: int) -> pd.DataFrame:
        """Indexed by the curve."""
        split = self.splits[number]
        training = self.study.take(split.train)
        testing = self.study.take(split.test)
        try:
            fit = fit_surfaces(training, self.chosen, Journal(quiet=True), one_of_many=True)
            predicted = fit.predictions(testing.dataset)
        except InputError as error:
            raise InputError(
                f"Without fold {split.fold + 1}, the other rows are not enough; merge any rare levels. {error}"
            ) from None
        values = testing.trajectories.values[:, 0]
        curve, point = np.nonzero(~np.isnan(values))
        columns = {
            "source": np.asarray(testing.dataset.places)[curve],
            "fold": split.fold + 1,
            "t": testing.trajectories.t[point],
            "observed": values[curve, point],
            "mean": predicted.mean[curve, point],
            "lower": predicted.lower[curve, point],
            "upper": predicted.upper[curve, point],
            "unfamiliar": fit.is_unfamiliar(testing.dataset)[curve],
            "baseline": np.nanmean(training.trajectories.values[:, 0], axis=0)[point],
            "converged": fit.posterior.account.verdict.converged,
        }
        return pd.DataFrame(columns, index=split.test[curve])


def _with_one_number(study: SurfaceStudy, chosen: FitFunctionOnFunction) -> ScalarStudy:
    """The same rows with each curve's average as the response, so that they are dealt out as any others are."""
    name = study.trajectories.channels[0]
    return ScalarStudy(
        dataset=study.dataset,
        formula_text=str(study.formula_text),
        formula=study.formula,
        response=Response(Variable(name=name, code=name, columns=[], levels=None), family_named("gaussian"), None),
        y=np.nanmean(study.trajectories.values, axis=(1, 2)),
        noise_sd=None,
        groupings=study.groupings,
        predictor_options=PredictorOptions(measure="curves"),
        recording_options=chosen.preparation,
        preparation=study.preparation,
    )
