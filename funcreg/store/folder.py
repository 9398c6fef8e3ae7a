"""The results folder: its files appear all together or not at all, and only funcreg's own are ever replaced."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from funcreg.errors import InputError, ToolchainError, listing
from funcreg.io.sources import MANIFEST
from funcreg.store.swapping import discard, finish_swaps, make_staging, names_inside, swap

USUAL_FILES = {
    "fit": ("summary.json", "curves.csv", "regions.csv", "parameters.csv", "fitted.csv", "fit.json", "arrays.npz"),
    "decomposition": ("summary.json", "shares.csv", "curves.csv", "mean.csv", "scores.csv", "fit.json", "arrays.npz"),
    "comparison": ("summary.json", "comparison.csv", "regions.csv", "curves.csv"),
    "set of aligned curves": ("summary.json", "aligned.csv", "fit.json", "arrays.npz"),
    "cross-validation": ("summary.json", "predictions.csv"),
    "calibration": ("summary.json", "shuffles.csv"),
    "power": ("summary.json", "power.csv"),
}


@dataclass(frozen=True)
class _Manifest:
    """What funcreg wrote into a folder."""

    kind: str
    files: list[str]  # relative to the folder


def check_folder(out: Path, kind: str, inputs: Iterable[Path], names: Iterable[str] | None = None) -> list[str]:
    """Refuse a folder where writing would lose something. Returns the files of an earlier run, which may go."""
    _refuse_unwritable(out)
    finish_swaps(out)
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
    staging = None
    try:
        # The files are staged on the disk that they go to, where a rename is atomic.
        staging = make_staging(_nearest_existing(out))
        new = staging / "new"
        new.mkdir()
        yield new
        names = _write_manifest(new, kind)
        if out.exists():
            earlier = check_folder(out, kind, inputs, names)
            if not staging.parent.samefile(out):  # the folder was made meanwhile
                staging = staging.rename(out / staging.name)
            # The manifest leaves last and arrives first, so none of funcreg's files is ever there unlisted.
            leaving = [name for name in (*earlier, MANIFEST) if (out / name).is_file()]
            swap(staging, leaving, arriving=[MANIFEST, *names])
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
            discard(staging)


def was_written(out: Path, name: str) -> bool:
    """By funcreg, when it last wrote to this folder."""
    return name in _read_manifest(out).files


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
        return _Manifest(kind=content["kind"], files=names_inside(out, content["files"]))
    except (OSError, ValueError, KeyError, TypeError):
        return _Manifest(kind="", files=[])
