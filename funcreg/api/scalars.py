"""The regression of a number, a yes or no, or a count on curves."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcreg.api.running import check_out, run_of, save_if_asked, what_was_read
from funcreg.curves.dataset import Dataset
from funcreg.curves.names import CURVE, SUBJECT, special
from funcreg.curves.subjects import is_constant_within, subject_column, subject_means
from funcreg.curves.trajectories import without_empty_curves
from funcreg.engine.sampling import Run
from funcreg.errors import InputError, listing
from funcreg.families.response import Response, learn_response
from funcreg.formula.functions import parse_function
from funcreg.formula.parsing import Formula, parse_formula
from funcreg.formula.terms import Term
from funcreg.formula.variables import columns_of, complete_rows
from funcreg.io.cells import parse_numbers
from funcreg.io.reading import Source, read
from funcreg.journal import Journal
from funcreg.models.scalar.checks import check_measurements, check_rows, determined_directions
from funcreg.models.scalar.fields import function_name
from funcreg.models.scalar.gaussian.model import fit_gaussian
from funcreg.models.scalar.glm.model import fit_glm
from funcreg.models.scalar.measurements import HEADERS, WORDS, measure_of, measurement_columns
from funcreg.models.scalar.predictors import learn_predictors
from funcreg.options import ScalarOptions
from funcreg.results.fit import Record
from funcreg.results.scalar_fit import ScalarFit, predict_rows

DEFAULT_SMOOTHNESS = {"gaussian": "local", "bernoulli": "uniform", "poisson": "local"}


def fit_scalar_on_function(data: Source, formula: str | None = None, **options: Any) -> ScalarFit:
    """Which part of a curve predicts an outcome, as in `formula="octane ~ A(x) + batch"`.

    `data` is a path, a list of paths, a DataFrame or `Curves`. The keywords are the options of
    `funcreg fit-scalar-on-function`.
    """
    chosen, journal = ScalarOptions.of(options), Journal()
    check_out(data, chosen, "fit")
    fit = solve(scalar_problem(data, formula, chosen, journal), run_of(chosen), journal)
    save_if_asked(fit, data, chosen)
    return fit


@dataclass(frozen=True)
class ScalarProblem:
    dataset: Dataset
    formula_text: str
    formula: Formula
    measure: str
    response: Response
    y: np.ndarray  # rows
    subject: str | None
    options: ScalarOptions


def scalar_problem(
    data: Source, text: str | None, options: ScalarOptions, journal: Journal, reserved: str | None = None
) -> ScalarProblem:
    """`reserved` names a column that is no response, such as that of the folds."""
    dataset = read(
        data, replace(options, layout="wide") if options.measure in HEADERS else options, journal, needs_curves=False
    )
    dataset = dataset.with_covariates_named_in(text or "")
    journal.note(what_was_read(dataset))
    measure = options.measure or measure_of(dataset)
    if measure in HEADERS:
        journal.note(f"The rows are {WORDS[measure]} of one signal.")
    elif not dataset.series:
        raise InputError(f"{dataset.source} holds no curves: --measure {measure} needs four or more numeric headers.")
    elif options.domain:
        journal.warn("--domain is for measurements, and is not used: recorded curves bring their own axis.")
    text = _whole_formula(text, dataset, measure, [reserved, options.subject], journal)
    formula = parse_formula(
        text, [*dataset.covariates.columns, *dataset.series], intercept_by_default=measure == "curves"
    )
    if not formula.functions:
        raise InputError(f"The formula '{text}' has no curve in it. Add one as A({next(iter(dataset.series), 'x')}).")
    columns = columns_of([str(formula.response), *formula.codes, *formula.offsets], dataset.covariates)
    dataset = complete_rows(dataset, columns, journal)
    for code in formula.functions if measure not in HEADERS else ():
        dataset = without_empty_curves(dataset, journal, [function_name(dataset, parse_function(code)[0])])
    response = learn_response(str(formula.response), dataset, options, journal)
    if response.family != "gaussian" and options.noise_sd is not None:
        raise InputError(f"--noise-sd is for a Gaussian response, and the family here is {response.family}.")
    subject = subject_column(dataset, options.subject, set(columns), journal)
    if subject and is_constant_within(dataset, subject, response.variable.columns):
        journal.warn(
            f"'{response.variable.name}' has one value for each {subject}, so each one's curves are averaged into one "
            "row. Average new curves in the same way before you predict from them."
        )
        dataset, subject = subject_means(dataset, subject, columns), None
    y = response.coded(response.variable.values(dataset.covariates, dataset))
    return ScalarProblem(dataset, text, formula, measure, response, y, subject, options)


def solve(problem: ScalarProblem, run: Run, journal: Journal) -> ScalarFit:
    dataset, options, y, family = problem.dataset, problem.options, problem.y, problem.response.family
    predictors = learn_predictors(problem.formula, dataset, problem.measure, problem.subject, options, journal)
    rows, smoothness = predictors.rows(dataset), options.smoothness or DEFAULT_SMOOTHNESS[family]
    check_measurements(predictors.fields[0], rows.observations[0], dataset, options.noise_sd is not None, journal)
    if family == "gaussian":
        posterior, outcome, held_out = fit_gaussian(y, rows, predictors, smoothness == "local", options, run, journal)
    else:
        posterior, outcome, held_out = fit_glm(family, y, rows, predictors, smoothness == "local", options, run)
    names = [f"{name} (covariate)" if name in outcome.parameters else name for name in predictors.coding.names]
    outcome = replace(outcome, parameters=dict(zip(names, posterior.coefficients.T)) | outcome.parameters)

    predicted = predict_rows(posterior, predictors.fields, rows, dataset, options.level)
    fitted = predicted.pop("mean")
    directions = determined_directions(posterior, rows, predictors, fitted, journal)
    if not options.prior_only and options.noise_sd != 0:
        check_rows(family, y, fitted, rows, held_out, dataset, journal)
    record = Record.of(
        options,
        outcome,
        journal,
        kind="scalar-on-function",
        source=dataset.source,
        formula=problem.formula_text,
        subject=problem.subject,
        n_curves=len(y),
        n_units=len(predictors.subjects) or len(y),
    )
    return ScalarFit(
        record=record,
        outcome=outcome,
        reported=[Term(field.name, "coefficient", field.name) for field in predictors.fields],
        response=problem.response,
        predictors=predictors,
        posterior=posterior,
        smoothness=smoothness,
        observations=rows.observations,
        in_sample=pd.DataFrame({"observed": y, "fitted": fitted, "residual": y - fitted, **predicted}),
        held_out=held_out,
        directions=directions,
    )


def _whole_formula(
    text: str | None, dataset: Dataset, measure: str, reserved: list[str | None], journal: Journal
) -> str:
    """The formula, with the response and the curves filled in where the user left them out."""
    if text and text.partition("~")[0].strip() and "~" in text:
        return text
    functions = ["x"] if measure in HEADERS else list(dataset.series)
    right = text.rpartition("~")[2].strip() if text else " + ".join(f"A({_written(name)})" for name in functions)
    taken = special(dataset.covariates.columns, (*CURVE, *SUBJECT, *(name.lower() for name in reserved if name)))
    taken += [
        *filter(None, reserved),
        *dataset.naming,
        *(measurement_columns(dataset, measure) if measure in HEADERS else []),
    ]
    others = dataset.covariates.drop(columns=taken, errors="ignore").dropna(axis=1, how="all")
    # A column with a typo in it still counts, and gets its own message later.
    numeric = [name for name, cells in others.items() if parse_numbers(cells.dropna())[1].mean() < 0.2]
    candidates = special(others.columns, ["y"]) or numeric or [name for name in others if others[name].nunique() == 2]
    if len(candidates) != 1:
        choices = (
            f"could be any of {listing(candidates)}"
            if candidates
            else "is missing: no column holds one number for each curve"
        )
        raise InputError(f'{dataset.source}: the response {choices}. Name it, as in --formula "y ~ {right}".')
    text = f"{_written(candidates[0])} ~ {right}"
    journal.note(f"The formula is {text}.")
    return text


def _written(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"
