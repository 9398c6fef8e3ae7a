"""Installing and compiling, with the download and the compiler replaced by quick stand-ins."""

import errno
import os
import platform
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cmdstanpy
import pytest

from funcreg import ToolchainError
from funcreg.engine import cache, compiling, toolchain

SOURCE = compiling.SOURCES / "adaptive.stan"
PACKAGES = {
    "Linux": ("bin", "x86_64-conda-linux-gnu-g++"),
    "Darwin": ("bin", "arm64-apple-darwin20.0.0-clang++"),
    "Windows": ("Library/bin", "x86_64-w64-mingw32-g++.exe"),
}


def fake_cmdstan(folder, version="2.39.0"):
    folder.mkdir(parents=True)
    (folder / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n")
    return folder


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The installs and compiles that take place."""
    done = []

    async def create_prefix(prefix):
        done.append("install")
        time.sleep(0.1)
        programs, compiler = PACKAGES[platform.system()]
        fake_cmdstan(prefix / programs / "cmdstan")
        (prefix / programs / compiler).touch()

    def compile_stan_file(source):
        done.append("compile")
        built = Path(source).with_suffix("")
        built.write_text(f"a program, built with flags [{os.environ.get('CXXFLAGS', '')}]")
        built.chmod(0o755)
        return str(built)

    monkeypatch.setenv("FUNCREG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cmdstanpy, "cmdstan_path", raising(ValueError("none")))
    monkeypatch.setattr(toolchain, "_create_prefix", create_prefix)
    monkeypatch.setattr(cmdstanpy, "compile_stan_file", compile_stan_file)
    return done


def test_two_first_runs_install_and_compile_once(work, capsys):
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(compiling.executable, [SOURCE] * 2)
    assert first == second
    assert work == ["install", "compile"]
    assert "210 MB" in capsys.readouterr().err


def test_the_users_flags_do_not_leak_in_and_are_restored(work, monkeypatch):
    monkeypatch.setenv("CXXFLAGS", "-broken")
    before = dict(os.environ)
    assert compiling.executable(SOURCE).read_text().endswith("[]")
    assert dict(os.environ) == before


def test_a_half_finished_install_is_done_again(work):
    stale = fake_cmdstan(toolchain.find_toolchain().cmdstan) / "partial"
    stale.touch()
    compiling.executable(SOURCE)
    assert work == ["install", "compile"]
    assert not stale.exists()


def test_a_damaged_executable_is_compiled_again(work):
    compiling.executable(SOURCE).write_text("a prog")
    assert compiling.executable(SOURCE).read_text().startswith("a program")
    assert work == ["install", "compile", "compile"]


@pytest.mark.parametrize(("version", "expected"), [("2.37.0", ["compile"]), ("2.30.1", ["install", "compile"])])
def test_the_users_cmdstan_is_used_if_it_is_new_enough(work, tmp_path, monkeypatch, version, expected):
    own = fake_cmdstan(tmp_path / "own", version)
    monkeypatch.setattr(cmdstanpy, "cmdstan_path", lambda: str(own))
    compiling.executable(SOURCE)
    assert work == expected


def test_no_network(work, monkeypatch):
    monkeypatch.setattr(toolchain, "_create_prefix", raising(ConnectionError("no route")))
    with pytest.raises(ToolchainError, match="no route.*network.*CMDSTAN"):
        compiling.executable(SOURCE)


def test_a_full_disk_leaves_no_executable(work, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copy", raising(OSError(errno.ENOSPC, "No space left on device")))
        with pytest.raises(ToolchainError, match="No space left.*FUNCREG_CACHE"):
            compiling.executable(SOURCE)
    assert not list(cache.cache_folder().rglob("*.exe"))


def test_a_read_only_cache_serves_what_it_has_and_says_what_to_do(work, monkeypatch):
    built = compiling.executable(SOURCE)
    monkeypatch.setattr(Path, "mkdir", raising(OSError(errno.EROFS, "Read-only file system")))
    assert compiling.executable(SOURCE) == built
    with pytest.raises(ToolchainError, match="Read-only.*FUNCREG_CACHE"):
        compiling.executable(compiling.SOURCES / "kernel.stan")


def test_a_space_in_the_cache_path_is_refused_before_the_download(work, tmp_path, monkeypatch):
    monkeypatch.setenv("FUNCREG_CACHE", str(tmp_path / "my cache"))
    with pytest.raises(ToolchainError, match="space.*FUNCREG_CACHE"):
        compiling.executable(SOURCE)
    assert not work


def stand_in(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def compile_on(work, tmp_path, monkeypatch):
    """Compiles as on a system, where cmdstanpy itself starts a stand-in for make that writes down what it is given."""
    for name in ("SDKROOT", "CONDA_BUILD_SYSROOT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{tmp_path / 'system'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MAKE", "mingw32-make")
    monkeypatch.setattr(cmdstanpy, "compile_stan_file", cmdstanpy.compilation.compile_stan_file)

    def compile(system, tools):
        monkeypatch.setattr(platform, "system", lambda: system)
        own = toolchain.find_toolchain()
        own.install()
        (own.prefix / PACKAGES[system][0] / PACKAGES[system][1]).chmod(0o755)
        record = 'printf "%s\\n" "$PWD" "$(command -v "$CXX")" "$SDKROOT" > "$target"; chmod +x "$target"'
        stand_in(own.prefix / tools / "make", f"for target; do :; done; {record}")
        return own.prefix, compiling.executable(SOURCE).read_text().splitlines()

    return compile


def test_on_windows_the_tools_are_found_and_the_dlls_stay_on_the_path(compile_on):
    before = os.environ["PATH"]
    prefix, (folder, compiler, _) = compile_on("Windows", "Library/usr/bin")
    assert Path(folder) == prefix / "Library/bin/cmdstan"
    assert Path(compiler) == prefix / "Library/bin/x86_64-w64-mingw32-g++.exe"
    compiling.executable(SOURCE)
    assert os.environ["PATH"] == f"{prefix / 'Library/bin'}{os.pathsep}{before}"
    assert os.environ["MAKE"] == "mingw32-make"


def test_on_macos_the_compiler_is_given_apples_headers(compile_on, tmp_path):
    stand_in(tmp_path / "system" / "xcrun", "echo /SDKs/MacOSX.sdk")
    prefix, (_, compiler, sdk) = compile_on("Darwin", "bin")
    assert (Path(compiler), sdk) == (prefix / "bin/arm64-apple-darwin20.0.0-clang++", "/SDKs/MacOSX.sdk")


def test_on_macos_without_apples_tools(compile_on, tmp_path):
    stand_in(tmp_path / "system" / "xcrun", "exit 1")
    with pytest.raises(ToolchainError, match="xcode-select --install"):
        compile_on("Darwin", "bin")
