"""From a study with curves as predictors to its fit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.formula.terms import Term
from funcreg.journal import Journal
from funcreg.models.scalar.checks import determined_directions
from funcreg.models.scalar.group_curves import terms_of_fields
from funcreg.models.scalar.images.prior import with_likeliest_prior
from funcreg.models.scalar.lags.serial import allowing_for_time
from funcreg.models.scalar.model import Regression, model_for
from funcreg.models.scalar.outliers import warn_of_outliers
from funcreg.models.scalar.posterior import ScalarPosterior
from funcreg.models.scalar.predictors import learn_predictors
from funcreg.models.scalar.preparing import labelled
from funcreg.models.scalar.shaped.posterior import OutcomePosterior
from funcreg.models.scalar.smoothness import with_smoothness
from funcreg.models.scalar.study import ScalarStudy
from funcreg.options.fitting import InferenceOptions
from funcreg.options.scalars import ScalarModelOptions
from funcreg.results.image_fit import ImageFit
from funcreg.results.outcome_fit import OutcomeFit, outcomes_in_sample
from funcreg.results.provenance import provenance_of, run_of
from funcreg.results.scalar_fit import ScalarFit


def fit_scalars(
    study: ScalarStudy,
    options: ScalarModelOptions,
    inference: InferenceOptions,
    journal: Journal,
    *,
    one_of_many: bool = False,
) -> ScalarFit:
    plain = _regression(study, journal)
    if plain.predictors.measure == "images":
        options = replace(options, smoothness="uniform")
    smoothness, regression = with_smoothness(plain, options, journal)
    posterior = model_for(regression)(regression, options, run_of(inference, one_of_many), journal)
    if study.preparation.lagging and not options.prior_only:
        posterior = allowing_for_time(posterior, regression)

    in_sample, fitted = _in_sample(posterior, regression, study.dataset, inference.level)
    directions = determined_directions(posterior, regression, fitted, journal)
    if not options.prior_only and study.noise_sd != 0:
        _warn_of_misfit(posterior, regression, fitted, study.dataset, journal)
    provenance = provenance_of(
        study,
        posterior.account,
        inference,
        journal,
        kind="scalar-on-function",
        groupings=study.grouping_sizes,
        prior_only=options.prior_only,
    )
    return _kind_of_fit(posterior, plain)(
        provenance=provenance,
        posterior=posterior,
        reported=_reported(posterior, plain, study.response.name),
        response=study.response,
        preparation=study.preparation,
        predictors=plain.predictors,
        smoothness=smoothness,
        observations=plain.rows.observations,
        in_sample=in_sample,
        directions=directions,
    )


def _regression(study: ScalarStudy, journal: Journal) -> Regression:
    """Before its smoothness is chosen."""
    dataset = study.dataset
    family = study.response.family
    predictors = learn_predictors(study.formula, dataset, study.groupings, study.predictor_options, journal)
    predictors = labelled(predictors, study.preparation, study.recording_options)
    rows = predictors.rows(dataset)
    if predictors.measure == "images":
        predictors = with_likeliest_prior(predictors, rows, study.y, family, journal)
    predictors.fields[0].warn_of_limits(dataset, rows.observations[0], study.noise_sd is not None, journal)
    return Regression(
        y=study.y, family=family, rows=rows, predictors=predictors, is_local=False, noise_sd=study.noise_sd
    )


def _in_sample(
    posterior: ScalarPosterior, regression: Regression, dataset: Dataset, level: float
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table of fitted values, and one number for each row."""
    if isinstance(posterior, OutcomePosterior):
        return outcomes_in_sample(posterior, regression, dataset, level)
    gap_variance = regression.predictors.gap_variance(dataset, posterior.coefficients.betas)
    predicted = posterior.predict(regression.rows, gap_variance, level)
    fitted = predicted.pop("mean")
    y = regression.y
    return pd.DataFrame({"observed": y, "fitted": fitted, "residual": y - fitted, **predicted}), fitted


def _warn_of_misfit(
    posterior: ScalarPosterior, regression: Regression, fitted: np.ndarray, dataset: Dataset, journal: Journal
) -> None:
    for warning in regression.family.warnings(regression.y, fitted, regression.rows.fixed):
        journal.warn(warning)
    warn_of_outliers(posterior, regression, fitted, dataset, journal)


def _reported(posterior: ScalarPosterior, regression: Regression, response: str) -> list[Term]:
    terms = terms_of_fields(regression.predictors.fields)
    return posterior.for_each_class(terms, response) if isinstance(posterior, OutcomePosterior) else terms


def _kind_of_fit(posterior: ScalarPosterior, regression: Regression) -> type[ScalarFit]:
    if isinstance(posterior, OutcomePosterior):
        return OutcomeFit
    return ImageFit if regression.predictors.measure == "images" else ScalarFit
