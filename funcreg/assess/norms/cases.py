"""Which new curves are judged together: a patient's trials in one condition."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from funcreg.assess.norms.new_curves import NewCurves
from funcreg.curves.dataset import Dataset
from funcreg.curves.names import SUBJECT, plain, resolve, special
from funcreg.formula.groupings.grouping import Grouping, cells_of, labels_of
from funcreg.formula.variables import Values
from funcreg.journal import Journal
from funcreg.numerics.linear import first_of_each, members
from funcreg.results.curve_fit import CurveFit


@dataclass(frozen=True, kw_only=True)
class Case:
    name: str
    rows: np.ndarray  # of the new curves
    patient: int
    n_of_patient: int  # cases that share this patient's chance of a false alarm


def cases_of(norm: CurveFit, new: NewCurves, values: Values, stated: str | None, journal: Journal) -> list[Case]:
    """In the order of their first curves. `values` has a row for each curve."""
    dataset = new.dataset
    n_curves = len(dataset)
    columns = _patient_columns(norm, dataset, stated)
    patient = np.arange(n_curves)
    names = [dataset.label(row) for row in range(n_curves)]
    factors = {own.name: own.levels for own in norm.design.variables if own.levels}
    level = {name: values[name].argmax(1) for name in factors}
    if columns:
        patient = Grouping.by(columns, dataset.covariates).level
    # Sparse curves share no times, so they have no mean.
    is_averaged = bool(columns) and not new.trajectories.is_sparse
    case = cells_of([patient, *level.values()], n_curves) if is_averaged else np.arange(n_curves)
    n_cases = np.bincount(patient[first_of_each(case)])
    if columns:
        labels = labels_of(columns, dataset.covariates)
        for row in np.flatnonzero(labels.notna()):
            condition = [f"{name}={levels[level[name][row]]}" for name, levels in factors.items()]
            names[row] = ", ".join([labels[row], *condition]) if n_cases[patient[row]] > 1 else labels[row]
    if case.max() + 1 < n_curves:
        journal.note(
            f"The trials of each '{':'.join(columns)}' in a condition are averaged, and share one verdict. "
            "Use --subject none to judge each curve alone."
        )
    ordered = sorted(members(case), key=min)
    n_named = Counter(names[rows[0]] for rows in ordered)
    cases = []
    for rows in ordered:
        first = rows[0]
        name = names[first] if n_named[names[first]] == 1 else f"{names[first]}, {dataset.places[first]}"
        cases.append(Case(name=name, rows=rows, patient=int(patient[first]), n_of_patient=int(n_cases[patient[first]])))
    return cases


def grouping_columns(grouping: str, norm: CurveFit) -> tuple[str, ...]:
    """The norm's columns behind a grouping's name, as `clinic` and `patient` are behind `clinic:patient`."""
    return (grouping,) if grouping in norm.labels else tuple(grouping.split(":"))


def columns_given(grouping: str, norm: CurveFit, dataset: Dataset) -> tuple[str, ...]:
    """The same among the new curves; none if any is lacking."""
    found = [special(dataset.covariates.columns, [plain(name)]) for name in grouping_columns(grouping, norm)]
    return tuple(matches[0] for matches in found) if all(found) else ()


def _patient_columns(norm: CurveFit, dataset: Dataset, stated: str | None) -> tuple[str, ...]:
    known = dataset.covariates.columns
    if stated is not None:
        return () if stated.lower() == "none" else (resolve(stated, known),)
    subjects = norm.design.subjects.name
    as_in_the_norm = columns_given(subjects, norm, dataset) if subjects else ()
    return as_in_the_norm or tuple(special(known, SUBJECT)[:1])
