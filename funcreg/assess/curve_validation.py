"""How well curves are predicted from curves that the fit has not seen."""

from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd

from funcreg.assess.assessment import sizes_of
from funcreg.assess.cross_validation import CrossValidation, run_folds
from funcreg.assess.folds import Split, splits_of
from funcreg.journal import Journal
from funcreg.models.surface.predictors import learn_curve_predictors
from funcreg.models.surface.study import SurfaceStudy
from funcreg.numerics.linear import root_mean_square
from funcreg.options.scalars import FoldOptions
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
    # A fault of all the rows is raised here, so that no fold is blamed for it.
    learn_curve_predictors(study, [], journal)
    splits = splits_of(study, folding, chosen.inference.seed, journal)
    results = run_folds(partial(_held_out, study, chosen), splits, executor, journal)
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
        **sizes_of(len(study.dataset), groupings),
        "folds": int(results["fold"].max()),
        "rmse": root_mean_square(results["mean"] - observed),
        "baseline": baseline,
        "baseline_rmse": baseline,
        "coverage": float(observed.between(results["lower"], results["upper"]).mean()),
    }
    rows = results.index.to_numpy()
    shown = results[["source", "fold", "t", "observed", "mean", "lower", "upper", "unfamiliar"]].reset_index(drop=True)
    table = beside_labels(study.dataset.covariates.iloc[rows], dict(shown.items()))
    return CurveValidation(figures, table, bool(results["converged"].all()), journal)


def _held_out(study: SurfaceStudy, chosen: FitFunctionOnFunction, split: Split) -> pd.DataFrame:
    """A row for each observed point, indexed by its curve."""
    training = study.take(split.train)
    testing = study.take(split.test)
    fit = fit_surfaces(training, chosen, Journal(quiet=True), one_of_many=True)
    predicted = fit.predictions(testing.dataset)
    values = testing.trajectories.values[:, 0]
    curve, point = np.nonzero(~np.isnan(values))
    columns = {
        "source": np.asarray(testing.dataset.places)[curve],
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
