"""Curves as a response, read and prepared for any model."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.curves.preparation import prepare
from funcreg.curves.steps.step import Step
from funcreg.curves.subjects import rows_are_subjects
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
from funcreg.models.curve.grouping_evidence import curve_residuals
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
    reading = replace(reading, may_be_ragged=preparation.normalise is not None)
    dataset = read(data, reading, journal, formula=text or "")
    if not dataset.series:
        raise InputError("The formula names a column of the curves themselves, which are the response.")
    journal.note(f"Read {dataset.in_words()}.")
    dataset = screened(dataset, reading, journal, curves_are_response=True)
    formula = _formula(text, dataset)
    if formula.response in dataset.series:
        dataset = replace(dataset, series={formula.response: dataset.series[formula.response]})
    columns = columns_of(formula.codes, dataset.covariates)
    dataset = without_empty_curves(complete_rows(dataset, columns, journal), journal)
    if len(dataset) == 1:
        raise InputError(
            f"{dataset.source} holds one curve, which is too few: at least 3 are needed to tell how curves vary."
        )
    trajectories, steps = prepare(dataset, preparation, journal)
    evidence = Evidence(formula, dataset, partial(curve_residuals, trajectories))
    refuse_codings(evidence.variables)
    groupings = groupings_of(dataset, formula, evidence, journal, subject=reading.subject, random=grouping.random)
    screen_labels(dataset, [*columns, *columns_in(groupings)], reading)
    refuse_numbered_groups(evidence, groupings)
    if groupings and rows_are_subjects(dataset, reading.subject):
        # A new subject is then one curve, and no mean over a clinic.
        groupings = [Grouping(columns=(), level=np.arange(len(dataset))), *groupings]
    return CurveStudy(
        dataset=dataset, trajectories=trajectories, steps=steps, formula_text=text, formula=formula, groupings=groupings
    )


def _formula(text: str | None, dataset: Dataset) -> Formula:
    formula = parse_formula("1" if text is None else text, [*dataset.covariates.columns, *dataset.series])
    if formula.functions or formula.offsets:
        raise InputError("A(...) and offset(...) belong to fit-scalar-on-function. Here the curves are the response.")
    if formula.response in dataset.covariates:
        raise InputError(f"The curves are the response here, not '{formula.response}'. Write only what follows the ~.")
    for name in dataset.series.keys() - set(dataset.covariates.columns):
        if any(name in names_in(code) for code in formula.codes):
            raise InputError(
                f"'{name}' changes within a curve, so it cannot be a covariate. Give each curve one value of it."
            )
    return formula
