"""What a fit of curves predicts for rows of covariates."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.steps.where import chosen_new_rows
from funcreg.formula.design import Design
from funcreg.formula.terms import Term
from funcreg.formula.variables import Values
from funcreg.io.reading import Source, read
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions
from funcreg.results.curve_fit import CurveFit
from funcreg.results.known_subjects import UNKNOWN, KnownSubjects
from funcreg.results.tables import beside_labels, columns_of_estimate


def predictions_of(fit: CurveFit, new: Source | Mapping[str, object] | None, reading: ReadOptions) -> pd.DataFrame:
    dataset = chosen_new_rows(fit.steps, _read_covariates(fit, new, reading), Journal())
    subjects = KnownSubjects(fit)
    unit = subjects.units_in(dataset.covariates, reading.subject, Journal())
    values = values_of_each_row(fit.design, dataset)
    # A band is costly, so rows with the same covariates and subject share one table.
    known: dict[tuple[bytes, int], pd.DataFrame] = {}
    tables = []
    for row in range(len(dataset)):
        settings = {name: value[[row]] for name, value in values.items()}
        key = (b"".join(value.tobytes() for value in settings.values()), int(unit[row]))
        if key not in known:
            known[key] = _prediction(fit, settings, subjects, int(unit[row]))
        tables.append(known[key])
    rows = np.arange(len(dataset)).repeat(len(tables[0]))
    results = dict(pd.concat(tables, ignore_index=True).items())
    if (unit != UNKNOWN).any():
        results["known_subject"] = pd.Series(unit[rows] != UNKNOWN)
    return beside_labels(dataset.covariates.iloc[rows], results | {"unfamiliar": fit.lies_outside(dataset)[rows]})


def values_of_each_row(design: Design, dataset: Dataset) -> Values:
    """What the table does not give is typical, and the same in every row."""
    values = design.values_at(dataset)
    return {name: np.broadcast_to(value, (len(dataset), value.shape[1])) for name, value in values.items()}


def _read_covariates(fit: CurveFit, new: Source | Mapping[str, object] | None, reading: ReadOptions) -> Dataset:
    if new is None:
        one_row = pd.DataFrame(index=[0])
        return Dataset(source="The table", series={}, covariates=one_row, places=np.array(["row 1"]))
    source = pd.DataFrame(new) if isinstance(new, Mapping) else new
    formula = fit.provenance.formula or ""
    return read(source, replace(reading, header="yes"), Journal(), needs_curves=False, formula=formula)


def _prediction(fit: CurveFit, settings: Values, subjects: KnownSubjects, unit: int) -> pd.DataFrame:
    """At one row of settings: the interval and band of a further curve, and the mean with its own band."""
    design = fit.design
    level = fit.provenance.level
    seed = fit.provenance.seed
    term = Term(name="", kind="mean", family="prediction", weights=design.weights_at(settings))
    (within_row,) = design.subjects.coding.rows(settings)
    further = fit.posterior.new_unit(term, within_row, design.group_at(settings), level, seed)
    (mean,) = fit.posterior.estimates([term], level, seed)
    if unit != UNKNOWN:
        mean, further = subjects.predicted(unit, term, within_row, mean, further)
    table = pd.DataFrame(fit.axes(term).columns() | columns_of_estimate(further)).drop(columns="sd")
    return table.assign(
        mean=mean.mean.ravel(), mean_band_lower=mean.band_lower.ravel(), mean_band_upper=mean.band_upper.ravel()
    )
