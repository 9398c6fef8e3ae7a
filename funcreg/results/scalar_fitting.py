"""From a study with curves as predictors to its fit."""

import pandas as pd

from funcreg.formula.terms import Term
from funcreg.journal import Journal
from funcreg.models.scalar.checks import determined_directions
from funcreg.models.scalar.model import Regression, model_for
from funcreg.models.scalar.outliers import warn_of_outliers
from funcreg.models.scalar.predictors import learn_predictors
from funcreg.models.scalar.preparing import labelled
from funcreg.models.scalar.shaped.posterior import OutcomePosterior
from funcreg.models.scalar.smoothness import with_smoothness
from funcreg.models.scalar.study import ScalarStudy
from funcreg.options.fitting import InferenceOptions
from funcreg.options.scalars import ScalarModelOptions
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
    dataset = study.dataset
    y = study.y
    family = study.response.family
    predictors = learn_predictors(study.formula, dataset, study.groupings, study.predictor_options, journal)
    predictors = labelled(predictors, study.preparation, study.recording_options)
    rows = predictors.rows(dataset)
    predictors.fields[0].warn_of_limits(dataset, rows.observations[0], study.noise_sd is not None, journal)
    plain = Regression(y=y, family=family, rows=rows, predictors=predictors, is_local=False, noise_sd=study.noise_sd)
    smoothness, regression = with_smoothness(plain, options, journal)
    posterior = model_for(regression)(regression, options, run_of(inference, one_of_many), journal)

    terms = [Term(name=field.name, kind="coefficient", family=field.name) for field in predictors.fields]
    kind: type[ScalarFit] = ScalarFit
    if isinstance(posterior, OutcomePosterior):
        kind = OutcomeFit
        terms = posterior.for_each_class(terms, study.response.name)
        in_sample, fitted = outcomes_in_sample(posterior, regression, dataset, inference.level)
    else:
        gap_variance = predictors.gap_variance(dataset, posterior.coefficients.betas)
        predicted = posterior.predict(rows, gap_variance, inference.level)
        fitted = predicted.pop("mean")
        in_sample = pd.DataFrame({"observed": y, "fitted": fitted, "residual": y - fitted, **predicted})
    directions = determined_directions(posterior, regression, fitted, journal)
    if not options.prior_only and study.noise_sd != 0:
        for warning in family.warnings(y, fitted, rows.fixed):
            journal.warn(warning)
        warn_of_outliers(posterior, regression, fitted, dataset, journal)
    provenance = provenance_of(
        study,
        posterior.account,
        inference,
        journal,
        kind="scalar-on-function",
        groupings=study.grouping_sizes,
        prior_only=options.prior_only,
    )
    return kind(
        provenance=provenance,
        posterior=posterior,
        reported=terms,
        response=study.response,
        preparation=study.preparation,
        predictors=predictors,
        smoothness=smoothness,
        observations=rows.observations,
        in_sample=in_sample,
        directions=directions,
    )
