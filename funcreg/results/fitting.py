"""From a study to its fit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.engine.priors import parse_priors
from funcreg.engine.processes import available_cores
from funcreg.engine.sampling import Run
from funcreg.errors import InputError, counted
from funcreg.formula.design import design_of
from funcreg.formula.terms import Term, terms_of
from funcreg.journal import Journal
from funcreg.models.curve.adaptive.model import fit_adaptive
from funcreg.models.curve.adaptive.posterior import AdaptivePosterior
from funcreg.models.curve.kernel.model import fit_kernel
from funcreg.models.curve.kernel.posterior import KernelPosterior
from funcreg.models.curve.study import CurveStudy
from funcreg.models.curve.wild import wild_curves
from funcreg.models.scalar.checks import check_measurements, check_rows, determined_directions
from funcreg.models.scalar.gaussian.model import fit_gaussian
from funcreg.models.scalar.glm.model import fit_glm
from funcreg.models.scalar.predictors import learn_predictors
from funcreg.models.scalar.study import ScalarStudy
from funcreg.options.curves import CurveModelOptions
from funcreg.options.fitting import InferenceOptions
from funcreg.options.scalars import ScalarModelOptions
from funcreg.results.curve_fit import MOST_FITTED_ROWS, CurveFit
from funcreg.results.fit import Record
from funcreg.results.scalar_fit import ScalarFit, predict_rows
from funcreg.results.tables import beside_labels

DEFAULT_SMOOTHNESS = {"gaussian": "local", "bernoulli": "uniform", "poisson": "local"}


def fit_curves(
    study: CurveStudy,
    options: CurveModelOptions,
    inference: InferenceOptions,
    journal: Journal,
    *,
    equivalent_within: float | None = None,
    one_of_many: bool = False,
) -> CurveFit:
    dataset = study.dataset
    trajectories = study.trajectories
    design = design_of(study.formula, dataset, study.subject, journal)
    terms = terms_of(design)
    wild = wild_curves(trajectories, design)
    if len(wild):
        journal.warn(
            f"{counted(len(wild), 'wild curve')}, far from the typical one, may hide real effects: "
            f"{dataset.labels(wild)}."
        )
    run = _run(inference, one_of_many)
    posterior: AdaptivePosterior | KernelPosterior
    if _residual(study, options, journal) == "kernel":
        posterior, outcome = fit_kernel(trajectories, design, options, run, journal)
    else:
        posterior, outcome = fit_adaptive(trajectories, design, terms, options, run, journal)
    if trajectories.values.size > MOST_FITTED_ROWS:
        journal.note(
            f"With over {MOST_FITTED_ROWS:,} observations, fitted.csv is not written; fit.fitted() has its rows."
        )
    record = Record.of(
        inference,
        options.prior_only,
        outcome,
        journal,
        kind="mean" if study.formula_text is None else "function-on-scalar",
        source=dataset.source,
        formula=study.formula_text,
        subject=study.subject,
        n_curves=len(dataset),
        n_units=design.n_units,
        equivalent_within=equivalent_within,
    )
    return CurveFit(
        record=record,
        outcome=outcome,
        reported=terms,
        trajectories=trajectories,
        labels=beside_labels(dataset.covariates, {"source": pd.array(np.asarray(dataset.places), "str")}),
        design=design,
        posterior=posterior,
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
    predictors = learn_predictors(study.formula, dataset, study.subject, study.predictor_options, journal)
    rows = predictors.rows(dataset)
    smoothness = options.smoothness or DEFAULT_SMOOTHNESS[family]
    is_local = smoothness == "local"
    check_measurements(predictors.fields[0], rows.observations[0], dataset, study.noise_sd is not None, journal)
    run = _run(inference, one_of_many)
    if family == "gaussian":
        posterior, outcome, held_out = fit_gaussian(
            y, rows, predictors, is_local, study.noise_sd, options, run, journal
        )
    else:
        posterior, outcome, held_out = fit_glm(family, y, rows, predictors, is_local, options, run)
    names = [f"{name} (covariate)" if name in outcome.parameters else name for name in predictors.coding.names]
    outcome = replace(outcome, parameters=dict(zip(names, posterior.coefficients.T)) | outcome.parameters)

    predicted = predict_rows(posterior, predictors.fields, rows, dataset, inference.level)
    fitted = predicted.pop("mean")
    directions = determined_directions(posterior, rows, predictors, fitted, journal)
    if not options.prior_only and study.noise_sd != 0:
        check_rows(family, y, fitted, rows, held_out, dataset, journal)
    record = Record.of(
        inference,
        options.prior_only,
        outcome,
        journal,
        kind="scalar-on-function",
        source=dataset.source,
        formula=study.formula_text,
        subject=study.subject,
        n_curves=len(y),
        n_units=len(predictors.subjects) or len(y),
    )
    return ScalarFit(
        record=record,
        outcome=outcome,
        reported=[Term(field.name, "coefficient", field.name) for field in predictors.fields],
        response=study.response,
        predictors=predictors,
        posterior=posterior,
        smoothness=smoothness,
        observations=rows.observations,
        in_sample=pd.DataFrame({"observed": y, "fitted": fitted, "residual": y - fitted, **predicted}),
        held_out=held_out,
        directions=directions,
    )


def _run(inference: InferenceOptions, one_of_many: bool) -> Run:
    """A fold or a shuffle keeps to one core, as others run beside it."""
    cores = 1 if one_of_many else available_cores()
    return Run(method=inference.method, seed=int(inference.seed), cores=cores, quiet=one_of_many)


def _residual(study: CurveStudy, options: CurveModelOptions, journal: Journal) -> str:
    reasons = {
        "sparse curves": study.trajectories.own_t is not None,
        "--prior-only": options.prior_only,
        "a prior on a": "a" in parse_priors(options.prior),
    }
    for reason in (reason for reason, holds in reasons.items() if holds):
        if options.residual == "adaptive":
            raise InputError(f"Only the kernel model takes {reason}. Leave out --residual adaptive.")
        journal.note(f"The kernel model is used, for {reason}.")
        return "kernel"
    return options.residual or "adaptive"
