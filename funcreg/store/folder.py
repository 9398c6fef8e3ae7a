"""The results folder: its files appear all together or not at all, and only funcreg's own are ever replaced."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from funcreg.errors import InputError, ToolchainError, listing

MANIFEST = ".funcreg-files.json"
STAGING = ".funcreg-staging-"
USUAL_FILES = {
    "fit": ("summary.json", "curves.csv", "regions.csv", "parameters.csv", "fitted.csv", "fit.json", "arrays.npz"),
    "cross-validation": ("summary.json", "predictions.csv"),
    "calibration": ("summary.json", "shuffles.csv"),
}


def check_folder(out: Path, kind: str, inputs: Iterable[Path], names: Iterable[str] | None = None) -> list[str]:
    """Refuse a folder where writing would lose something. Returns the files of an earlier run, which may go."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(
            f"The results cannot go to {out}, as {nearest} is no folder that you can write to. Choose another --out."
        )
    earlier_kind, earlier = _manifest(out)
    if earlier and earlier_kind != kind:
        raise InputError(f"{out} holds a {earlier_kind}, which a {kind} would replace. Choose another --out.")
    foreign = [name for name in names or USUAL_FILES[kind] if os.path.lexists(out / name) and name not in earlier]
    if foreign:
        raise InputError(f"{out} already holds {listing(foreign)}, which funcreg did not write. Choose another --out.")
    for source in inputs:
        if source.exists() and any((out / name).exists() and source.samefile(out / name) for name in earlier):
            raise InputError(f"The results would replace the input {source}. Choose another --out.")
    return earlier


@contextmanager
def publishing(out: Path, kind: str, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yields an empty folder to write into. Its files move to `out` if the block ends well."""
    check_folder(out, kind, inputs)
    home = next(folder for folder in (out, *out.absolute().parents) if folder.is_dir())
    _sweep(home)
    staging = None
    try:
        staging = Path(tempfile.mkdtemp(dir=home, prefix=f"{STAGING}{os.getpid()}-"))
        new = staging / "new"
        new.mkdir()
        yield new
        names = sorted(file.relative_to(new).as_posix() for file in new.rglob("*") if file.is_file())
        (new / MANIFEST).write_text(json.dumps({"kind": kind, "files": names}))
        if out.exists():
            _swap(out, staging, check_folder(out, kind, inputs, names), names)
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


def _manifest(out: Path) -> tuple[str, list[str]]:
    try:
        content = json.loads((out / MANIFEST).read_text())
        return content["kind"], [name for name in content["files"] if out.resolve() in (out / name).resolve().parents]
    except (OSError, ValueError, KeyError, TypeError):
        return "", []


def _swap(out: Path, staging: Path, earlier: list[str], names: list[str]) -> None:
    """Move the earlier files aside and the new ones in, and undo every move if one fails."""
    moves = [(out / name, staging / "old" / name) for name in (*earlier, MANIFEST) if (out / name).is_file()]
    moves += [(staging / "new" / name, out / name) for name in (MANIFEST, *names)]
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            done.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(done):
            if not source.exists():
                target.rename(source)
        raise
    with suppress(OSError):
        (out / "figures").rmdir()


def _sweep(home: Path) -> None:
    """Remove what a run that was killed while writing left behind, unless that holds an earlier fit."""
    for leftover in home.glob(f"{STAGING}[0-9]*-*"):
        import psutil

        owner = leftover.name.removeprefix(STAGING).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)) and not (leftover / "old").exists():
            shutil.rmtree(leftover, ignore_errors=True)
