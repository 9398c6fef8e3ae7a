"""The groupings of a study: those that are stated, and then any others."""

from collections.abc import Iterable
from dataclasses import replace

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import SUBJECT, resolve, special
from funcreg.curves.subjects import refuse_case_twins, rows_are_subjects, says_none, subject_column
from funcreg.errors import InputError, counted
from funcreg.formula.groupings.candidates import candidates_of
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.finding import Finder, Found
from funcreg.formula.groupings.grouping import Grouping, are_the_same, is_nested
from funcreg.formula.groupings.hints import names_individuals, names_occasions
from funcreg.formula.parsing import Formula
from funcreg.formula.variables import columns_of
from funcreg.journal import Journal


def groupings_of(
    dataset: Dataset,
    formula: Formula,
    evidence: Evidence,
    journal: Journal,
    *,
    subject: str | None,
    random: tuple[str, ...],
    reserved: Iterable[str] = (),
    recordings: Grouping | None = None,
) -> list[Grouping]:
    """The subjects come first. `subject` and `random` are the options; `reserved` columns have another job.

    The `recordings` that the rows were cut from are the subjects only where nothing else is.
    """
    response = formula.response_codes if formula.functions else []
    used = set(columns_of([*response, *formula.codes, *formula.offsets], dataset.covariates))
    written = [*formula.groupings, *((name,) for name in random if not says_none(name))]
    renumbered = _renumbered_columns(written, dataset)
    possible_subjects = dataset if subject else _without_false_subjects(dataset, renumbered, recordings)
    named = subject_column(possible_subjects, subject, used, journal)
    groupings = _stated_groupings(named, written, dataset, used, journal)

    others_are_settled = bool(written or random)
    subjects_are_named = bool(named) or rows_are_subjects(dataset, subject)
    if says_none(subject) or (others_are_settled and subjects_are_named):
        return groupings

    if recordings and (subjects_are_named or _is_among(recordings, groupings)):
        recordings = None
    taken = used | renumbered | {resolve(name, dataset.covariates.columns) for name in reserved}
    finder = Finder(evidence=evidence, subjects_are_named=subjects_are_named, journal=journal)
    found = _found(finder, dataset, taken, known=[*groupings, recordings] if recordings else groupings)
    if others_are_settled:
        found = found[:1]  # only the subjects are still wanted
    groupings = _with_found(groupings, found, subjects_are_named, journal)
    if recordings and not found:
        groupings.insert(0, _recordings_as_subjects(recordings, journal))
    elif recordings and not others_are_settled:
        journal.note(f"'{recordings.name}' groups the cycles: {_size_and_place(recordings, groupings)}.")
        groupings.append(recordings)
    if formula.groupings and not subjects_are_named:
        # A formula lists the subjects among the other groupings, in any order.
        groupings.sort(key=lambda own: _rank_as_subjects(own, evidence))
    return groupings


def _without_false_subjects(dataset: Dataset, renumbered: set[str], recordings: Grouping | None) -> Dataset:
    """Labels that start again in each site name nobody, and files that were cut into cycles may be mere trials."""
    were_files_cut = recordings is not None and "file" in recordings.columns
    columns = renumbered | {"file"} if were_files_cut else renumbered
    return replace(dataset, covariates=dataset.covariates.drop(columns=list(columns)))


def _is_among(grouping: Grouping, others: list[Grouping]) -> bool:
    return any(are_the_same(grouping.level, other.level) for other in others)


def _found(finder: Finder, dataset: Dataset, taken: set[str], known: list[Grouping]) -> list[Found]:
    """The further groupings among the columns that are not `taken`, the likeliest subjects first."""
    columns = [column for column in dataset.covariates if column not in taken]
    found = finder.groupings(candidates_of(dataset, columns, known, finder.evidence), known)
    return sorted(found, key=lambda own: _rank_as_subjects(own.grouping, finder.evidence))


def _stated_groupings(
    subjects: str | None, written: list[tuple[str, ...]], dataset: Dataset, used: set[str], journal: Journal
) -> list[Grouping]:
    """That of the column of `subjects`, and then those `written` in the formula or an option, each once."""
    groupings = [Grouping.by((subjects,), dataset.covariates)] if subjects else []
    for names in written:
        stated = _stated(names, dataset, used, journal)
        if stated and not _is_among(stated, groupings):
            journal.note(f"'{stated.name}' groups the rows, as stated: {_size_and_place(stated, groupings)}.")
            groupings.append(stated)
    return groupings


def _with_found(
    stated: list[Grouping], found: list[Found], subjects_are_named: bool, journal: Journal
) -> list[Grouping]:
    """Where no subjects are named, the first that was found stands for them."""
    groupings = list(stated)
    for number, own in enumerate(found):
        is_subject = number == 0 and not subjects_are_named
        instead = "--subject none" if is_subject else "--random none"
        journal.note(
            f"'{own.grouping.name}' is taken to group the rows, since {own.reason}: "
            f"{_size_and_place(own.grouping, groupings)}. If it does not, use {instead}."
        )
        groupings.insert(0 if is_subject else len(groupings), own.grouping)
    return groupings


def _recordings_as_subjects(recordings: Grouping, journal: Journal) -> Grouping:
    journal.note(
        f"The cycles of a recording are trials of one subject, so the {recordings.n_levels:,} recordings are the "
        "independent units. If a subject has several, name the subjects with --subject."
    )
    return recordings


def _renumbered_columns(written: list[tuple[str, ...]], dataset: Dataset) -> set[str]:
    """`patient` in (1 | site/patient): by themselves, its labels name nobody."""
    inner = [names[-1] for names in written if names[:-1] in written and names[-1:] not in written]
    return {resolve(name, dataset.covariates.columns) for name in inner}


def _rank_as_subjects(grouping: Grouping, evidence: Evidence) -> tuple[bool, bool, float]:
    """The likeliest subjects sort first: by their name, and then by their share of the variance."""
    column = grouping.columns[-1]
    are_individuals = names_individuals(column) or bool(special([column], SUBJECT))
    return not are_individuals, names_occasions(column), -evidence.likeness(grouping.level, [], None).share


def _stated(names: tuple[str, ...], dataset: Dataset, used: set[str], journal: Journal) -> Grouping | None:
    columns = tuple(resolve(name, dataset.covariates.columns) for name in names)
    grouping = Grouping.by(columns, dataset.covariates)
    if set(columns) <= used:
        raise InputError(f"'{grouping.name}' is both a term of the formula and a grouping. Make it one or the other.")
    for column in columns:
        refuse_case_twins(dataset.covariates[column], column)
    if grouping.n_levels == 1:
        raise InputError(f"'{grouping.name}' has one level, so it cannot group the rows. Leave it out.")
    if grouping.n_levels == len(dataset):
        journal.note(f"Every row has a '{grouping.name}' of its own, so that groups nothing.")
        return None
    return grouping


def _size_and_place(grouping: Grouping, others: list[Grouping]) -> str:
    parts = [counted(grouping.n_levels, "level")]
    for other in others:
        if is_nested(grouping.level, other.level):
            parts.append(f"within '{other.name}'")
        elif is_nested(other.level, grouping.level):
            parts.append(f"around '{other.name}'")
        else:
            parts.append(f"crossed with '{other.name}'")
    return ", ".join(parts)
