"""The files that a name stands for: itself, those in a folder, or those that fit a pattern."""

import glob
import os
import re
from pathlib import Path

from funcreg.errors import InputError, counted, listing
from funcreg.io import formats
from funcreg.journal import Journal

Location = str | os.PathLike[str]

TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".dat")
MANIFEST = ".funcreg-files.json"  # lies in every folder that funcreg wrote
PLACEHOLDER = re.compile(r"\{(\w+)\}")  # as in {subject}_{speed}.c3d

_NOT_DATA = re.compile(r"(?i)[.~]|readme|licen[cs]e")  # how the names of hidden files, locks and notes start


def names_in(data: object) -> list[Location]:
    items = data if isinstance(data, list | tuple) else [data]
    return [item for item in items if isinstance(item, str | os.PathLike)]


def paths_of(data: object) -> list[Path]:
    """The files that `data` names. Patterns are expanded here, as Windows shells do not."""
    return [path for name in names_in(data) for path in _expanded(name)]


def data_files(data: object, second_table: object, journal: Journal) -> list[Path]:
    """The files to read as curves. A second table may lie among them, and a folder must hold one kind of file."""
    tables = {path.resolve() for path in paths_of(second_table)}
    paths = []
    for name in names_in(data):
        found = _expanded(name)
        if len(found) > 1:
            found = [path for path in found if path.resolve() not in tables]
        if Path(name).is_dir():
            _refuse_unless_one_kind(Path(name), found)
            journal.note(f"Found {counted(len(found), found[0].suffix + ' file')} in {name}.")
        paths += found
    return paths


def _expanded(name: Location) -> list[Path]:
    """A name that matches nothing is kept, for the message that there is no such file."""
    if Path(name).is_dir():
        return _in_folder(Path(name))
    if Path(name).exists():
        return [Path(name)]
    pattern = PLACEHOLDER.sub("?*", os.fspath(name))
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    paths = []
    for match in map(Path, matches):
        paths += _in_folder(match) if match.is_dir() else [match]
    return paths or [Path(name)]


def _in_folder(folder: Path) -> list[Path]:
    """The data files in a folder and in those below it, unless funcreg wrote it."""
    if (folder / MANIFEST).exists():
        return []
    endings = {*TEXT_ENDINGS, *(ending for reader in formats.READERS for ending in reader.endings)}
    paths = []
    for path in sorted(folder.iterdir()):
        if _NOT_DATA.match(path.name):
            continue
        if path.is_dir():
            paths += _in_folder(path)
        elif path.suffix.lower() in endings:
            paths.append(path)
    return paths


def _refuse_unless_one_kind(folder: Path, paths: list[Path]) -> None:
    endings = sorted({path.suffix.lower() for path in paths})
    if not endings:
        raise InputError(f"{folder} is a folder with no file of a known ending. Name the files in it.")
    if len(endings) > 1:
        example = folder / "**" / f"*{endings[0]}"
        raise InputError(f'{folder} is a folder of {listing(endings)} files. Choose one kind, as in "{example}".')
