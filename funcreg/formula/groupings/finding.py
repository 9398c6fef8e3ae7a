"""Groupings that nobody named, found among the columns that the formula leaves over."""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import listing
from funcreg.formula.groupings.candidates import FEWEST_LEVELS, Candidate
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.grouping import Grouping, is_nested
from funcreg.formula.groupings.hints import names_arms, names_conditions, names_individuals, names_occasions
from funcreg.journal import Journal
from funcreg.numerics.linear import first_of_each

FEWEST_UNITS = 3  # that any fit needs
FEWEST_PRESUMED = 6  # levels around the subjects: fewer are grades or kinds as often as clinics
TEST_SIZE = 0.05
LENIENT_TEST_SIZE = 0.2  # where a column's name, or a term that rests on its levels, already speaks for it
CLEAR_SHIFT = 0.01  # a p-value, below which a label of few levels matters
ALIKE = "the rows of one level are alike"


@dataclass(frozen=True, kw_only=True)
class Found:
    candidate: Candidate
    reason: str
    share: float  # of the variance, that lies between its levels

    @property
    def grouping(self) -> Grouping:
        return self.candidate.grouping


@dataclass(frozen=True, kw_only=True)
class Finder:
    evidence: Evidence
    subjects_are_named: bool
    journal: Journal

    def groupings(self, candidates: list[Candidate], known: list[Grouping]) -> list[Found]:
        """The candidates that group the rows beside the `known` groupings."""
        stated = [grouping.level for grouping in known]
        found: list[Found] = []
        few = []
        # An outer label waits for the inner ones, since it must be judged on their means.
        while candidates:
            levels = stated + _levels(found)
            ready = [own for own in candidates if not any(_lies_within(other, own) for other in candidates)]
            accepted = [verdict for own in ready if (verdict := self._judged(own, levels))]
            if accepted:
                found.append(max(accepted, key=lambda verdict: verdict.share))
                decided = [found[-1].candidate]
            else:
                decided = ready
                few += [own for own in ready if own.has_few_levels or _are_conditions(own, levels)]
            candidates = [own for own in candidates if not any(own is done for done in decided)]
        levels = stated + _levels(found)
        found = [own for own in found if not _are_occasions(own.candidate, levels)]
        for candidate in few:
            found += self._if_individuals(candidate, stated, found)
        return found

    def _judged(self, candidate: Candidate, known: list[np.ndarray]) -> Found | None:
        n_labels = len(candidate.labels)
        if n_labels < FEWEST_UNITS or _are_conditions(candidate, known) or not _recurs_enough(candidate, known):
            return None
        carried = self._variables_carried_by(candidate)
        if not carried and candidate.has_few_levels:
            return None
        alike = self.evidence.likeness(candidate.level, known, candidate.number)
        # A test would miss it too often, and a term that rests on its levels would then be judged by the wrong units.
        if carried and (n_labels >= FEWEST_PRESUMED or not self.subjects_are_named):
            reason = f"each of its levels has one value of {listing(carried)}"
            return Found(candidate=candidate, reason=reason, share=alike.share)
        if alike.p < (LENIENT_TEST_SIZE if carried else TEST_SIZE):
            return Found(candidate=candidate, reason=ALIKE, share=alike.share)
        return None

    def _variables_carried_by(self, candidate: Candidate) -> list[str]:
        """Those with one value in each of its levels. Empty if it describes a group, as where all controls say none."""
        partitions = self.evidence.partitions
        carried = [name for name in partitions if is_nested(candidate.level, partitions[name])]
        if self.subjects_are_named or not candidate.has_codes:
            first = first_of_each(candidate.level)
            labels_a_value = [np.bincount(partitions[name][first]) for name in carried]
            if any(len(counts) < FEWEST_LEVELS and counts.min() == 1 for counts in labels_a_value):
                return []
        return carried

    def _if_individuals(self, candidate: Candidate, stated: list[np.ndarray], found: list[Found]) -> list[Found]:
        """Four levels that shift the response may be four mice, or four conditions. The data cannot say which."""
        known = stated + _levels(found)
        alike = self.evidence.likeness(candidate.level, known, None)
        is_called_so = names_individuals(candidate.name)
        if alike.p >= (LENIENT_TEST_SIZE if is_called_so else CLEAR_SHIFT):
            return []
        are_conditions = _are_conditions(candidate, known) or _are_occasions(candidate, known)
        looks_so = candidate.has_codes and not are_conditions and not self.subjects_are_named
        has_a_rival = _is_crossed(candidate.level, _levels([own for own in found if own.candidate.has_codes]))
        if len(candidate.labels) >= FEWEST_UNITS and (is_called_so or (looks_so and not has_a_rival)):
            reason = f"{ALIKE}, and its levels look like individuals"
            return [Found(candidate=candidate, reason=reason, share=alike.share)]
        if alike.p < CLEAR_SHIFT:
            may_mislead = looks_so or is_called_so or not (known or self.subjects_are_named)
            say = self.journal.warn if may_mislead else self.journal.note
            say(_taken_as_conditions(candidate))
        return []


def _taken_as_conditions(candidate: Candidate) -> str:
    message = (
        f"'{candidate.name}' ({listing(candidate.labels)}) makes a difference. Its levels are taken as "
        "conditions, and the result is for this mix of them; add it to the formula to allow for each."
    )
    if len(candidate.labels) < FEWEST_UNITS:
        return message
    return f"{message} If they are individuals that stand for others, use --random {candidate.name}."


def _levels(found: list[Found]) -> list[np.ndarray]:
    return [own.candidate.level for own in found]


def _lies_within(inner: Candidate, outer: Candidate) -> bool:
    return inner is not outer and is_nested(inner.level, outer.level)


def _are_conditions(candidate: Candidate, known: list[np.ndarray]) -> bool:
    """By its name; or a few words, such as slow, normal and fast, that the same subjects go through."""
    are_shared_words = not candidate.has_codes and _is_crossed(candidate.level, known)
    are_few = candidate.has_few_levels and (are_shared_words or names_arms(candidate.name))
    return are_few or names_conditions(candidate.name)


def _are_occasions(candidate: Candidate, known: list[np.ndarray]) -> bool:
    """Numbers that count each subject's visits or trials."""
    return candidate.number is not None and names_occasions(candidate.name) and _is_crossed(candidate.level, known)


def _recurs_enough(candidate: Candidate, known: list[np.ndarray]) -> bool:
    """A few equal numbers are chance, also where each is repeated down a subject's rows."""
    level = candidate.level
    sizes = [np.bincount(level)]
    sizes += [np.bincount(level[first_of_each(inner)]) for inner in known if is_nested(inner, level)]
    if all(np.median(own) >= 2 for own in sizes):
        return True
    return candidate.number is None and not candidate.has_few_levels and not _is_crossed(level, known)


def _is_crossed(level: np.ndarray, others: list[np.ndarray]) -> bool:
    return any(not is_nested(level, other) and not is_nested(other, level) for other in others)
