"""Which new curves are judged together: a patient's trials in one condition."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from funcreg.assess.norms.new_curves import NewCurves
from funcreg.formula.groupings.grouping import Grouping, cells_of, labels_of
from funcreg.formula.groupings.in_new_rows import subject_columns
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
    columns = subject_columns(norm.design.subjects.name, norm.labels, dataset.covariates, stated)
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
