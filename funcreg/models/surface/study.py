"""Curves as the response with other curves as predictors, read and prepared."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from funcreg.curves.cycles import CycleColumns, settled
from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain, resolve, special
from funcreg.curves.steps.where import chosen_rows
from funcreg.curves.trajectories import without_empty_curves
from funcreg.errors import InputError, listing
from funcreg.formula.codes import names_in, parse_code
from funcreg.formula.functions import mentions_lags, parse_function
from funcreg.formula.parsing import Formula, parse_formula
from funcreg.formula.same_point import without_same
from funcreg.formula.variables import columns_of, complete_rows
from funcreg.io.reading import Source, read
from funcreg.io.screening import screened
from funcreg.journal import Journal
from funcreg.models.curve.recorded import refuse_one_curve
from funcreg.models.curve.study import CurveStudy, curve_groupings
from funcreg.models.recordings import read_recordings
from funcreg.models.scalar.preparing import Preparation
from funcreg.models.surface.preparing import as_rows, prepared_functions
from funcreg.numerics.arithmetic import written_name
from funcreg.options.preparation import RecordingOptions, Window
from funcreg.options.reading import ReadOptions
from funcreg.options.surfaces import FitFunctionOnFunction

EXAMPLES = 'as in "knee ~ A(hip) + group" or "post ~ arm + same(pre)"'


@dataclass(frozen=True, kw_only=True)
class SurfaceStudy(CurveStudy):
    """Its trajectories are the response, its dataset's series the predictors, and its formula has the covariates."""

    whole: list[str]  # the code inside each A(...)
    same: list[str]  # and inside each same(...)
    windows: tuple[Window, ...]
    preparation: Preparation  # of the predictors

    def take(self, rows: np.ndarray) -> "SurfaceStudy":
        """A grouping that is left with one level groups nothing."""
        groupings = [grouping.take(rows) for grouping in self.groupings]
        return replace(
            self,
            dataset=self.dataset.take(rows),
            trajectories=replace(self.trajectories.take(rows), rows=None),
            groupings=[grouping for grouping in groupings if grouping.n_levels > 1],
        )


def read_surface_study(
    data: Source, chosen: FitFunctionOnFunction, journal: Journal, reserved: str | None = None
) -> SurfaceStudy:
    """`reserved` names a column that is no grouping, such as that of the folds."""
    text = _formula_text(chosen.model.formula)
    options = chosen.preparation
    recordings = _read(data, text, chosen.reading, options, journal)
    journal.note(f"Read {recordings.in_words()}.")
    recordings, choosing = chosen_rows(recordings, options.where, journal)
    recordings = screened(recordings, chosen.reading, journal, curves_are_response=True)

    formula, same = without_same(parse_formula(text, [*recordings.covariates.columns, *recordings.series]))
    response = _response(formula, recordings)
    functions = _functions(formula, same, response, recordings)
    covariates = _covariates(formula)
    recordings = complete_rows(recordings, columns_of(covariates.codes, recordings.covariates), journal)
    for name in [response, *functions]:
        recordings = without_empty_curves(recordings, journal, [name])

    (*predictors, curves), (*parts, of_response) = prepared_functions(recordings, functions, response, options, journal)
    trajectories, _ = settled(curves, recordings)
    dataset = as_rows(predictors, recordings)
    refuse_one_curve(dataset)
    groupings = curve_groupings(
        trajectories,
        dataset,
        covariates,
        chosen.reading,
        chosen.grouping,
        journal,
        cycles=CycleColumns.of(curves, recordings),
        reserved=[reserved] if reserved else [],
    )
    return SurfaceStudy(
        dataset=dataset,
        trajectories=trajectories,
        steps=[*choosing, *of_response.steps],
        formula_text=text,
        formula=covariates,
        groupings=groupings,
        whole=formula.functions,
        same=same,
        windows=options.between,
        preparation=Preparation(choosing, parts),
    )


def has_curves_as_response(data: Source, text: str | None, reading: ReadOptions, options: RecordingOptions) -> bool:
    """Whether what stands before the ~ names curves, and no column."""
    left_side, tilde, _ = (text or "").partition("~")
    name = plain(left_side.strip().strip("`"))
    if not (text and tilde and name):
        return False
    try:
        dataset = _read(data, text, reading, options, Journal(quiet=True))
    except InputError:
        # The table may hold no curves at all. If it is at fault, reading it for a scalar response says so.
        return False
    return bool(special(dataset.series, [name])) and not special(dataset.covariates.columns, [name])


def _read(data: Source, text: str, reading: ReadOptions, options: RecordingOptions, journal: Journal) -> Dataset:
    return read_recordings(partial(read, data, formula=text), reading, options, journal)[0]


def _formula_text(text: str | None) -> str:
    if not text:
        raise InputError(f"Give a formula, {EXAMPLES}.")
    if mentions_lags(text):
        raise InputError(
            "lags(...) is for a table with a row for each time step, in fit-scalar-on-function. With curves on both "
            "sides, A(...) already lets every earlier point act."
        )
    return text


def _response(formula: Formula, dataset: Dataset) -> str:
    name = written_name(parse_code(formula.response)) if formula.response else None
    if name is None:
        raise InputError(f"Name the curves to predict before the ~, {EXAMPLES}. There are: {listing(dataset.series)}.")
    if name in dataset.covariates and name not in dataset.series:
        raise InputError(f"'{name}' is one value for each row, and no curve. Use fit-scalar-on-function for it.")
    return resolve(name, dataset.series, "function")


def _covariates(formula: Formula) -> Formula:
    """Beside its curves, a formula may hold nothing but covariates and groupings."""
    if formula.curves_by:
        function, factor = next(iter(formula.curves_by.items()))
        raise InputError(
            f"With curves on both sides, A({function}) has one surface for all rows, and none for each level of "
            f"'{factor}'. Write A({function}) + {factor}, or fit each level by itself with --where."
        )
    covariates = Formula(
        response=None, terms=formula.terms, intercept=True, functions=[], offsets=[], groupings=formula.groupings
    )
    if covariates != replace(formula, response=None, functions=[]):
        raise InputError("With curves on both sides, the formula keeps its intercept, and takes no offset(...).")
    return covariates


def _functions(formula: Formula, same: list[str], response: str, dataset: Dataset) -> list[str]:
    """The series that the predictors are made of."""
    for name in dataset.series.keys() - set(dataset.covariates.columns):
        if any(name in names_in(code) for code in formula.codes):
            raise InputError(f"'{name}' is a curve. Write A({name}) for all of it, or same({name}) for the same point.")
    if not (formula.functions or same):
        raise InputError(
            f"The formula has no curve as a predictor. Add one, {EXAMPLES}; or use fit-function-on-scalar."
        )
    names = [parse_function(code)[0] for code in [*formula.functions, *same]]
    functions = list(dict.fromkeys(resolve(name, dataset.series, "function") for name in names))
    if response in functions:
        raise InputError(f"'{response}' is the response, so it cannot be a predictor too.")
    return functions
