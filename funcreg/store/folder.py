"""The results folder: its files appear all together or not at all, and only funcreg's own are ever replaced."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from funcreg.errors import InputError, ToolchainError, listing

MANIFEST = ".funcreg-files.json"
STAGING = ".funcreg-staging-"  # then the process id; inside it, new/ is written and old/ is moved aside
USUAL_FILES = {
    "fit": ("summary.json", "curves.csv", "regions.csv", "parameters.csv", "fitted.csv", "fit.json", "arrays.npz"),
    "comparison": ("summary.json", "comparison.csv", "regions.csv", "curves.csv"),
    "set of aligned curves": ("summary.json", "aligned.csv", "fit.json", "arrays.npz"),
    "cross-validation": ("summary.json", "predictions.csv"),
    "calibration": ("summary.json", "shuffles.csv"),
}


@dataclass(frozen=True)
class _Manifest:
    """What funcreg wrote into a folder."""

    kind: str
    files: list[str]  # relative to the folder


@dataclass(frozen=True)
class _Move:
    source: Path
    target: Path


def check_folder(out: Path, kind: str, inputs: Iterable[Path], names: Iterable[str] | None = None) -> list[str]:
    """Refuse a folder where writing would lose something. Returns the files of an earlier run, which may go."""
    _refuse_unwritable(out)
    earlier = _read_manifest(out)
    if earlier.files and earlier.kind != kind:
        raise InputError(f"{out} holds a {earlier.kind}, which a {kind} would replace. Choose another --out.")
    to_write = names or USUAL_FILES[kind]
    foreign = [name for name in to_write if os.path.lexists(out / name) and name not in earlier.files]
    if foreign:
        raise InputError(f"{out} already holds {listing(foreign)}, which funcreg did not write. Choose another --out.")
    _refuse_replacing(inputs, [out / name for name in earlier.files])
    return earlier.files


@contextmanager
def publishing(out: Path, kind: str, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yields an empty folder to write into. Its files move to `out` if the block ends well."""
    check_folder(out, kind, inputs)
    # The files are staged on the disk that they go to, where a rename is atomic.
    home = _nearest_existing(out)
    _sweep(home)
    staging = None
    try:
        staging = Path(tempfile.mkdtemp(dir=home, prefix=f"{STAGING}{os.getpid()}-"))
        new = staging / "new"
        new.mkdir()
        yield new
        names = _write_manifest(new, kind)
        if out.exists():
            earlier = check_folder(out, kind, inputs, names)
            _swap(out, staging, earlier, names)
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            new.rename(out)
    except OSError as error:
        raise ToolchainError(
            f"The results could not be written to {out} ({error.strerror or error}), and nothing there has changed. "
            "Free some disk space, close any of its files that are open, or choose another --out."
        ) from error
    finally:
        if staging:
            shutil.rmtree(staging, ignore_errors=True)


def _nearest_existing(out: Path) -> Path:
    """`out` itself, or else the nearest path above it that exists."""
    return next(path for path in (out, *out.absolute().parents) if path.exists())


def _refuse_unwritable(out: Path) -> None:
    nearest = _nearest_existing(out)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(
            f"The results cannot go to {out}, as {nearest} is no folder that you can write to. Choose another --out."
        )


def _refuse_replacing(inputs: Iterable[Path], replaced: list[Path]) -> None:
    for source in inputs:
        if source.exists() and any(file.exists() and source.samefile(file) for file in replaced):
            raise InputError(f"The results would replace the input {source}. Choose another --out.")


def _write_manifest(folder: Path, kind: str) -> list[str]:
    """Returns the files that it lists."""
    names = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    (folder / MANIFEST).write_text(json.dumps({"kind": kind, "files": names}))
    return names


def _read_manifest(out: Path) -> _Manifest:
    """Without one that can be read, no file counts as funcreg's own. Nor does any outside the folder."""
    try:
        content = json.loads((out / MANIFEST).read_text())
        inside = [name for name in content["files"] if out.resolve() in (out / name).resolve().parents]
        return _Manifest(kind=content["kind"], files=inside)
    except (OSError, ValueError, KeyError, TypeError):
        return _Manifest(kind="", files=[])


def _swap(out: Path, staging: Path, earlier: list[str], names: list[str]) -> None:
    """Move the earlier files aside and the new ones in."""
    # The manifest leaves last and arrives first, so none of funcreg's files is ever there unlisted.
    leaving = [name for name in (*earlier, MANIFEST) if (out / name).is_file()]
    moves_aside = [_Move(source=out / name, target=staging / "old" / name) for name in leaving]
    moves_in = [_Move(source=staging / "new" / name, target=out / name) for name in (MANIFEST, *names)]
    _move_all_or_none(moves_aside + moves_in)
    with suppress(OSError):
        (out / "figures").rmdir()  # only if it is empty


def _move_all_or_none(moves: list[_Move]) -> None:
    begun = []
    try:
        for move in moves:
            move.target.parent.mkdir(parents=True, exist_ok=True)
            # Noted beforehand, since Ctrl-C may come straight after the rename.
            begun.append(move)
            move.source.rename(move.target)
    except BaseException:
        for move in reversed(begun):
            if not move.source.exists():
                move.target.rename(move.source)
        raise


def _sweep(home: Path) -> None:
    """Remove what a run that was killed while writing left behind, unless that holds an earlier fit."""
    for leftover in home.glob(f"{STAGING}[0-9]*-*"):
        if _is_abandoned(leftover) and not (leftover / "old").exists():
            shutil.rmtree(leftover, ignore_errors=True)


def _is_abandoned(staging: Path) -> bool:
    import psutil

    process_id = staging.name.removeprefix(STAGING).partition("-")[0]
    return process_id.isdecimal() and not psutil.pid_exists(int(process_id))
