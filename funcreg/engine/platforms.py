"""Where conda-forge's cmdstan package puts its tools on each system, and what its activation scripts would set.

The scripts also set compiler flags for building conda's own packages. Those are left out, as CmdStan chooses its own.
"""

import os
import platform
import subprocess
from pathlib import Path

from funcreg.errors import ToolchainError

# As conda orders them. Library/usr/bin holds make and its shell, and Library/bin the compiler and the DLLs.
WINDOWS_TOOLS = (".", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin")
# Each compiler's name starts with its target, as in x86_64-w64-mingw32-g++.exe.
COMPILERS = {"Linux": "*-g++", "Darwin": "*-clang++", "Windows": "*-g++.exe"}


def programs_folder(prefix: Path) -> Path:
    return prefix / "Library" / "bin" if platform.system() == "Windows" else prefix / "bin"


def compiling_variables(prefix: Path) -> dict[str, str]:
    """Tools go by their bare names, since make's shell would drop the backslashes of a Windows path."""
    system = platform.system()
    folders = [prefix / name for name in WINDOWS_TOOLS] if system == "Windows" else [programs_folder(prefix)]
    pattern = COMPILERS.get(system, COMPILERS["Linux"])
    compilers = sorted(programs_folder(prefix).glob(pattern))
    if not compilers:
        raise ToolchainError(f"{prefix} holds no C++ compiler. Delete that folder and run `funcreg setup`.")
    variables = {"PATH": _path_after(folders), "MAKE": "make", "CXX": compilers[0].name}
    if system == "Darwin":
        variables |= dict.fromkeys(("SDKROOT", "CONDA_BUILD_SYSROOT"), _apple_sdk())
    return variables


def show_libraries(prefix: Path) -> None:
    """Windows seeks a program's DLLs on the PATH, and cmdstanpy gives Stan this process's own, so the change must last.

    Elsewhere, a program has the folder of its libraries written into it.
    """
    libraries = programs_folder(prefix)
    if platform.system() == "Windows" and not os.environ.get("PATH", "").startswith(f"{libraries}{os.pathsep}"):
        os.environ["PATH"] = _path_after([libraries])


def _path_after(folders: list[Path]) -> str:
    return os.pathsep.join([*map(str, folders), os.environ.get("PATH", os.defpath)])


def _apple_sdk() -> str:
    """The system's headers, which conda-forge's clang comes without."""
    if chosen := os.environ.get("CONDA_BUILD_SYSROOT") or os.environ.get("SDKROOT"):
        return chosen
    try:
        return subprocess.run(["xcrun", "--show-sdk-path"], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise ToolchainError(
            "Compiling needs Apple's command line tools. Run `xcode-select --install`, and then `funcreg setup`."
        ) from error
