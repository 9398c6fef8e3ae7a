"""Designs that the data cannot support, or support only thinly."""

import numpy as np

from funcreg.errors import InputError, counted, listing
from funcreg.formula.coding import Coding, refuse_confounding, refuse_empty_cells
from funcreg.formula.variables import Values, Variable
from funcreg.journal import Journal
from funcreg.numerics.linear import column_space, project_out, row_products, sums_by

FEWEST_FREE_UNITS = 2
THIN_LEVEL = 3  # units


def refuse_too_few(n_units: int, n_columns: int, subject: str | None) -> None:
    if n_units - n_columns < FEWEST_FREE_UNITS:
        units = counted(n_units, "subject" if subject else "curve")
        remedy = " To describe these subjects alone, use --subject none." if subject else ""
        raise InputError(
            f"There are too few independent units: {units}, where this model needs at least "
            f"{n_columns + FEWEST_FREE_UNITS} to tell how much curves vary.{remedy}"
        )


def warn_of_thin_terms(
    terms: list[tuple[str, ...]], variables: list[Variable], values: Values, unit: np.ndarray, journal: Journal
) -> None:
    for variable in variables:
        counts = (sums_by(unit, values[variable.name]) > 0).sum(0)
        if thin := [level for level, count in zip(variable.levels or (), counts) if count <= THIN_LEVEL]:
            journal.warn(
                f"Only {THIN_LEVEL} or fewer independent units have {variable.name} = {listing(thin)}, "
                "so those bands are very wide."
            )
        for term in terms:
            others = [name for name in term if name != variable.name]
            if variable.name in term and others and not variable.levels and set(others) not in map(set, terms):
                journal.warn(
                    f"'{':'.join(term)}' forces the curves to meet where {variable.name} is 0. "
                    "Write * for : to free them."
                )


def refuse_confounded_slopes(within: Coding, numbers: list[str], values: Values, unit: np.ndarray) -> None:
    """Within each subject, a covariate may be a factor in disguise, as age at each visit is."""
    rows, owners = within.rows(values, len(unit)), within.owners()
    changes = rows - (sums_by(unit, rows) / np.bincount(unit)[:, None])[unit]
    is_slope = np.array([any(name in owner.split(":") for name in numbers) for owner in owners])
    if is_slope.any():
        levels = column_space(changes[:, ~is_slope])
        factors = " + ".join(dict.fromkeys(np.array(owners)[~is_slope][1:]))
        refuse_confounding(
            np.c_[levels, changes[:, is_slope]], [factors] * levels.shape[1] + np.array(owners)[is_slope].tolist()
        )


def can_adjust(between_rows: np.ndarray, means: np.ndarray, name: str, journal: Journal) -> bool:
    """Whether the terms between subjects can be adjusted for the subjects' means of a covariate that was centred."""
    centred = means - means.mean(0)
    if np.abs(centred).max() <= 1e-9 * np.abs(means).max():
        return False
    remaining = project_out(column_space(between_rows / np.abs(between_rows).max(0)), centred / np.abs(centred).max())
    n_free = len(means) - between_rows.shape[1] - means.shape[1]
    if n_free < FEWEST_FREE_UNITS or np.linalg.matrix_rank(remaining, tol=1e-6) < means.shape[1]:
        journal.warn(f"Differences between subjects cannot be adjusted for {name}, and include its effect.")
        return False
    journal.note(f"Differences between subjects are adjusted for {name}.")
    return True


def refuse_unseen_products(
    between: Coding, within: Coding, factors: list[Variable], within_names: list[str], values: Values, n_curves: int
) -> None:
    for outer in (factor for factor in factors if factor.name not in within_names):
        for inner in (factor for factor in factors if factor.name in within_names):
            refuse_empty_cells([outer, inner], values)
    owners = [
        ":".join(name for name in (outer, inner) if name != "the intercept") or "the intercept"
        for outer in between.owners()
        for inner in within.owners()
    ]
    refuse_confounding(row_products(between.rows(values, n_curves), within.rows(values, n_curves)), owners)
