"""Exchanging a folder's earlier files for new ones, so that even a run that is killed leaves one whole set.

The new files wait in a staging folder inside it. A plan is written there before the first file moves, and removed after
the last. Whoever next finds a plan finishes the exchange.
"""

import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from funcreg.errors import ToolchainError

STAGING = ".funcreg-staging-"  # then the process id; inside it, new/ is written and old/ is moved aside
PLAN = "plan.json"
# An exchange takes milliseconds. A plan that outlasts this is abandoned, and its process id has been used again.
LONGEST_SWAP_SECONDS = 5
PAUSE_SECONDS = 0.02


@dataclass(frozen=True)
class _Move:
    source: Path
    target: Path


def make_staging(home: Path) -> Path:
    _sweep(home)
    return Path(tempfile.mkdtemp(dir=home, prefix=f"{STAGING}{os.getpid()}-"))


def discard(staging: Path) -> None:
    """One with a plan stays, as it holds files that the folder lacks."""
    if not (staging / PLAN).exists():
        shutil.rmtree(staging, ignore_errors=True)


def swap(staging: Path, leaving: list[str], arriving: list[str]) -> None:
    """In the folder that holds `staging`. An error or Ctrl-C puts every file back."""
    out = staging.parent
    moves = [_Move(source=out / name, target=staging / "old" / name) for name in leaving]
    moves += [_Move(source=staging / "new" / name, target=out / name) for name in arriving]
    draft = staging / "draft.json"
    draft.write_text(json.dumps({"leaving": leaving, "arriving": arriving}))
    begun = []
    try:
        draft.replace(staging / PLAN)
        for move in moves:
            move.target.parent.mkdir(parents=True, exist_ok=True)
            # Noted beforehand, since Ctrl-C may come straight after the rename.
            begun.append(move)
            move.source.rename(move.target)
    except BaseException:
        for move in reversed(begun):
            if not move.source.exists():
                move.target.rename(move.source)
        _end(staging)
        raise
    _end(staging)


def finish_swaps(out: Path) -> None:
    """Complete any exchange that a killed run began in `out`."""
    for plan in out.glob(f"{STAGING}[0-9]*-*/{PLAN}"):
        deadline = time.monotonic() + LONGEST_SWAP_SECONDS
        while plan.exists() and not _is_abandoned(plan.parent) and time.monotonic() < deadline:
            time.sleep(PAUSE_SECONDS)
        try:
            _carry_out(plan)
        except (OSError, ValueError, KeyError, TypeError) as error:
            if plan.exists():  # or else another process has finished it
                raise ToolchainError(
                    f"A run was killed while it wrote {out}, and its files cannot be put in place ({error}). "
                    "Copy the folder, with its hidden files, to a place where you can write."
                ) from error


def names_inside(folder: Path, names: list[str]) -> list[str]:
    """A list that was read from a folder must not reach out of it."""
    return [name for name in names if folder.resolve() in (folder / name).resolve().parents]


def _carry_out(plan: Path) -> None:
    """However far the exchange got, or its undoing: a file that is still in new/ has yet to arrive."""
    staging = plan.parent
    out = staging.parent
    content = json.loads(plan.read_text())
    for name in names_inside(out, content["leaving"]):
        if name not in content["arriving"]:
            (out / name).unlink(missing_ok=True)
    for name in names_inside(out, content["arriving"]):
        waiting = staging / "new" / name
        if waiting.exists() and names_inside(out, [str(waiting.absolute())]):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            waiting.replace(out / name)
    _end(staging)
    discard(staging)


def _end(staging: Path) -> None:
    shutil.rmtree(staging / "old", ignore_errors=True)
    (staging / PLAN).unlink(missing_ok=True)
    with suppress(OSError):
        (staging.parent / "figures").rmdir()  # only if it is empty


def _sweep(home: Path) -> None:
    """Remove what a run that was killed while writing left behind, unless that holds an earlier fit."""
    for leftover in home.glob(f"{STAGING}[0-9]*-*"):
        if _is_abandoned(leftover) and not (leftover / "old").exists():
            discard(leftover)


def _is_abandoned(staging: Path) -> bool:
    import psutil

    process_id = staging.name.removeprefix(STAGING).partition("-")[0]
    return process_id.isdecimal() and not psutil.pid_exists(int(process_id))
