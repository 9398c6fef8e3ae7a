"""What the names of trial files say: the subject, the condition and the like."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import SUBJECT, special
from funcreg.curves.subjects import FEWEST_FILES_AS_SUBJECTS
from funcreg.errors import InputError, listing
from funcreg.io.cells import Table, label_of
from funcreg.io.many_files import distinct_names, names_with_folders
from funcreg.io.sources import PLACEHOLDER, names_in
from funcreg.journal import Journal

_BETWEEN_PARTS = re.compile(r"[_/ ]+|(?<!\bsub)(?<!\bses)-")
_NUMBERED_SUBJECT = re.compile(r"(?i)(sub|subj|subject|participant|patient)-?\d+")
_SUBJECT_CODE = re.compile(r"(?i)[sp]\d\d+")  # as S01 is, if it starts the names
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


def with_columns_from_names(
    dataset: Dataset, data: object, paths: list[Path], journal: Journal, *, may_split: bool, fitted: dict[str, str]
) -> Dataset:
    """A pattern's {placeholders} name the columns. Without any, names may be split into numbered parts.

    `fitted` holds the labels of a fit's curve, where these are new curves for that fit.
    """
    patterns = [os.fspath(name) for name in names_in(data) if not Path(name).exists()]
    patterns = [pattern for pattern in patterns if PLACEHOLDER.search(pattern)]
    names = distinct_names(paths)
    if patterns:
        parts = pd.DataFrame([_placeholders(path, patterns) for path in paths])
    elif may_split:
        parts = _parts_as_fitted(names, fitted).drop(columns=dataset.covariates.columns, errors="ignore")
        if parts.empty and len(paths) > 1:
            parts = _shared_parts(names_with_folders(paths), may_name_subjects=not _has_subjects(dataset.covariates))
    else:
        return dataset
    if parts.empty:
        return dataset

    columns = Table(source=dataset.source, frame=parts).covariates(parts.columns)
    columns = columns.iloc[_file_of_each_curve(dataset, names)].reset_index(drop=True)
    described = [f"{name} ({listing(column.unique(), 3)})" for name, column in columns.items()]
    journal.note(f"From the names of the files: {'; '.join(described)}.")
    others = dataset.covariates.drop(columns=columns.columns, errors="ignore")
    return replace(dataset, covariates=pd.concat([others, columns], axis=1))


def _has_subjects(covariates: pd.DataFrame) -> bool:
    return any(covariates[column].nunique() > 1 for column in special(covariates.columns, SUBJECT))


def _file_of_each_curve(dataset: Dataset, names: list[str]) -> np.ndarray:
    if len(names) == 1:
        return np.zeros(len(dataset), int)
    files = dataset.covariates["file"]
    # Names such as 1 and 2.5 may have been read as numbers.
    if files.dtype.kind in "if":
        return pd.Index(pd.to_numeric(names)).get_indexer(files)
    return pd.Index(map(label_of, names)).get_indexer(files.map(label_of))


def _placeholders(path: Path, patterns: list[str]) -> dict[str, str]:
    for pattern in patterns:
        if found := _as_expression(pattern).fullmatch(path.as_posix()):
            return found.groupdict()
    raise InputError(f"{path} does not fit {listing(patterns)}. Rename it, or narrow the pattern.")


def _as_expression(pattern: str) -> re.Pattern[str]:
    """Each placeholder takes as little as it can, and one that recurs takes the same again."""
    pieces = []
    seen = set()
    for piece in re.split(r"(\{\w+\}|\*\*/|[*?]|\[[^\]]+\])", Path(pattern).as_posix()):
        if found := PLACEHOLDER.fullmatch(piece):
            if not found[1].isidentifier():
                raise InputError(f"{piece} cannot name a column. Start it with a letter.")
            pieces.append(f"(?P={found[1]})" if piece in seen else f"(?P<{found[1]}>[^/]+?)")
            seen.add(piece)
        elif piece.startswith("[") and piece.endswith("]"):
            pieces.append(_WILDCARDS["?"])
        else:
            pieces.append(_WILDCARDS.get(piece, re.escape(piece)))
    return re.compile("".join(pieces), re.IGNORECASE if os.name == "nt" else 0)


def _parts_as_fitted(names: list[str], fitted: dict[str, str]) -> pd.DataFrame:
    """The parts that gave a fit its columns, if the names are built alike. One patient's files all share a part."""
    example = _BETWEEN_PARTS.split(fitted.get("file", ""))
    rows = [_BETWEEN_PARTS.split(name) for name in names]
    if any(len(row) != len(example) for row in rows):
        return pd.DataFrame()
    columns = {}
    for position, part in enumerate(example):
        for column in (f"name{position + 1}", "subject"):
            if fitted.get(column) == part:
                columns[column] = [row[position] for row in rows]
    return pd.DataFrame(columns, dtype="str")


def _shared_parts(names: list[str], *, may_name_subjects: bool) -> pd.DataFrame:
    """The parts that some files share and others do not, if all names have as many."""
    rows = [_BETWEEN_PARTS.split(name) for name in names]
    if len({len(row) for row in rows}) > 1:
        return pd.DataFrame()
    columns: dict[str, tuple[str, ...]] = {}
    for position, labels in enumerate(zip(*rows), 1):
        if 1 < len(set(labels)) < len(labels) and labels not in columns.values():
            could_be_subjects = may_name_subjects and "subject" not in columns
            are_subjects = could_be_subjects and _name_subjects(labels, comes_first=not columns)
            columns["subject" if are_subjects else f"name{position}"] = labels
    return pd.DataFrame(columns, dtype="str")


def _name_subjects(labels: tuple[str, ...], *, comes_first: bool) -> bool:
    are_codes = len(set(labels)) >= FEWEST_FILES_AS_SUBJECTS and all(map(_SUBJECT_CODE.fullmatch, labels))
    return (comes_first and are_codes) or all(map(_NUMBERED_SUBJECT.fullmatch, labels))
