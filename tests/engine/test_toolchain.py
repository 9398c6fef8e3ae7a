"""Installing and compiling, with the download and the compiler replaced by quick stand-ins."""

import errno
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cmdstanpy
import pytest

from funcreg import ToolchainError
from funcreg.engine import cache, compiling, toolchain

SOURCE = compiling.SOURCES / "adaptive.stan"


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
        fake_cmdstan(prefix / "bin" / "cmdstan")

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
