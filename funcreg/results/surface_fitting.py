"""From a study with curves on both sides to its fit."""

from dataclasses import replace

import numpy as np

from funcreg.formula.design import design_of
from funcreg.formula.reported import terms_of
from funcreg.formula.terms import Term
from funcreg.journal import Journal
from funcreg.models.surface.model import fit_surface_model
from funcreg.models.surface.predictors import learn_curve_predictors
from funcreg.models.surface.problem import SurfaceProblem
from funcreg.models.surface.study import SurfaceStudy
from funcreg.options.surfaces import FitFunctionOnFunction
from funcreg.results.provenance import provenance_of, run_of
from funcreg.results.surface_fit import SurfaceFit
from funcreg.results.tables import labels_of, note_if_too_long


def fit_surfaces(
    study: SurfaceStudy, chosen: FitFunctionOnFunction, journal: Journal, *, one_of_many: bool = False
) -> SurfaceFit:
    response = study.trajectories
    problem = _problem_of(study, journal)
    posterior = fit_surface_model(problem, chosen.model.prior, run_of(chosen.inference, one_of_many), journal)
    if np.isin(np.nan_to_num(response.values), (0, 1)).all():
        journal.warn(
            f"'{response.channels[0]}' is 0 or 1, and is fitted as a number. Predictions may leave that range."
        )
    note_if_too_long(response.values.size, "fitted.csv", "fit.fitted()", journal)
    design = problem.design
    provenance = provenance_of(
        study, posterior.account, chosen.inference, journal, kind="function-on-function", groupings=design.groupings
    )
    return SurfaceFit(
        provenance=provenance,
        posterior=posterior,
        reported=problem.terms,
        trajectories=response,
        steps=study.steps,
        labels=labels_of(study.dataset),
        design=design,
        preparation=study.preparation,
        predictors=problem.predictors,
        fitted_values=posterior.predicted(problem.rows),
    )


def _problem_of(study: SurfaceStudy, journal: Journal) -> SurfaceProblem:
    design = design_of(study.formula, study.dataset, study.groupings, journal)
    of_design = terms_of(design)
    predictors = learn_curve_predictors(study, [term.name for term in of_design], journal)
    # Every term has weights on the design's columns, and then on the curves in same(...).
    terms = [replace(term, weights=np.pad(term.weights, (0, len(predictors.same)))) for term in of_design]
    n_columns = design.rows.shape[1]
    each_slope = np.eye(n_columns + len(predictors.same))[n_columns:]
    for predictor, weights in zip(predictors.same, each_slope):
        terms.append(Term(name=predictor.name, kind="coefficient", family=predictor.name, weights=weights))
    rows = predictors.rows(design.rows, study.dataset, study.trajectories.t)
    return SurfaceProblem(response=study.trajectories, design=design, predictors=predictors, rows=rows, terms=terms)
