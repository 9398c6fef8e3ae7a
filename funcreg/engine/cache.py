"""The folder where funcreg keeps its CmdStan and its compiled programs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from funcreg.errors import ToolchainError


def cache_folder() -> Path:
    return Path(os.environ.get("FUNCREG_CACHE") or platformdirs.user_cache_dir("funcreg")).absolute()


@contextmanager
def lock(path: Path) -> Iterator[None]:
    """Hold the right to create `path`, against other threads and processes."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(f"{path}.lock")
        held.acquire()
    except OSError as error:
        raise unusable_cache(error.strerror or str(error)) from error
    try:
        yield
    finally:
        held.release()


def unusable_cache(reason: str) -> ToolchainError:
    return ToolchainError(
        f"The cache {cache_folder()} cannot be used ({reason}). Set FUNCREG_CACHE to a folder that you can "
        "write to, with 1.5 GB free and no space in its path."
    )
