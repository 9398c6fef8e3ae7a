"""Compiling each Stan program once, into the cache."""

import hashlib
import logging
import shutil
import tempfile
import zlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from funcreg.engine.processes import stopping_children
from funcreg.engine.toolchain import Toolchain, cache_folder, find_toolchain, lock, say, unusable_cache
from funcreg.errors import ToolchainError

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

SOURCES = Path(__file__).parent.parent / "stan"
PROGRAMS = ("adaptive", "kernel", "regression", "glm")


def setup() -> Path:
    """Install CmdStan if there is none, and compile every program. Returns the folder that holds them."""
    for name in PROGRAMS:
        program(name)
    return cache_folder()


@cache
def program(name: str) -> "CmdStanModel":
    """The compiled program `stan/<name>.stan`."""
    import cmdstanpy

    # cmdstanpy adds a talkative handler to a logger that has none.
    logger = logging.getLogger("cmdstanpy")
    logger.addHandler(logging.NullHandler())
    logger.propagate = False
    model = cmdstanpy.CmdStanModel(exe_file=executable(SOURCES / f"{name}.stan"))
    # cmdstanpy would start the executable before every run, to ask how it was built.
    model.exe_info = cache(model.exe_info)  # type: ignore[method-assign]
    return model


def executable(source: Path) -> Path:
    """The cached executable, compiled first if it is missing or damaged."""
    toolchain = find_toolchain()
    digest = hashlib.sha256(f"{toolchain.cmdstan} {toolchain.version}".encode())
    for file in [source, *sorted((SOURCES / "functions").glob("*.stan"))]:
        digest.update(file.read_bytes())
    target = cache_folder() / "programs" / f"{source.stem}-{digest.hexdigest()[:16]}.exe"
    if not (_is_whole(target) and toolchain.cmdstan.exists()):
        if toolchain.prefix and any(character.isspace() for character in str(toolchain.prefix)):
            raise unusable_cache("make cannot work in a path with a space")
        toolchain.install()
        # One lock for all programs: a first compile also builds CmdStan's own objects.
        with lock(target.parent):
            if not _is_whole(target):
                _compile(source, target, toolchain)
    return target


def _compile(source: Path, target: Path, toolchain: Toolchain) -> None:
    import cmdstanpy

    say(f"Compiling the {source.stem} program, once: about half a minute.")
    try:
        target.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="funcreg-") as folder, stopping_children(folder), toolchain.activated():
            shutil.copytree(SOURCES / "functions", Path(folder, "functions"))
            built = cmdstanpy.compile_stan_file(shutil.copy(source, folder))
            target.with_suffix(".crc").write_text(_checksum(Path(built)))
            Path(shutil.copy(built, target.with_suffix(".part"))).replace(target)
    except OSError as error:
        target.with_suffix(".part").unlink(missing_ok=True)
        raise unusable_cache(error.strerror or str(error)) from error
    except ValueError as error:
        remedy = (
            f"Check that the disk has room, delete {toolchain.prefix} and run `funcreg setup`."
            if toolchain.prefix
            else f"Check that make and a C++ compiler work with {toolchain.cmdstan}, or remove that CmdStan and "
            "unset CMDSTAN, and funcreg installs its own."
        )
        last_lines = "\n".join(str(error).strip().splitlines()[-12:])
        raise ToolchainError(f"The {source.stem} program did not compile:\n{last_lines}\n{remedy}") from error


def _is_whole(target: Path) -> bool:
    try:
        return bool(target.stat().st_mode & 0o100) and target.with_suffix(".crc").read_text() == _checksum(target)
    except OSError:
        return False


def _checksum(file: Path) -> str:
    return f"{zlib.crc32(file.read_bytes()):08x}"
