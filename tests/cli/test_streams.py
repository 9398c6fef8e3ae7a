"""A standard output or error that is full, closed or cut short gives no traceback, and loses no fit."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import funcreg
from funcreg.cli.main import main
from tests.helpers import DATA

FUNCREG = Path(sys.executable).parent / "funcreg"
FIT = ["fit-mean", str(DATA / "trajectories.csv"), "--method", "laplace", "--no-plots", "--out"]


def run(arguments, redirection):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = ["bash", "-o", "pipefail", "-c", f'"$@" {redirection}', "bash", FUNCREG, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=buffered)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
class TestAFullDevice:
    @pytest.mark.parametrize("arguments", [["simulate", "spectra"], ["--help"]])
    def test_as_output_gives_one_message(self, arguments):
        done = run(arguments, ">/dev/full")
        assert done.returncode == 1
        (line,) = done.stderr.splitlines()
        assert line.startswith("Error") and "No space left" in line

    def test_for_messages_loses_no_fit(self, tmp_path):
        assert run([*FIT, tmp_path], "2>/dev/full").returncode == 0
        assert funcreg.load(tmp_path).terms == ["mean"]


def test_a_reader_that_stops_early_is_no_error():
    done = run(["simulate", "reaches"], "| head -1")
    assert (done.returncode, done.stderr, done.stdout.count("\n")) == (0, "", 1)


def test_a_closed_output_is_reported_with_the_place_of_the_results(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    with pytest.raises(SystemExit, match="1"):
        main([*FIT, str(tmp_path)])
    assert capsys.readouterr().err.endswith(f"Standard output is closed. The results are in {tmp_path}\n")
    assert funcreg.load(tmp_path).terms == ["mean"]
