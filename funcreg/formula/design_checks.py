"""Designs that the data cannot support, or support only thinly."""

import numpy as np

from funcreg.errors import InputError, counted, listing
from funcreg.formula.centring import FEWEST_FREE_UNITS, Centred
from funcreg.formula.coding import refuse_confounding, refuse_empty_cells
from funcreg.formula.groupings.grouping import outermost
from funcreg.formula.strata import Stratum
from funcreg.formula.units import Units
from funcreg.formula.variables import Terms, Variable
from funcreg.journal import Journal
from funcreg.numerics.linear import RANK_TOLERANCE, column_space, grams_by, means_by, sums_by

THIN_LEVEL = 3  # units: a level with no more than these gets very wide bands


def check_terms(centred: Centred, units: Units, journal: Journal) -> None:
    """Refuse an interaction with an empty cell, and warn of terms that will mislead."""
    for term in centred.terms:
        refuse_empty_cells([factor for factor in centred.factors if factor.name in term], centred.values)
    for variable in centred.variables:
        if not variable.levels:
            _warn_of_forced_meeting(variable, centred.terms, journal)
            continue
        for name, unit in units.items():
            _warn_of_thin_levels(variable, centred.values[variable.name], name, unit, journal)


def check_strata(strata: list[Stratum], centred: Centred) -> None:
    """Refuse too few units, and effects within them that the data cannot tell apart."""
    subjects = strata[0]
    for position in outermost([stratum.unit for stratum in strata]):
        _refuse_too_few(strata[position], is_first=position == 0)
    for stratum in strata:
        refuse_confounding(stratum.rows, stratum.coding.owners())
    _refuse_confounded_slopes(subjects, centred)
    if subjects.slopes:
        _refuse_lone_conditions(subjects.standardised(centred), centred)


def _refuse_too_few(stratum: Stratum, is_first: bool) -> None:
    needed = stratum.n_between + FEWEST_FREE_UNITS
    if stratum.n_units >= needed:
        return
    units = counted(stratum.n_units, "curve")
    remedy = ""
    if stratum.name and is_first:
        units = f"{counted(stratum.n_units, 'subject')} in '{stratum.name}'"
        remedy = " To describe these subjects alone, use --subject none."
    elif stratum.name:
        units = f"{counted(stratum.n_units, 'level')} of '{stratum.name}'"
        remedy = " To describe these levels alone, leave that grouping out, as --random none does."
    raise InputError(
        f"There are too few independent units: {units}, where this model needs at least {needed} "
        f"to tell how much curves vary.{remedy}"
    )


def _refuse_confounded_slopes(subjects: Stratum, centred: Centred) -> None:
    """Within each subject, a covariate may be a factor in disguise, as age at each visit is."""
    owners = np.array(subjects.coding.owners())
    numbers = set(centred.subject_means)
    is_slope = np.array([not numbers.isdisjoint(owner.split(":")) for owner in owners])
    if not is_slope.any():
        return
    changes = subjects.rows - means_by(subjects.unit, subjects.rows)[subjects.unit]
    # The factors stand as one term, since their changes within subjects need not have full rank.
    factor_changes = column_space(changes[:, ~is_slope])
    factor_terms = owners[~is_slope][1:]  # all but the intercept, which comes first
    factors_name = " + ".join(dict.fromkeys(factor_terms))
    columns = np.hstack([factor_changes, changes[:, is_slope]])
    names = [factors_name] * factor_changes.shape[1] + owners[is_slope].tolist()
    refuse_confounding(columns, names)


def _refuse_lone_conditions(subjects: Stratum, centred: Centred) -> None:
    """The effects within subjects must remain estimable when any one subject is left out."""
    grams = grams_by(subjects.unit, subjects.rows)
    rank_without_each = np.linalg.matrix_rank(grams.sum(0) - grams, rtol=RANK_TOLERANCE)
    if rank_without_each.min() < subjects.rows.shape[1]:
        lone = [
            f"{factor.name} = {level}"
            for factor in centred.factors
            for level, n_units in _units_a_level(factor, centred.values[factor.name], subjects.unit).items()
            if n_units == 1
        ]
        raise InputError(
            f"There are too few subjects in {listing(lone) if lone else 'some condition'}: one alone has it, so its "
            "variation between subjects is unknown. Leave that condition out, or add subjects."
        )


def _units_a_level(factor: Variable, values: np.ndarray, unit: np.ndarray) -> dict[str, int]:
    return dict(zip(factor.levels or [], (sums_by(unit, values) > 0).sum(axis=0)))


def _warn_of_thin_levels(
    factor: Variable, values: np.ndarray, grouping: str | None, unit: np.ndarray, journal: Journal
) -> None:
    thin = [level for level, n_units in _units_a_level(factor, values, unit).items() if n_units <= THIN_LEVEL]
    if thin:
        units = f"levels of '{grouping}'" if grouping else "curves"
        journal.warn(
            f"Only {THIN_LEVEL} or fewer {units} have {factor.name} = {listing(thin)}, so those bands are very wide."
        )


def _warn_of_forced_meeting(number: Variable, terms: Terms, journal: Journal) -> None:
    """`group:age` without `group` gives the groups their own slopes, but one intercept."""
    in_formula = [set(term) for term in terms]
    for term in terms:
        others = set(term) - {number.name}
        if number.name in term and others and others not in in_formula:
            journal.warn(
                f"'{':'.join(term)}' forces the curves to meet where {number.name} is 0. Write * for : to free them."
            )
