"""Curves as a response, read and prepared for any model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from funcreg.curves.cycles import CycleColumns
from funcreg.curves.dataset import Dataset
from funcreg.curves.names import UNNAMED_CHANNEL, plain, resolve, special
from funcreg.curves.steps.step import Step
from funcreg.curves.subjects import rows_are_subjects, says_none
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.formula.codes import names_in
from funcreg.formula.groupings.choosing import groupings_of
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.grouping import Grouping, columns_in
from funcreg.formula.groupings.numbered import refuse_numbered_groups
from funcreg.formula.parsing import Formula, parse_formula
from funcreg.formula.variables import columns_of, complete_rows, refuse_codings
from funcreg.io.reading import Source
from funcreg.io.screening import screen_labels
from funcreg.journal import Journal
from funcreg.models.curve.cycles import no_groupings_among_cycles, recordings_among, say_that_cycles_are_units
from funcreg.models.curve.grouping_evidence import curve_residuals
from funcreg.models.curve.recorded import prepared_curves, read_curves
from funcreg.models.recordings import with_only
from funcreg.options.curves import PreparationOptions
from funcreg.options.fitting import GroupingOptions
from funcreg.options.reading import ReadOptions

WORDS_FOR_THE_CURVES = ("", "y", "x", "curve", "curves", "value", "values", "response", "outcome")


@dataclass(frozen=True, kw_only=True)
class CurveStudy:
    dataset: Dataset
    trajectories: Trajectories
    steps: list[Step]
    formula_text: str | None  # None for a mean
    formula: Formula
    groupings: list[Grouping]  # the subjects first
    cut_from: Dataset | None = None  # the recordings of the fitted channels, if the curves are cycles

    @property
    def recordings(self) -> Dataset:
        """With the values as they were read, which the rows of cycles lack."""
        return self.cut_from or self.dataset


def read_curve_study(
    data: Source,
    text: str | None,
    reading: ReadOptions,
    grouping: GroupingOptions,
    preparation: PreparationOptions,
    journal: Journal,
) -> CurveStudy:
    recorded = read_curves(data, reading, preparation, journal, formula=text or "")
    dataset = recorded.dataset
    formula = _formula(text, dataset)
    if formula.response and _names_a_channel(formula.response, dataset):
        recorded = replace(recorded, channels=[resolve(formula.response, dataset.series, "channel")])
    columns = columns_of(formula.codes, dataset.covariates)
    recorded = replace(recorded, dataset=complete_rows(dataset, columns, journal))
    prepared = prepared_curves(recorded, journal)
    dataset = prepared.dataset
    trajectories = prepared.trajectories
    groupings = curve_groupings(trajectories, dataset, formula, reading, grouping, journal, cycles=prepared.cycles)
    return CurveStudy(
        dataset=dataset,
        trajectories=trajectories,
        steps=prepared.steps,
        formula_text=text,
        formula=formula,
        groupings=groupings,
        cut_from=with_only(recorded.channels, recorded.dataset, cut=None) if preparation.cut else None,
    )


def curve_groupings(
    trajectories: Trajectories,
    dataset: Dataset,
    formula: Formula,
    reading: ReadOptions,
    grouping: GroupingOptions,
    journal: Journal,
    *,
    cycles: CycleColumns | None,
    reserved: Sequence[str] = (),
) -> list[Grouping]:
    """`cycles` is given if the curves were cut from recordings. `reserved` columns have another job."""
    evidence = Evidence(formula, dataset, partial(curve_residuals, trajectories))
    refuse_codings(evidence.variables)
    if cycles:
        reserved = [*reserved, *no_groupings_among_cycles(cycles, dataset)]
    recordings = recordings_among(cycles, dataset, evidence) if cycles else None
    groupings = groupings_of(
        dataset,
        formula,
        evidence,
        journal,
        subject=reading.subject,
        random=grouping.random,
        reserved=reserved,
        recordings=recordings,
    )
    if cycles and not groupings and not says_none(reading.subject):
        say_that_cycles_are_units(cycles, dataset, journal)
    screen_labels(dataset, [*columns_of(formula.codes, dataset.covariates), *columns_in(groupings)], reading)
    refuse_numbered_groups(evidence, groupings)
    if groupings and rows_are_subjects(dataset, reading.subject):
        # A new subject is then one curve, and no mean over a clinic.
        groupings = [Grouping(columns=(), level=np.arange(len(dataset))), *groupings]
    return groupings


def _names_a_channel(response: str, dataset: Dataset) -> bool:
    """Or else it stands for all the curves: as a usual word does, and any word where they have no name."""
    if special(dataset.series, [plain(response)]):
        return True
    return plain(response) not in WORDS_FOR_THE_CURVES and list(dataset.series) != [UNNAMED_CHANNEL]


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
