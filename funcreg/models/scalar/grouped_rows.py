"""Which rows of a scalar study belong together, and which only repeat each other."""

from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.subjects import level_means, rows_are_subjects, says_none
from funcreg.errors import counted
from funcreg.families.bernoulli import Bernoulli
from funcreg.families.classes import ClassFamily
from funcreg.formula.groupings.candidates import FEWEST_LEVELS
from funcreg.formula.groupings.choosing import groupings_of
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.finding import TEST_SIZE
from funcreg.formula.groupings.grouping import Grouping, columns_in, is_nested
from funcreg.formula.groupings.numbered import refuse_numbered_groups
from funcreg.formula.units import row_codes, varies_within
from funcreg.io.screening import screen_labels
from funcreg.journal import Journal
from funcreg.limits import LIMITS
from funcreg.models.scalar.first_look import FirstLook
from funcreg.models.scalar.replicates import recurring_curves, replicate_sets
from funcreg.models.scalar.restating import restating_columns
from funcreg.numerics.linear import first_of_each
from funcreg.options.reading import ReadOptions

MOST_SLIPS = 0.1  # of the levels: with more, the response was measured anew for each row
FEW_CURVES = 200  # a beta can follow so many one by one, and hide from any test that their rows are alike
FEWEST_SETS_A_CLASS = 3  # of like curves: with fewer, they are the class and no samples of it
RECURRING = "recurring curve"  # the column that is added to label them


def grouped_rows(
    look: FirstLook, reading: ReadOptions, journal: Journal, *, random: tuple[str, ...], reserved: list[str]
) -> tuple[Dataset, list[Grouping]]:
    """The groupings; and the rows, averaged wherever they only repeat one value of the response."""
    dataset = look.dataset
    formula = look.formula
    subject = reading.subject
    unused = dataset.covariates.drop(columns=look.columns)
    restating = restating_columns(unused, look.y, lambda: look.scores, rows_are_subjects(dataset, subject))
    evidence = Evidence(formula, dataset, look.residuals)
    groupings = groupings_of(
        dataset, formula, evidence, journal, subject=subject, random=random, reserved=[*reserved, *restating]
    )
    screen_labels(dataset, columns_in(groupings), reading)
    refuse_numbered_groups(evidence, groupings)

    response = look.response.name
    repeating = [grouping for grouping in groupings if _has_one_response(grouping.level, look)]
    if repeating:
        coarsest = min(repeating, key=lambda grouping: grouping.n_levels)
        why = f"'{response}' has one value for each {coarsest.name}, so each one's curves are averaged into one row."
        return _averaged(look, coarsest.level, groupings, journal, unit=coarsest.name, why=why)
    if says_none(subject) or not look.curves:
        return dataset, groupings

    # Replicates share the formula's columns and every grouping too.
    alike = dataset.covariates.groupby(look.columns, observed=True).ngroup().to_numpy()
    replicates = _replicates(look, row_codes(np.column_stack([alike, *(own.level for own in groupings)])))
    if replicates is not None:
        why = (
            f"The {len(dataset):,} rows look like replicate scans of {replicates.max() + 1:,} samples, with one value "
            f"of '{response}' and nearly the same curve, so each sample's curves are averaged into one row. "
            "If they are not, use --subject none."
        )
        return _averaged(look, replicates, groupings, journal, unit="set of replicates", why=why)
    if random or formula.groupings:
        return dataset, groupings
    return _with_recurring_curves(look, evidence, groupings, journal)


def _replicates(look: FirstLook, outcome: np.ndarray) -> np.ndarray | None:
    """Rows often share a class by chance, so its replicates are found without it, and must all agree."""
    if not _has_classes(look):
        return replicate_sets(look.curves, outcome)
    level = recurring_curves(look.curves)
    if level is None or varies_within(level, outcome[:, None]).any() or _are_tight_classes(level, look):
        return None
    return level


def _has_one_response(level: np.ndarray, look: FirstLook) -> bool:
    """In each level; or, for a number with many values, in all but a few, where it was mistyped."""
    varies = varies_within(level, look.y[:, None])[np.bincount(level) > 1]
    is_a_number = look.response.family.takes_known_noise and len(np.unique(look.y)) > len(varies) / 2
    return bool(varies.mean() <= (MOST_SLIPS if is_a_number else 0))


def _has_classes(look: FirstLook) -> bool:
    """Then like curves with one response may be no more than a tight class."""
    return isinstance(look.response.family, Bernoulli | ClassFamily)


def _are_tight_classes(level: np.ndarray, look: FirstLook) -> bool:
    """Whether these sets of like curves are the response's own classes, whose effect a grouping would take away."""
    if not _has_classes(look) or varies_within(level, look.y[:, None]).any():
        return False
    _, sets_of_each_class = np.unique(look.y[first_of_each(level)], return_counts=True)
    return bool(sets_of_each_class.min() < FEWEST_SETS_A_CLASS)


def _averaged(
    look: FirstLook, level: np.ndarray, groupings: list[Grouping], journal: Journal, *, unit: str, why: str
) -> tuple[Dataset, list[Grouping]]:
    """One row for each level, which a message calls a `unit`; and the groupings that still group those rows."""
    level = pd.factorize(level)[0]  # in the order of the rows
    averaged = level_means(look.dataset, level, unit, look.columns)
    journal.warn(f"{why} Average new curves in the same way before you predict from them.")
    first = first_of_each(level)
    odd = np.flatnonzero(look.y != pd.Series(look.y).groupby(level).transform("median"))
    if len(odd):
        journal.warn(
            f"'{look.response.name}' is unlike that of its {unit} in {counted(len(odd), 'row')}, and is averaged "
            f"too: {look.dataset.labels(odd)}."
        )
    around = [grouping.take(first) for grouping in groupings if is_nested(level, grouping.level)]
    return averaged, [own for own in around if own.n_levels < len(first)]


def _with_recurring_curves(
    look: FirstLook, evidence: Evidence, groupings: list[Grouping], journal: Journal
) -> tuple[Dataset, list[Grouping]]:
    """One sample or stimulus in several rows, each with a response of its own, is a grouping that has no column."""
    dataset = look.dataset
    level = recurring_curves(look.curves)
    known = [grouping.level for grouping in groupings]
    if level is None or RECURRING in dataset.covariates or any(is_nested(level, own) for own in known):
        return dataset, groupings
    if _are_tight_classes(level, look):
        return dataset, groupings
    n_curves = level.max() + 1
    if not FEWEST_LEVELS <= n_curves <= LIMITS["levels of a grouping in a scalar regression"]:
        return dataset, groupings
    if n_curves > FEW_CURVES and evidence.likeness(level, known, None).p >= TEST_SIZE:
        return dataset, groupings
    journal.note(
        f"The {len(dataset):,} rows hold only {n_curves:,} clearly different curves, which are taken to group them. "
        "If they do not, use --random none."
    )
    covariates = dataset.covariates.assign(**{RECURRING: level + 1})
    return replace(dataset, covariates=covariates), [*groupings, Grouping.by((RECURRING,), covariates)]
