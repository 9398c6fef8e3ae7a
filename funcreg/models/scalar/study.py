"""A scalar response with its functional predictors, read and prepared for any model."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.curves.steps.step import Step
from funcreg.curves.steps.where import chosen_rows
from funcreg.curves.trajectories import without_empty_curves
from funcreg.errors import InputError
from funcreg.families.response import Response, learn_response
from funcreg.families.shaped import OutcomeFamily
from funcreg.formula.functions import mentions_lags, parse_function
from funcreg.formula.groupings.grouping import Grouping
from funcreg.formula.parsing import Formula, parse_formula
from funcreg.formula.variables import complete_rows
from funcreg.io.images import are_images_meant, as_images, holds_images
from funcreg.io.reading import Source, read
from funcreg.io.screening import screen_labels, screened
from funcreg.journal import Journal
from funcreg.models.recordings import read_recordings, with_only
from funcreg.models.scalar.default_formula import whole_formula
from funcreg.models.scalar.fields import OBSERVED
from funcreg.models.scalar.first_look import FirstLook, columns_used
from funcreg.models.scalar.grouped_rows import grouped_rows
from funcreg.models.scalar.lags.histories import Lagging, learn_lagging, with_full_histories
from funcreg.models.scalar.measurements import HEADERS, WORDS, measure_of
from funcreg.models.scalar.preparing import Preparation, Prepared, prepared_functions, stated_steps
from funcreg.models.scalar.recorded import function_name
from funcreg.options.preparation import RecordingOptions
from funcreg.options.reading import ReadOptions
from funcreg.options.scalars import FitScalarOnFunction, PredictorOptions


@dataclass(frozen=True, kw_only=True)
class ScalarStudy:
    dataset: Dataset
    formula_text: str
    formula: Formula
    response: Response
    y: np.ndarray  # rows
    noise_sd: float | None  # where it is known
    groupings: list[Grouping]
    predictor_options: PredictorOptions  # with the measure filled in
    recording_options: RecordingOptions
    preparation: Preparation  # that made the dataset's curves from the recorded ones

    @property
    def grouping_sizes(self) -> dict[str, int]:
        return {grouping.name: grouping.n_levels for grouping in self.groupings}

    def take(self, rows: np.ndarray) -> "ScalarStudy":
        """A grouping that is left with one level groups nothing."""
        groupings = [grouping.take(rows) for grouping in self.groupings]
        groupings = [grouping for grouping in groupings if grouping.n_levels > 1]
        return replace(self, dataset=self.dataset.take(rows), y=self.y[rows], groupings=groupings)


@dataclass(frozen=True, kw_only=True)
class _ChosenRows:
    """The rows that were read and chosen, before the formula is applied to them."""

    dataset: Dataset
    functions: list[str]  # its series, but for those that were read only for a cut
    measure: str  # what a row records
    choosing: list[Step]
    lagging: Lagging | None


def read_scalar_study(
    data: Source, chosen: FitScalarOnFunction, journal: Journal, reserved: str | None = None
) -> ScalarStudy:
    """`reserved` names a column that is no response and no grouping, such as that of the folds."""
    reading = chosen.reading
    if chosen.predictors.measure in HEADERS or mentions_lags(chosen.response.formula):
        reading = replace(reading, layout="wide")
    rows = _chosen_rows(data, reading, chosen, journal)
    with_other_jobs = [*([reserved] if reserved else []), *(rows.lagging.columns if rows.lagging else [])]
    text, formula = _formula(rows, chosen, with_other_jobs, journal)

    columns = columns_used(formula, rows.dataset)
    screen_labels(rows.dataset, columns, reading)
    complete = complete_rows(rows.dataset, columns, journal)
    prepared, parts = _prepared(complete, formula, rows.measure, chosen.preparation, journal)

    response = learn_response(formula, prepared, chosen.response, journal, from_curves=rows.measure in OBSERVED)
    _refuse_classes_and_times(response, rows.measure)
    predictor_options = _on_the_prepared_axis(replace(chosen.predictors, measure=rows.measure), chosen.preparation)
    look = FirstLook(prepared, formula, response, predictor_options)
    if not formula.intercept and look.has_offset():
        formula = _with_offset(parse_formula(text, _names_in(rows.dataset)), response, journal)
    dataset, groupings = grouped_rows(look, reading, journal, random=chosen.grouping.random, reserved=with_other_jobs)
    n_replicates = len(prepared) if len(dataset) < len(prepared) else None
    return ScalarStudy(
        dataset=dataset,
        formula_text=text,
        formula=formula,
        response=response,
        y=response.of(dataset),
        noise_sd=chosen.response.noise_sd,
        groupings=groupings,
        predictor_options=predictor_options,
        recording_options=chosen.preparation,
        preparation=Preparation(rows.choosing, parts, rows.lagging, n_replicates),
    )


def _chosen_rows(data: Source, reading: ReadOptions, chosen: FitScalarOnFunction, journal: Journal) -> _ChosenRows:
    formula = chosen.response.formula
    options = chosen.predictors
    reader = partial(read, data, needs_curves=False, formula=formula or "")
    dataset, functions = read_recordings(reader, reading, chosen.preparation, journal)
    if _takes_images(dataset, chosen):
        dataset = as_images(dataset)
        functions = list(dataset.series)
        options = replace(options, measure="images")
    journal.note(f"Read {dataset.in_words()}.")
    lagging = None
    if mentions_lags(formula):
        dataset, lagging = _lagged(dataset, chosen, journal)
    dataset, choosing = chosen_rows(dataset, chosen.preparation.where, journal)
    if lagging:
        dataset = with_full_histories(dataset, lagging, journal)
        measure = "lags"
    else:
        dataset = screened(dataset, reading, journal, curves_are_response=False)
        measure = _measure(dataset, options, journal)
    return _ChosenRows(dataset=dataset, functions=functions, measure=measure, choosing=choosing, lagging=lagging)


def _formula(
    rows: _ChosenRows, chosen: FitScalarOnFunction, with_other_jobs: list[str], journal: Journal
) -> tuple[str, Formula]:
    """As text, and parsed. No column with another job is taken for the response, and neither is a grouping."""
    dataset = rows.dataset
    labels = [name for name in (*with_other_jobs, chosen.reading.subject, *chosen.grouping.random) if name]
    without_triggers = with_only(rows.functions, dataset, cut=None)
    text = whole_formula(chosen.response.formula, without_triggers, rows.measure, labels, journal)
    formula = parse_formula(text, _names_in(dataset), intercept_by_default=rows.measure in OBSERVED)
    if not formula.functions:
        raise InputError(f"The formula '{text}' has no curve in it. Add one as A({next(iter(dataset.series), 'x')}).")
    return text, formula


def _names_in(dataset: Dataset) -> list[str]:
    return [*dataset.covariates.columns, *dataset.series]


def _takes_images(dataset: Dataset, chosen: FitScalarOnFunction) -> bool:
    measure = chosen.predictors.measure
    are_meant = measure == "images" if measure else are_images_meant(dataset, chosen.response.formula)
    if not (are_meant or holds_images(dataset)):
        return False
    if measure not in (None, "images") or chosen.predictors.period or chosen.model.smoothness:
        raise InputError("The rows are images, which take no other --measure, and no --period or --smoothness.")
    return True


def _lagged(dataset: Dataset, chosen: FitScalarOnFunction, journal: Journal) -> tuple[Dataset, Lagging]:
    """Copies are looked for first, as the histories of a stimulus that recurs would pass for them."""
    if chosen.predictors.measure or chosen.predictors.period:
        raise InputError("--measure and --period do not go with lags(...), where each row is a time step.")
    dataset = screened(dataset, chosen.reading, journal, curves_are_response=False)
    formula = parse_formula(str(chosen.response.formula), dataset.covariates.columns)
    return learn_lagging(dataset, formula, chosen.reading, chosen.grouping.random, journal)


def _refuse_classes_and_times(response: Response, measure: str) -> None:
    if measure in ("lags", "images") and isinstance(response.family, OutcomeFamily):
        raise InputError(
            f"With {measure}, the response must be a number, a yes or no, or a count; "
            f"the family of '{response.name}' is {response.family.name}."
        )


def _prepared(
    dataset: Dataset, formula: Formula, measure: str, options: RecordingOptions, journal: Journal
) -> tuple[Dataset, list[Prepared]]:
    if measure in WORDS:
        if stated := list(stated_steps(options)):
            raise InputError(f"The rows are {WORDS[measure]}, which are no curves to take {', '.join(stated)}.")
        return dataset, []
    functions = list(dict.fromkeys(function_name(dataset, parse_function(code)[0]) for code in formula.functions))
    for function in functions:
        dataset = without_empty_curves(dataset, journal, [function])
    return prepared_functions(dataset, functions, options, journal)


def _on_the_prepared_axis(options: PredictorOptions, recording: RecordingOptions) -> PredictorOptions:
    """Windows of a cycle do not close, and a normalised curve is one cycle."""
    if recording.between:
        return replace(options, period=None, windows=recording.between)
    if options.period and recording.is_normalised:
        return replace(options, period=1.0)
    return options


def _with_offset(formula: Formula, response: Response, journal: Journal) -> Formula:
    """`formula` was read with an intercept as the default, so it lacks one only where the user said so."""
    seen = f"'{response.name}' has an offset that no smooth beta explains"
    if formula.intercept:
        journal.note(f"{seen}, so the model has an intercept. Write 0 + in the formula to leave it out.")
    else:
        journal.warn(f"{seen}, and the formula has no intercept, so beta is bent to make up for it. Add one.")
    return formula


def _measure(dataset: Dataset, options: PredictorOptions, journal: Journal) -> str:
    measure = options.measure or measure_of(dataset)
    if measure in HEADERS:
        journal.note(f"The rows are {WORDS[measure]} of one signal.")
    elif not dataset.series:
        raise InputError(f"{dataset.source} holds no curves: --measure {measure} needs four or more numeric headers.")
    elif options.domain:
        journal.warn("--domain is for measurements, and is not used: recorded curves bring their own axis.")
    return measure
