"""New curves, as a norm judges them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import counted
from funcreg.formula.groupings.in_new_rows import subject_columns
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.curve.replayed import Precedent, read_like
from funcreg.options.reading import ReadOptions
from funcreg.results.curve_fit import CurveFit
from funcreg.results.unknown_timing import without_unknown_timing

COARSER = 2  # times fewer samples than the norm has points: interpolation then cuts peaks


@dataclass(frozen=True, kw_only=True)
class NewCurves:
    dataset: Dataset
    trajectories: Trajectories  # on the norm's axis; or, for a sparse norm, at their own times


def read_new_curves(norm: CurveFit, data: Source, reading: ReadOptions, journal: Journal) -> NewCurves:
    earlier = Precedent(
        name="norm",
        trajectories=norm.trajectories,
        steps=norm.steps,
        formula=norm.provenance.formula or "",
        columns=tuple(norm.design.training),
    )
    labels = tuple((str(column), str(label)) for column, label in norm.labels.iloc[0].items())
    new = read_like(earlier, data, replace(reading, fitted_labels=labels), journal)
    dataset = new.dataset
    if new.cycles and norm.design.subjects.name:
        # Where no column names the patients, the cycles of a recording are one patient's trials.
        dataset = replace(dataset, covariates=_with_patients(dataset, new.cycles.recording, norm))
    if new.trajectories.is_sparse:
        within = _within_the_axis(new.trajectories, earlier.axis_in_words, dataset, journal)
        return NewCurves(dataset=dataset, trajectories=within)
    _warn_of_coarse(new.recorded, new.where_recorded, dataset, journal)
    curves = new.where_recorded
    return NewCurves(dataset=dataset, trajectories=without_unknown_timing(curves) if curves.n_measured else curves)


def _with_patients(cycles: Dataset, recording: str, norm: CurveFit) -> pd.DataFrame:
    covariates = cycles.covariates
    if subject_columns(norm.design.subjects.name, norm.labels, covariates, stated=None):
        return covariates
    return covariates.assign(subject=covariates[recording])


def _within_the_axis(curves: Trajectories, axis: str, dataset: Dataset, journal: Journal) -> Trajectories:
    is_beyond = (curves.times < curves.t[0]) | (curves.times > curves.t[-1])
    values = np.where(is_beyond[:, None], np.nan, curves.values)
    is_empty = np.isnan(values).all((1, 2))
    if is_empty.any():
        raise dataset.error(f"no point lies on {axis}. Check the times.", is_empty.argmax())
    if is_beyond.any():
        journal.warn(f"Left out {counted(is_beyond.sum(), 'point')} beyond {axis}.")
    return replace(curves, values=values)


def _warn_of_coarse(recorded: Trajectories, prepared: Trajectories, dataset: Dataset, journal: Journal) -> None:
    coarse = np.flatnonzero(COARSER * recorded.coverage.n_points < prepared.coverage.n_points)
    if len(coarse):
        journal.warn(
            "With far fewer samples than the norm has points, a curve may be outside only because interpolation "
            f"cuts its peaks: {dataset.labels(coarse)}."
        )
