"""Curves as a response, read and prepared for any model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from funcreg.curves.cycles import recording_column, settled
from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain, resolve, special
from funcreg.curves.preparation import prepare
from funcreg.curves.steps.step import Step
from funcreg.curves.steps.where import chosen_rows
from funcreg.curves.subjects import rows_are_subjects, says_none
from funcreg.curves.trajectories import Trajectories, without_empty_curves
from funcreg.errors import InputError
from funcreg.formula.codes import names_in
from funcreg.formula.groupings.choosing import groupings_of
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.grouping import Grouping, columns_in
from funcreg.formula.groupings.numbered import refuse_numbered_groups
from funcreg.formula.parsing import Formula, parse_formula
from funcreg.formula.variables import columns_of, complete_rows, refuse_codings
from funcreg.io.reading import Source, read
from funcreg.io.screening import screen_labels, screened
from funcreg.journal import Journal
from funcreg.models.curve.cycles import no_groupings_among_cycles, recordings_as_units
from funcreg.models.curve.grouping_evidence import curve_residuals
from funcreg.models.recordings import read_recordings, with_only
from funcreg.options.curves import PreparationOptions
from funcreg.options.fitting import GroupingOptions
from funcreg.options.reading import ReadOptions


@dataclass(frozen=True, kw_only=True)
class CurveStudy:
    dataset: Dataset
    trajectories: Trajectories
    steps: list[Step]
    formula_text: str | None  # None for a mean
    formula: Formula
    groupings: list[Grouping]  # the subjects first


def read_curve_study(
    data: Source,
    text: str | None,
    reading: ReadOptions,
    grouping: GroupingOptions,
    preparation: PreparationOptions,
    journal: Journal,
) -> CurveStudy:
    dataset, channels = read_recordings(partial(read, data, formula=text or ""), reading, preparation, journal)
    if not dataset.series:
        raise InputError("The formula names a column of the curves themselves, which are the response.")
    journal.note(f"Read {dataset.in_words()}.")
    dataset, choosing = chosen_rows(dataset, preparation.where, journal)
    dataset = screened(dataset, reading, journal, curves_are_response=True)
    formula = _formula(text, dataset)
    if formula.response and special(dataset.series, [plain(formula.response)]):
        channels = [resolve(formula.response, dataset.series)]
    dataset = with_only(channels, dataset, preparation.cut)
    columns = columns_of(formula.codes, dataset.covariates)
    recordings = without_empty_curves(complete_rows(dataset, columns, journal), journal, channels)
    if preparation.cut is None:
        _refuse_one_curve(recordings)
    prepared, steps = prepare(recordings, preparation, journal, channels)
    trajectories, dataset = settled(prepared, recordings)
    cut_from = recordings if preparation.cut else None
    groupings = curve_groupings(trajectories, dataset, formula, reading, grouping, journal, cut_from=cut_from)
    return CurveStudy(
        dataset=dataset,
        trajectories=trajectories,
        steps=[*choosing, *steps],
        formula_text=text,
        formula=formula,
        groupings=groupings,
    )


def curve_groupings(
    trajectories: Trajectories,
    dataset: Dataset,
    formula: Formula,
    reading: ReadOptions,
    grouping: GroupingOptions,
    journal: Journal,
    *,
    cut_from: Dataset | None,
    reserved: Sequence[str] = (),
) -> list[Grouping]:
    """`cut_from` holds the recordings, if the curves are their cycles. `reserved` columns have another job."""
    _refuse_one_curve(dataset)
    evidence = Evidence(formula, dataset, partial(curve_residuals, trajectories))
    refuse_codings(evidence.variables)
    if cut_from is not None:
        reserved = [*reserved, *no_groupings_among_cycles(cut_from)]
    groupings = groupings_of(
        dataset, formula, evidence, journal, subject=reading.subject, random=grouping.random, reserved=reserved
    )
    if cut_from is not None and not groupings and not says_none(reading.subject):
        groupings = recordings_as_units(recording_column(cut_from), dataset, evidence, journal)
    screen_labels(dataset, [*columns_of(formula.codes, dataset.covariates), *columns_in(groupings)], reading)
    refuse_numbered_groups(evidence, groupings)
    if groupings and rows_are_subjects(dataset, reading.subject):
        # A new subject is then one curve, and no mean over a clinic.
        groupings = [Grouping(columns=(), level=np.arange(len(dataset))), *groupings]
    return groupings


def _refuse_one_curve(dataset: Dataset) -> None:
    if len(dataset) == 1:
        raise InputError(
            f"{dataset.source} holds one curve, which is too few: at least 3 are needed to tell how curves vary."
        )


def _formula(text: str | None, dataset: Dataset) -> Formula:
    formula = parse_formula("1" if text is None else text, [*dataset.covariates.columns, *dataset.series])
    if formula.functions or formula.offsets:
        raise InputError(
            "A(...) and offset(...) belong to fit-scalar-on-function. Here the curves are the response; to predict "
            "them from other curves, use fit-function-on-function."
        )
    if formula.response in dataset.covariates:
        raise InputError(f"The curves are the response here, not '{formula.response}'. Write only what follows the ~.")
    for name in dataset.series.keys() - set(dataset.covariates.columns):
        if any(name in names_in(code) for code in formula.codes):
            raise InputError(
                f"'{name}' changes within a curve, so it cannot be a covariate. Give each curve one value of it."
            )
    return formula
