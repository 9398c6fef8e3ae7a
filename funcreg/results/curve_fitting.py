"""From a study of curves to its fit."""

from dataclasses import replace

import numpy as np

from funcreg.errors import counted
from funcreg.formula.design import design_of
from funcreg.formula.reported import terms_of
from funcreg.journal import Journal
from funcreg.models.curve.counts.choosing import choose_link, refuse_impossible_reference, unfit_values
from funcreg.models.curve.model import CurveProblem, choose_model
from funcreg.models.curve.study import CurveStudy
from funcreg.models.curve.wild import wild_curves
from funcreg.options.curves import CurveModelOptions
from funcreg.options.fitting import InferenceOptions
from funcreg.results.curve_fit import CurveFit
from funcreg.results.provenance import provenance_of, run_of
from funcreg.results.tables import labels_of, note_if_too_long
from funcreg.results.unknown_timing import with_gaps_for_unknown_timing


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
    """`one_of_many` is for a loop of fits, each of which is quiet and keeps to one core."""
    problem = _problem_of(study, journal)
    run = run_of(inference, one_of_many)
    link = choose_link(study, problem, options, journal)
    kind: type[CurveFit] = CurveFit
    if link is None:
        posterior = choose_model(problem.trajectories, options, journal).fit(problem, options, run, journal)
    else:
        from funcreg.models.curve.counts.model import fit_counts
        from funcreg.results.count_fit import CountFit

        kind = CountFit
        refuse_impossible_reference(against, link, options)
        posterior = fit_counts(problem, link, options, run, journal)
    note_if_too_long(problem.trajectories.values.size, "fitted.csv", "fit.fitted()", journal)
    provenance = provenance_of(
        study,
        posterior.account,
        inference,
        journal,
        kind="mean" if study.formula_text is None else "function-on-scalar",
        groupings=problem.design.groupings,
        prior_only=options.prior_only,
    )
    fit = kind(
        provenance=replace(provenance, equivalent_within=equivalent_within, against=against),
        posterior=posterior,
        reported=problem.terms,
        trajectories=problem.trajectories,
        steps=study.steps,
        labels=labels_of(study.dataset),
        design=problem.design,
    )
    if link is None and options.family is None and not (one_of_many or options.prior_only):
        _warn_of_negative_counts(fit, study, journal)
    return fit


def _problem_of(study: CurveStudy, journal: Journal) -> CurveProblem:
    design = design_of(study.formula, study.dataset, study.groupings, journal)
    trajectories = with_gaps_for_unknown_timing(study.trajectories, design, journal)
    terms = terms_of(design)
    wild = wild_curves(trajectories, design)
    if len(wild):
        journal.warn(
            f"{counted(len(wild), 'wild curve')}, far from the typical one, may hide real effects: "
            f"{study.dataset.labels(wild)}."
        )
    return CurveProblem(trajectories=trajectories, design=design, terms=terms)


def _warn_of_negative_counts(fit: CurveFit, study: CurveStudy, journal: Journal) -> None:
    could_be_counts = not unfit_values("poisson", study)
    if not (could_be_counts and np.nanmax(study.trajectories.values) > 1):
        return
    if any(fit.estimate(term).band_lower.min() < 0 for term in fit.reported if term.kind == "mean"):
        journal.warn(
            "The values are whole numbers and never negative, yet a mean's band goes below zero. "
            "If they count events, use --family poisson."
        )
