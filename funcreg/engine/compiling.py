"""Compiling each Stan program once, into the cache."""

import compileall
import hashlib
import logging
import shutil
import stat
import zlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from funcreg.engine.cache import cache_folder, lock, unusable_cache
from funcreg.engine.platforms import show_libraries
from funcreg.engine.processes import working_folder
from funcreg.engine.toolchain import Toolchain, find_toolchain, say
from funcreg.errors import ToolchainError

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

SOURCES = Path(__file__).parent.parent / "stan"
PROGRAMS = ("adaptive", "kernel", "regression", "glm", "shaped", "counts", "surface")
DIGEST_LENGTH = 16  # hexadecimal digits in a file name: enough that no two builds share one
COMPILER_LINES_SHOWN = 12  # the last ones, which hold the error


def setup() -> Path:
    """Install CmdStan if there is none, and compile every program. Returns the folder that holds them."""
    for name in PROGRAMS:
        program(name)
    # As pip does for a wheel. A clone that may keep no bytecode, as in many containers, would compile at every start.
    for folder in (SOURCES.parent, SOURCES.parent / "cli"):
        compileall.compile_dir(folder, quiet=2)
    return cache_folder()


@cache
def program(name: str) -> "CmdStanModel":
    """The compiled program `stan/<name>.stan`."""
    import cmdstanpy

    # cmdstanpy adds a talkative handler to a logger that has none.
    logger = logging.getLogger("cmdstanpy")
    logger.addHandler(logging.NullHandler())
    logger.propagate = False

    class Program(cmdstanpy.CmdStanModel):
        # cmdstanpy would start the executable before every run, to ask how it was built.
        exe_info = cache(cmdstanpy.CmdStanModel.exe_info)  # type: ignore[assignment]

    return Program(exe_file=executable(SOURCES / f"{name}.stan"))


def executable(source: Path) -> Path:
    """The cached executable, compiled first if it is missing or damaged."""
    toolchain = find_toolchain()
    if toolchain.prefix:
        show_libraries(toolchain.prefix)
    target = _cached_path(source, toolchain)
    if _is_whole(target) and toolchain.cmdstan.exists():
        return target
    if toolchain.prefix and any(character.isspace() for character in str(toolchain.prefix)):
        raise unusable_cache("make cannot work in a path with a space")
    toolchain.install()
    # One lock for all programs: a first compile also builds CmdStan's own objects.
    with lock(target.parent):
        if not _is_whole(target):
            _compile(source, target, toolchain)
    return target


def _cached_path(source: Path, toolchain: Toolchain) -> Path:
    """The name changes with the program, the shared functions and the toolchain, so none is ever stale."""
    digest = hashlib.sha256(f"{toolchain.cmdstan} {toolchain.version}".encode())
    shared_functions = sorted((SOURCES / "functions").glob("*.stan"))
    for file in [source, *shared_functions]:
        digest.update(file.read_bytes())
    return cache_folder() / "programs" / f"{source.stem}-{digest.hexdigest()[:DIGEST_LENGTH]}.exe"


def _compile(source: Path, target: Path, toolchain: Toolchain) -> None:
    import cmdstanpy

    say(f"Compiling the {source.stem} program, once: about half a minute.")
    unfinished = target.with_suffix(".part")
    try:
        target.parent.mkdir(exist_ok=True)
        with working_folder() as folder, toolchain.activated():
            shutil.copytree(SOURCES / "functions", folder / "functions")
            copied_source = shutil.copy(source, folder)
            built = Path(cmdstanpy.compile_stan_file(copied_source))
            target.with_suffix(".crc").write_text(_checksum(built))
            # A rename is atomic and a copy is not, so nobody runs half an executable.
            shutil.copy(built, unfinished)
            unfinished.replace(target)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise unusable_cache(error.strerror or str(error)) from error
    except ValueError as error:
        last_lines = "\n".join(str(error).strip().splitlines()[-COMPILER_LINES_SHOWN:])
        message = f"The {source.stem} program did not compile:\n{last_lines}\n{_remedy(toolchain)}"
        raise ToolchainError(message) from error


def _remedy(toolchain: Toolchain) -> str:
    if toolchain.prefix:
        return f"Check that the disk has room, delete {toolchain.prefix} and run `funcreg setup`."
    return (
        f"Check that make and a C++ compiler work with {toolchain.cmdstan}, or remove that CmdStan and "
        "unset CMDSTAN, and funcreg installs its own."
    )


def _is_whole(target: Path) -> bool:
    try:
        can_run = bool(target.stat().st_mode & stat.S_IXUSR)
        return can_run and target.with_suffix(".crc").read_text() == _checksum(target)
    except OSError:
        return False


def _checksum(file: Path) -> str:
    return f"{zlib.crc32(file.read_bytes()):08x}"
