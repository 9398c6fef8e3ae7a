"""From a study to its fit."""

from importlib.metadata import version

import numpy as np
import pandas as pd

from funcreg.engine.processes import available_cores
from funcreg.engine.sampling import Run
from funcreg.errors import counted
from funcreg.formula.design import design_of
from funcreg.formula.reported import terms_of
from funcreg.formula.terms import Term
from funcreg.journal import Journal
from funcreg.models.curve.counts.choosing import choose_link, refuse_impossible_reference, unfit_values
from funcreg.models.curve.counts.model import fit_counts
from funcreg.models.curve.model import CurveProblem, choose_model
from funcreg.models.curve.study import CurveStudy
from funcreg.models.curve.wild import wild_curves
from funcreg.models.posterior import Account
from funcreg.models.scalar.checks import determined_directions
from funcreg.models.scalar.model import Regression, model_for
from funcreg.models.scalar.outliers import warn_of_outliers
from funcreg.models.scalar.predictors import learn_predictors
from funcreg.models.scalar.preparing import labelled
from funcreg.models.scalar.study import ScalarStudy
from funcreg.options.curves import CurveModelOptions
from funcreg.options.fitting import InferenceOptions
from funcreg.options.scalars import ScalarModelOptions
from funcreg.results.count_fit import CountFit
from funcreg.results.curve_fit import MOST_FITTED_ROWS, CurveFit
from funcreg.results.fit import Provenance
from funcreg.results.scalar_fit import ScalarFit
from funcreg.results.tables import beside_labels


def fit_curves(
    study: CurveStudy,
    options: CurveModelOptions,
    inference: InferenceOptions,
    journal: Journal,
    *,
    equivalent_within: float | None = None,
    against: float | None = None,
    one_of_many: bool = False,
) -> CurveFit:
    dataset = study.dataset
    trajectories = study.trajectories
    design = design_of(study.formula, dataset, study.groupings, journal)
    terms = terms_of(design)
    wild = wild_curves(trajectories, design)
    if len(wild):
        journal.warn(
            f"{counted(len(wild), 'wild curve')}, far from the typical one, may hide real effects: "
            f"{dataset.labels(wild)}."
        )
    problem = CurveProblem(trajectories=trajectories, design=design, terms=terms)
    run = _run(inference, one_of_many)
    link = choose_link(dataset, problem, options, journal)
    if link is None:
        posterior = choose_model(trajectories, options, journal).fit(problem, options, run, journal)
    else:
        refuse_impossible_reference(against, link, options)
        posterior = fit_counts(problem, link, options, run, journal)
    if trajectories.values.size > MOST_FITTED_ROWS:
        journal.note(
            f"With over {MOST_FITTED_ROWS:,} observations, fitted.csv is not written; fit.fitted() has its rows."
        )
    provenance = _provenance(
        study,
        posterior.account,
        inference,
        journal,
        kind="mean" if study.formula_text is None else "function-on-scalar",
        groupings=design.groupings,
        prior_only=options.prior_only,
        equivalent_within=equivalent_within,
        against=against,
    )
    kind: type[CurveFit] = CurveFit if link is None else CountFit
    fit = kind(
        provenance=provenance,
        posterior=posterior,
        reported=terms,
        trajectories=trajectories,
        steps=study.steps,
        labels=beside_labels(dataset.covariates, {"source": pd.array(np.asarray(dataset.places), "str")}),
        design=design,
    )
    if link is None and options.family is None and not (one_of_many or options.prior_only):
        _warn_of_negative_counts(fit, study, journal)
    return fit


def _warn_of_negative_counts(fit: CurveFit, study: CurveStudy, journal: Journal) -> None:
    if unfit_values("poisson", study.dataset, study.trajectories) or not np.nanmax(study.trajectories.values) > 1:
        return
    if any(fit.estimate(term).band_lower.min() < 0 for term in fit.reported if term.kind == "mean"):
        journal.warn(
            "The values are whole numbers and never negative, yet a mean's band goes below zero. "
            "If they count events, use --family poisson."
        )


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
    smoothness = options.smoothness or family.default_smoothness
    regression = Regression(
        y=y, family=family, rows=rows, predictors=predictors, is_local=smoothness == "local", noise_sd=study.noise_sd
    )
    posterior = model_for(regression)(regression, options, _run(inference, one_of_many), journal)

    predicted = posterior.predict(rows, predictors.gap_variance(dataset, posterior.coefficients.betas), inference.level)
    fitted = predicted.pop("mean")
    directions = determined_directions(posterior, regression, fitted, journal)
    if not options.prior_only and study.noise_sd != 0:
        for warning in family.warnings(y, fitted, rows.fixed):
            journal.warn(warning)
        warn_of_outliers(posterior, regression, fitted, dataset, journal)
    provenance = _provenance(
        study,
        posterior.account,
        inference,
        journal,
        kind="scalar-on-function",
        groupings=study.grouping_sizes,
        prior_only=options.prior_only,
    )
    return ScalarFit(
        provenance=provenance,
        posterior=posterior,
        reported=[Term(name=field.name, kind="coefficient", family=field.name) for field in predictors.fields],
        response=study.response,
        preparation=study.preparation,
        predictors=predictors,
        smoothness=smoothness,
        observations=rows.observations,
        in_sample=pd.DataFrame({"observed": y, "fitted": fitted, "residual": y - fitted, **predicted}),
        directions=directions,
    )


def _run(inference: InferenceOptions, one_of_many: bool) -> Run:
    """A fold or a shuffle keeps to one core, as others run beside it."""
    cores = 1 if one_of_many else available_cores()
    return Run(method=inference.method, seed=int(inference.seed), cores=cores, quiet=one_of_many)


def _provenance(
    study: CurveStudy | ScalarStudy,
    account: Account,
    inference: InferenceOptions,
    journal: Journal,
    *,
    kind: str,
    groupings: dict[str, int],
    prior_only: bool,
    equivalent_within: float | None = None,
    against: float | None = None,
) -> Provenance:
    if not account.verdict.converged:
        journal.warn(account.verdict.sentence)
    if prior_only:
        journal.warn("These are draws from the prior alone: the response set only the scale of the default priors.")
    return Provenance(
        kind=kind,
        source=study.dataset.source,
        formula=study.formula_text,
        subject=next(iter(groupings), None),
        groupings=groupings,
        n_curves=len(study.dataset),
        n_units=next(iter(groupings.values()), len(study.dataset)),
        level=inference.level,
        seed=inference.seed,
        prior_only=prior_only,
        notes=journal.notes,
        warnings=journal.warnings,
        versions={"funcreg": version("funcreg"), "Stan": account.verdict.stan_version, "NumPy": np.__version__},
        equivalent_within=equivalent_within,
        against=against,
    )
