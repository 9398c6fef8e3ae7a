"""Groupings that nobody named, found among the columns that the formula leaves over."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import split_unit
from funcreg.errors import listing
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.grouping import Grouping, are_the_same, cells_of, is_nested
from funcreg.formula.groupings.hints import names_an_amount, names_conditions, names_occasions
from funcreg.journal import Journal
from funcreg.numerics.linear import first_of_each

FEWEST_LEVELS = 5  # fewer are conditions as often as individuals
FEWEST_UNITS = 3  # that any fit needs
TEST_SIZE = 0.05
CLEAR_SHIFT = 0.001  # a p-value, below which a label of few levels is worth a word


@dataclass(frozen=True, kw_only=True)
class Found:
    grouping: Grouping
    reason: str
    share: float  # of the variance, that lies between its levels
    may_be_occasions: bool = False


@dataclass(frozen=True, kw_only=True)
class _Candidate:
    grouping: Grouping
    labels: list[str]  # the distinct ones
    number: np.ndarray | None  # rows: where the labels are numbers

    @property
    def level(self) -> np.ndarray:
        return self.grouping.level

    @property
    def has_codes(self) -> bool:
        return all(re.search(r"\d", label) for label in self.labels)


def find_groupings(
    dataset: Dataset, columns: list[str], known: list[Grouping], evidence: Evidence, journal: Journal
) -> list[Found]:
    """Those among `columns` that group the rows beside the `known` ones. The strongest comes first."""
    candidates = _candidates(dataset, columns, known, evidence)
    levels = [grouping.level for grouping in known]
    found: list[Found] = []
    few = []
    # An outer label waits for the inner ones, since it must be judged on their means.
    while candidates:
        ready = [own for own in candidates if not any(_lies_within(other, own) for other in candidates)]
        judged = [_judged(own, levels, evidence) for own in ready]
        accepted = [(verdict, own) for verdict, own in zip(judged, ready) if verdict]
        if accepted:
            best, chosen = max(accepted, key=lambda pair: pair[0].share)
            found.append(best)
            levels.append(chosen.level)
            decided = [chosen]
        else:
            decided = ready
            few += [own for own in ready if len(own.labels) < FEWEST_LEVELS or _are_conditions(own, levels)]
        candidates = [own for own in candidates if not any(own is done for done in decided)]
    found = [own for own in found if not (own.may_be_occasions and _is_crossed(own.grouping.level, levels))]
    levels = [grouping.level for grouping in (*known, *(own.grouping for own in found))]
    found += _among_few_levels(few, levels, evidence, journal)
    by_itself = [replace(own, share=evidence.likeness(own.grouping.level, [], None).share) for own in found]
    return sorted(by_itself, key=lambda own: -own.share)


def _candidates(dataset: Dataset, columns: list[str], known: list[Grouping], evidence: Evidence) -> list[_Candidate]:
    """Columns of text or of whole numbers whose labels recur, each way of parting the rows once."""
    covariates = dataset.covariates
    taken = [grouping.level for grouping in known]
    candidates = []
    text_first = sorted(columns, key=lambda column: covariates[column].dtype.kind != "O")
    for column in text_first:
        cells = covariates[column]
        is_text = cells.dtype.kind == "O"
        labelled = cells.dropna()
        distinct = labelled.unique()
        if not 1 < len(distinct) < len(labelled) or not (is_text or _could_be_labels(labelled, dataset)):
            continue
        grouping = Grouping.by((column,), covariates)
        if any(are_the_same(grouping.level, level) for level in taken) or _renames_a_term(grouping, evidence):
            continue
        taken.append(grouping.level)
        number = None if is_text else cells.fillna(labelled.mean()).to_numpy(float)
        candidates.append(_Candidate(grouping=grouping, labels=[str(label) for label in distinct], number=number))
    return candidates


def _could_be_labels(numbers: pd.Series, dataset: Dataset) -> bool:
    name = str(numbers.name)
    is_amount = names_an_amount(name) or split_unit(name)[1] or dataset.units.get(name)
    return not is_amount and bool((numbers % 1 == 0).all())


def _renames_a_term(grouping: Grouping, evidence: Evidence) -> bool:
    """Whether it is a factor of the formula, or all of them together, under other labels."""
    factors = [evidence.partitions[variable.name] for variable in evidence.variables if variable.levels]
    conditions = [own for own in evidence.partitions.values() if own.max() + 1 < FEWEST_LEVELS]
    together = cells_of(factors, len(grouping.level))
    return any(are_the_same(grouping.level, own) for own in (*factors, *conditions, together))


def _lies_within(inner: _Candidate, outer: _Candidate) -> bool:
    return inner is not outer and is_nested(inner.level, outer.level)


def _judged(candidate: _Candidate, known: list[np.ndarray], evidence: Evidence) -> Found | None:
    if _are_conditions(candidate, known) or not _recurs_enough(candidate, known):
        return None
    # A test would miss it too often, and a term that rests on its levels would then be judged by the wrong units.
    constant = [name for name, partition in evidence.partitions.items() if is_nested(candidate.level, partition)]
    if not constant and len(candidate.labels) < FEWEST_LEVELS:
        return None
    alike = evidence.likeness(candidate.level, known, candidate.number)
    if constant:
        reason = f"each of its levels has one value of {listing(constant)}"
        return Found(grouping=candidate.grouping, reason=reason, share=alike.share)
    if alike.p >= TEST_SIZE:
        return None
    may_be_occasions = candidate.number is not None and names_occasions(candidate.grouping.name)
    reason = "the rows of one level are alike"
    return Found(grouping=candidate.grouping, reason=reason, share=alike.share, may_be_occasions=may_be_occasions)


def _are_conditions(candidate: _Candidate, known: list[np.ndarray]) -> bool:
    """By its name; or a few words, such as slow, normal and fast, that the same subjects go through."""
    are_few_words = len(candidate.labels) < FEWEST_LEVELS and not candidate.has_codes
    return names_conditions(candidate.grouping.name) or (are_few_words and _is_crossed(candidate.level, known))


def _recurs_enough(candidate: _Candidate, known: list[np.ndarray]) -> bool:
    """A few equal numbers are chance, also where each is repeated down a subject's rows."""
    level = candidate.level
    sizes = [np.bincount(level)]
    sizes += [np.bincount(level[first_of_each(inner)]) for inner in known if is_nested(inner, level)]
    if all(np.median(own) >= 2 for own in sizes):
        return True
    return candidate.number is None and len(candidate.labels) >= FEWEST_LEVELS and not _is_crossed(level, known)


def _is_crossed(level: np.ndarray, others: list[np.ndarray]) -> bool:
    return any(not is_nested(level, other) and not is_nested(other, level) for other in others)


def _among_few_levels(
    candidates: list[_Candidate], known: list[np.ndarray], evidence: Evidence, journal: Journal
) -> list[Found]:
    """Four levels that shift the response may be four mice, or four conditions. The data cannot say which."""
    found = []
    for candidate in candidates:
        alike = evidence.likeness(candidate.level, known, None)
        if alike.p >= CLEAR_SHIFT:
            continue
        may_be_individuals = candidate.has_codes and not _are_conditions(candidate, known)
        if not known and may_be_individuals and len(candidate.labels) >= FEWEST_UNITS:
            reason = "the rows of one level are alike, and its labels look like those of individuals"
            found.append(Found(grouping=candidate.grouping, reason=reason, share=alike.share))
            known = [candidate.level]
            continue
        name = candidate.grouping.name
        say = journal.note if known else journal.warn
        say(
            f"'{name}' ({listing(candidate.labels)}) makes a difference. Its levels are taken as conditions, and "
            f"the result is for this mix of them. If they are individuals that stand for others, use --random {name}."
        )
    return found
