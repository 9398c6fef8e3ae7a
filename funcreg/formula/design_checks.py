"""Designs that the data cannot support, or support only thinly."""

from itertools import product

import numpy as np

from funcreg.errors import InputError, counted, listing
from funcreg.formula.centring import Centred
from funcreg.formula.coding import INTERCEPT, Coding, refuse_confounding, refuse_empty_cells
from funcreg.formula.units import ROUNDING
from funcreg.formula.variables import Variable
from funcreg.journal import Journal
from funcreg.numerics.linear import column_space, means_by, project_out, row_products, sums_by

FEWEST_FREE_UNITS = 2  # beyond the coefficients, to tell how much curves vary
THIN_LEVEL = 3  # units: a level with no more than these gets very wide bands
SMALLEST_REMAINDER = 1e-6  # of a covariate scaled to 1: with less outside the other terms, it repeats them


def check_terms(terms: list[tuple[str, ...]], centred: Centred, journal: Journal) -> None:
    """Refuse an interaction with an empty cell, and warn of terms that will mislead."""
    for term in terms:
        refuse_empty_cells([factor for factor in centred.factors if factor.name in term], centred.values)
    for variable in centred.variables:
        if variable.levels:
            _warn_of_thin_levels(variable, centred, journal)
        else:
            _warn_of_forced_meeting(variable, terms, journal)


def check_codings(between: Coding, within: Coding, centred: Centred, subject: str | None) -> None:
    """Refuse coefficients that the data cannot tell apart, between the units or within them."""
    _refuse_too_few(centred.n_units, len(between.names), subject)
    for coding in (between, within):
        refuse_confounding(coding.rows(centred.values, centred.n_curves), coding.owners())
    _refuse_confounded_slopes(within, centred)


def can_adjust(between_rows: np.ndarray, means: np.ndarray, name: str, journal: Journal) -> bool:
    """Whether the terms between subjects can be adjusted for the subjects' means of a covariate that was centred."""
    deviations = means - means.mean(axis=0)
    spread = np.abs(deviations).max()
    if spread <= ROUNDING * np.abs(means).max():
        return False
    other_terms = column_space(between_rows / np.abs(between_rows).max(axis=0))
    remainder = project_out(other_terms, deviations / spread)
    n_units, n_columns = means.shape
    n_free = n_units - between_rows.shape[1] - n_columns
    if n_free < FEWEST_FREE_UNITS or np.linalg.matrix_rank(remainder, tol=SMALLEST_REMAINDER) < n_columns:
        journal.warn(f"Differences between subjects cannot be adjusted for {name}, and include its effect.")
        return False
    journal.note(f"Differences between subjects are adjusted for {name}.")
    return True


def refuse_unseen_products(between: Coding, within: Coding, centred: Centred) -> None:
    """The model holds each between-unit term times each within-unit term, whether or not the formula does."""
    between_factors = [factor for factor in centred.factors if factor.name in centred.between_names]
    within_factors = [factor for factor in centred.factors if factor.name in centred.within_names]
    for outer, inner in product(between_factors, within_factors):
        refuse_empty_cells([outer, inner], centred.values)
    between_rows = between.rows(centred.values, centred.n_curves)
    within_rows = within.rows(centred.values, centred.n_curves)
    owners = [_product_name(outer, inner) for outer, inner in product(between.owners(), within.owners())]
    refuse_confounding(row_products(between_rows, within_rows), owners)


def _refuse_too_few(n_units: int, n_columns: int, subject: str | None) -> None:
    if n_units - n_columns < FEWEST_FREE_UNITS:
        units = counted(n_units, "subject" if subject else "curve")
        remedy = " To describe these subjects alone, use --subject none." if subject else ""
        raise InputError(
            f"There are too few independent units: {units}, where this model needs at least "
            f"{n_columns + FEWEST_FREE_UNITS} to tell how much curves vary.{remedy}"
        )


def _refuse_confounded_slopes(within: Coding, centred: Centred) -> None:
    """Within each subject, a covariate may be a factor in disguise, as age at each visit is."""
    owners = np.array(within.owners())
    numbers = set(centred.unit_means)
    is_slope = np.array([not numbers.isdisjoint(owner.split(":")) for owner in owners])
    if not is_slope.any():
        return
    rows = within.rows(centred.values, centred.n_curves)
    changes = rows - means_by(centred.unit, rows)[centred.unit]
    # The factors stand as one term, since their changes within subjects need not have full rank.
    factor_changes = column_space(changes[:, ~is_slope])
    factor_terms = owners[~is_slope][1:]  # all but the intercept, which comes first
    factors_name = " + ".join(dict.fromkeys(factor_terms))
    columns = np.hstack([factor_changes, changes[:, is_slope]])
    names = [factors_name] * factor_changes.shape[1] + owners[is_slope].tolist()
    refuse_confounding(columns, names)


def _warn_of_thin_levels(factor: Variable, centred: Centred, journal: Journal) -> None:
    has_level = sums_by(centred.unit, centred.values[factor.name]) > 0  # units x levels
    counts = has_level.sum(axis=0)
    thin = [level for level, n_units in zip(factor.levels or [], counts) if n_units <= THIN_LEVEL]
    if thin:
        journal.warn(
            f"Only {THIN_LEVEL} or fewer independent units have {factor.name} = {listing(thin)}, "
            "so those bands are very wide."
        )


def _warn_of_forced_meeting(number: Variable, terms: list[tuple[str, ...]], journal: Journal) -> None:
    """`group:age` without `group` gives the groups their own slopes, but one intercept."""
    in_formula = [set(term) for term in terms]
    for term in terms:
        others = set(term) - {number.name}
        if number.name in term and others and others not in in_formula:
            journal.warn(
                f"'{':'.join(term)}' forces the curves to meet where {number.name} is 0. Write * for : to free them."
            )


def _product_name(outer: str, inner: str) -> str:
    if outer == INTERCEPT:
        return inner
    if inner == INTERCEPT:
        return outer
    return f"{outer}:{inner}"
