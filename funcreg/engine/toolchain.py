"""Finding the user's CmdStan, or installing one from conda-forge into their cache."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from funcreg.engine.cache import cache_folder, lock
from funcreg.engine.platforms import compiling_variables, programs_folder
from funcreg.errors import ToolchainError

OLDEST_VERSION = (2, 37)
CONDA_VERSION = "2.39"
# Flags meant for the user's own compiler break the one from conda-forge.
LEAKING_VARIABLES = ("CXXFLAGS", "CPPFLAGS", "CFLAGS", "LDFLAGS", "MAKEFLAGS")

Environment = dict[str, str | None]  # None for a variable that is not set


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    prefix: Path | None = None  # the conda prefix, where funcreg owns the toolchain

    @property
    def version(self) -> str:
        return CONDA_VERSION if self.prefix else _version_of(self.cmdstan)

    def install(self) -> None:
        """Make sure that the toolchain is whole. A marker written last tells a finished install."""
        import asyncio

        if self.prefix is None:
            return
        marker = self.prefix / "funcreg-installed"
        with lock(self.prefix):
            if marker.exists() and (self.cmdstan / "makefile").exists():
                return
            say(f"Installing CmdStan {CONDA_VERSION} from conda-forge, once: 210 MB to fetch, 1.1 GB in {self.prefix}")
            shutil.rmtree(self.prefix, ignore_errors=True)
            try:
                # A notebook already runs an event loop in this thread.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(asyncio.run, _create_prefix(self.prefix)).result()
                marker.touch()
            except Exception as error:
                shutil.rmtree(self.prefix, ignore_errors=True)
                raise ToolchainError(
                    f"CmdStan could not be installed from conda-forge ({str(error).splitlines()[0]}). Check the "
                    "network and that 1.5 GB of disk is free, then run `funcreg setup`. Without a network, set "
                    "CMDSTAN to the folder of a CmdStan 2.37 or later."
                ) from error

    @contextmanager
    def activated(self) -> Iterator[None]:
        """The environment that a compile needs, and the user's own again afterwards."""
        changes = self._environment()
        before = {name: os.environ.get(name) for name in changes}
        _set_environment(changes)
        try:
            yield
        finally:
            _set_environment(before)

    def _environment(self) -> Environment:
        environment: Environment = {"CMDSTAN": str(self.cmdstan)}
        if self.prefix is None:
            return environment
        for name in LEAKING_VARIABLES:
            environment[name] = None
        environment.update(compiling_variables(self.prefix))
        return environment


def find_toolchain() -> Toolchain:
    """The user's CmdStan if it is new enough, or else the place where funcreg keeps its own."""
    import cmdstanpy

    try:
        own = Toolchain(Path(cmdstanpy.cmdstan_path()))
        version = tuple(int(part) for part in own.version.split("."))
        if version >= OLDEST_VERSION:
            return own
    except (ValueError, OSError) as error:
        if os.environ.get("CMDSTAN"):
            say(f"CMDSTAN names no usable CmdStan ({error}), so funcreg uses its own.")
    prefix = cache_folder() / f"cmdstan-{CONDA_VERSION}"
    return Toolchain(cmdstan=programs_folder(prefix) / "cmdstan", prefix=prefix)


def say(sentence: str) -> None:
    """Installing takes a minute, so it is announced even where logging is off."""
    print(sentence, file=sys.stderr, flush=True)


def _set_environment(environment: Environment) -> None:
    for name, value in environment.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _version_of(cmdstan: Path) -> str:
    found = re.search(r"CMDSTAN_VERSION := (\d+\.\d+)", (cmdstan / "makefile").read_text())
    return found[1] if found else "0.0"


async def _create_prefix(prefix: Path) -> None:
    import rattler

    packages = await rattler.solve(
        ["conda-forge"], [f"cmdstan {CONDA_VERSION}.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    with tempfile.TemporaryDirectory(dir=prefix.parent, prefix="download-") as downloads:
        await rattler.install(packages, prefix, cache_dir=Path(downloads), show_progress=True)
