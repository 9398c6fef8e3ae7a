"""Fits with curves as the response."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcreg.api.running import check_out, run_of, save_if_asked, what_was_read
from funcreg.curves.dataset import Dataset
from funcreg.curves.subjects import subject_column
from funcreg.curves.trajectories import Trajectories, trajectories_of, without_empty_curves
from funcreg.engine.priors import parse_priors
from funcreg.engine.sampling import Run
from funcreg.errors import InputError, counted
from funcreg.formula.design import design_of
from funcreg.formula.parsing import Formula, parse_formula
from funcreg.formula.terms import terms_of
from funcreg.formula.variables import columns_of, complete_rows
from funcreg.io.reading import Source, read
from funcreg.journal import Journal
from funcreg.models.curve.adaptive.model import fit_adaptive
from funcreg.models.curve.kernel.model import fit_kernel
from funcreg.models.curve.wild import wild_curves
from funcreg.options import ComparisonOptions, CurveOptions
from funcreg.results.curve_fit import MOST_FITTED_ROWS, CurveFit
from funcreg.results.fit import Record
from funcreg.results.tables import beside_labels


def fit_mean(data: Source, **options: Any) -> CurveFit:
    """The mean curve, with a band that holds all of it.

    `data` is a path, a list of paths, a DataFrame or `Curves`. The keywords are the options of `funcreg fit-mean`.
    """
    return _fit(data, None, CurveOptions.of(options))


def fit_function_on_scalar(data: Source, formula: str, **options: Any) -> CurveFit:
    """Where curves differ between conditions, or change with a covariate, as in `formula="speed * group + age"`.

    The keywords are the options of `funcreg fit-function-on-scalar`.
    """
    return _fit(data, formula, ComparisonOptions.of(options))


@dataclass(frozen=True)
class CurveProblem:
    dataset: Dataset
    trajectories: Trajectories
    formula_text: str | None
    formula: Formula
    subject: str | None
    options: CurveOptions


def curve_problem(data: Source, text: str | None, options: CurveOptions, journal: Journal) -> CurveProblem:
    dataset = read(data, options, journal).with_covariates_named_in(text or "")
    if not dataset.series:
        raise InputError("The formula names a column of the curves themselves, which are the response.")
    journal.note(what_was_read(dataset))
    formula = _formula(text, dataset)
    if formula.response in dataset.series:
        dataset = replace(dataset, series={formula.response: dataset.series[formula.response]})
    columns = columns_of(formula.codes, dataset.covariates)
    dataset = without_empty_curves(complete_rows(dataset, columns, journal), journal)
    if len(dataset) == 1:
        raise InputError(
            f"{dataset.source} holds one curve, which is too few: at least 3 are needed to tell how curves vary."
        )
    subject = subject_column(dataset, options.subject, set(columns), journal)
    return CurveProblem(dataset, trajectories_of(dataset, options, journal), text, formula, subject, options)


def solve(problem: CurveProblem, run: Run, journal: Journal) -> CurveFit:
    dataset, trajectories, options = problem.dataset, problem.trajectories, problem.options
    design = design_of(problem.formula, dataset, problem.subject, journal)
    terms = terms_of(design)
    if len(wild := wild_curves(trajectories, design)):
        journal.warn(
            f"{counted(len(wild), 'wild curve')}, far from the typical one, may hide real effects: "
            f"{dataset.labels(wild)}."
        )
    posterior: Any
    if _residual(trajectories, options, journal) == "kernel":
        posterior, outcome = fit_kernel(trajectories, design, options, run, journal)
    else:
        posterior, outcome = fit_adaptive(trajectories, design, terms, options, run, journal)
    if trajectories.values.size > MOST_FITTED_ROWS:
        journal.note(
            f"With over {MOST_FITTED_ROWS:,} observations, fitted.csv is not written; fit.fitted() has its rows."
        )
    record = Record.of(
        options,
        outcome,
        journal,
        kind="mean" if problem.formula_text is None else "function-on-scalar",
        source=dataset.source,
        formula=problem.formula_text,
        subject=problem.subject,
        n_curves=len(dataset),
        n_units=design.n_units,
    )
    labels = beside_labels(dataset.covariates, {"source": pd.array(np.asarray(dataset.places), "str")})
    return CurveFit(
        record=record,
        outcome=outcome,
        reported=terms,
        trajectories=trajectories,
        labels=labels,
        design=design,
        posterior=posterior,
    )


def _fit(data: Source, formula: str | None, options: CurveOptions) -> CurveFit:
    check_out(data, options, "fit")
    journal = Journal()
    fit = solve(curve_problem(data, formula, options, journal), run_of(options), journal)
    save_if_asked(fit, data, options)
    return fit


def _formula(text: str | None, dataset: Dataset) -> Formula:
    formula = parse_formula("1" if text is None else text, [*dataset.covariates.columns, *dataset.series])
    if formula.functions or formula.offsets:
        raise InputError("A(...) and offset(...) belong to fit-scalar-on-function. Here the curves are the response.")
    if formula.response in dataset.covariates:
        raise InputError(f"The curves are the response here, not '{formula.response}'. Write only what follows the ~.")
    for name in dataset.series.keys() - set(dataset.covariates.columns):
        if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) for code in formula.codes):
            raise InputError(
                f"'{name}' changes within a curve, so it cannot be a covariate. Give each curve one value of it."
            )
    return formula


def _residual(trajectories: Trajectories, options: CurveOptions, journal: Journal) -> str:
    reasons = {
        "sparse curves": trajectories.own_t is not None,
        "--prior-only": options.prior_only,
        "a prior on a": "a" in parse_priors(options.prior),
    }
    for reason in (reason for reason, holds in reasons.items() if holds):
        if options.residual == "adaptive":
            raise InputError(f"Only the kernel model takes {reason}. Leave out --residual adaptive.")
        journal.note(f"The kernel model is used, for {reason}.")
        return "kernel"
    return options.residual or "adaptive"
