"""The rows where a condition holds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.conditions import Columns, Condition
from funcreg.curves.dataset import Dataset, column_values
from funcreg.curves.names import plain, resolve, special
from funcreg.curves.steps.step import Context, Step
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted
from funcreg.journal import Journal
from funcreg.numerics.stored import State, entry


@dataclass(frozen=True)
class Where(Step):
    """It works on the rows as they are read, so that those it leaves out are never checked or counted."""

    name = "where"
    text: str
    n_rows: int
    n_kept: int

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        return curves

    def among_new(self, dataset: Dataset, journal: Journal) -> Dataset:
        """New rows of which none would be kept are meant to be others, as patients are beside a norm of controls."""
        condition = Condition("--where", self.text)
        try:
            columns = _columns(condition, dataset)
        except InputError:
            journal.note(f"All new rows are used, since they lack a column of the fit's {condition.as_written}.")
            return dataset
        is_kept = condition.truth(columns) == 1
        if not is_kept.any():
            journal.warn(f"No new row meets the fit's {condition.as_written}, so all are used.")
            return dataset
        if not is_kept.all():
            journal.warn(
                f"Left out {counted((~is_kept).sum(), 'new row')} of {len(dataset):,} by the fit's "
                f"{condition.as_written}: {dataset.labels(np.flatnonzero(~is_kept))}. "
                "To have them too, give them in a table of their own."
            )
        return dataset.take(np.flatnonzero(is_kept))

    def in_words(self) -> str:
        return f"Of {counted(self.n_rows, 'row')}, the {self.n_kept:,} with {self.text} were kept."

    def state(self) -> State:
        return {"text": self.text, "n_rows": self.n_rows, "n_kept": self.n_kept}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "text", str), entry(state, "n_rows", int), entry(state, "n_kept", int))


def chosen_rows(dataset: Dataset, text: str | None, journal: Journal) -> tuple[Dataset, list[Step]]:
    """The rows of a fit, and the step that chooses among new ones, if there is a condition."""
    if text is None:
        return dataset, []
    condition = Condition("--where", text)
    columns = _columns(condition, dataset)
    condition.refuse_unknown_labels(columns)
    truth = condition.truth(columns)
    kept = np.flatnonzero(truth == 1)
    if not len(kept):
        raise condition.error(f"it holds in none of the {counted(len(dataset), 'row')}.")
    is_open = np.isnan(truth)
    if is_open.any():
        journal.warn(
            f"Left out {counted(is_open.sum(), 'row')} where a missing value leaves {condition.as_written} open: "
            f"{dataset.labels(np.flatnonzero(is_open))}."
        )
    n_false = int((truth == 0).sum())
    left_out = f", and has left out {n_false:,}" if n_false else ""
    journal.note(f"{condition.as_written} keeps {len(kept):,} of {counted(len(dataset), 'row')}{left_out}.")
    return _without_others_times(dataset.take(kept), dataset), [Where(text, len(dataset), len(kept))]


def chosen_new_rows(steps: Iterable[Step], dataset: Dataset, journal: Journal) -> Dataset:
    for step in steps:
        if isinstance(step, Where):
            dataset = step.among_new(dataset, journal)
    return dataset


def _columns(condition: Condition, dataset: Dataset) -> Columns:
    along_curves = [*dataset.series, *(series.axis_name for series in dataset.series.values())]
    columns = {}
    for name in condition.names:
        try:
            columns[name] = column_values(dataset.covariates[resolve(name, dataset.covariates.columns)])
        except InputError as error:
            if changing := special(along_curves, [plain(name)]):
                raise condition.error(
                    f"'{changing[0]}' changes within a curve, and this keeps or leaves out whole curves. "
                    "Use --between for a window of the axis, or --cut for the stretches where a condition holds."
                ) from None
            raise condition.error(f"{error} A label goes in 'quotes'.") from None
    return columns


def _without_others_times(chosen: Dataset, whole: Dataset) -> Dataset:
    """A shared axis holds the times of the rows that are gone, too."""
    series = list(chosen.series.values())
    if not series or not all(own.t.ndim == 1 and np.array_equal(own.t, series[0].t) for own in series):
        return chosen
    is_kept = _has_values(chosen) | ~_has_values(whole)
    if is_kept.all() or not is_kept.any():
        return chosen
    trimmed = {
        name: replace(own, t=own.t[is_kept], values=own.values[:, is_kept]) for name, own in chosen.series.items()
    }
    return replace(chosen, series=trimmed)


def _has_values(dataset: Dataset) -> np.ndarray:
    """For each point of the axis."""
    return np.asarray(np.any([~np.isnan(series.values).all(0) for series in dataset.series.values()], axis=0))
