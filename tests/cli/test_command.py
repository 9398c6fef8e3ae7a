import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from funcreg.cli.main import main
from funcreg.engine import sampling, verdict
from tests.helpers import DATA, contents
from tests.options_page import PAGE, page_text

FUNCREG = Path(sys.executable).parent / "funcreg"


def test_help_loads_no_numerical_library():
    script = "import sys; from funcreg.cli.main import main; main(['--help']); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("False\n")


def test_the_manual_lists_the_options_as_they_are_declared():
    assert PAGE.read_text() == page_text(), "run: uv run python -m tests.options_page"


def test_a_run_says_what_it_read_then_the_result_then_where_it_went(tmp_path):
    done = subprocess.run(
        [FUNCREG, "fit-mean", DATA / "trajectories.csv"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "Read 20 curves" in done.stderr
    assert "converged" in done.stdout and done.stdout.endswith("trajectories-fit/report.html\n")
    assert {"curves.csv", "fitted.csv", "report.html"} < {
        file.name for file in (tmp_path / "trajectories-fit").iterdir()
    }


@pytest.mark.parametrize("arguments", [["absent.csv"], ["--level", "95"], ["--knots", "many"], ["--subject", "who"]])
def test_wrong_input_exits_with_2_and_writes_nothing(tmp_path, capsys, arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["fit-mean", str(DATA / "trajectories.csv"), *arguments, "--out", str(tmp_path / "fit")])
    assert capsys.readouterr().err.count("Error") == 1
    assert not list(tmp_path.iterdir())


def test_no_convergence_exits_with_3_and_marks_the_results(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(verdict, "SMALLEST_ESS", 10**6)
    monkeypatch.setattr(sampling, "TRIES", sampling.TRIES[:1])
    with pytest.raises(SystemExit, match="3"):
        main(["fit-mean", str(DATA / "trajectories.csv"), "--no-plots", "--out", str(tmp_path)])
    assert json.loads((tmp_path / "summary.json").read_text())["converged"] is False
    capsys.readouterr()
    main(["predict", str(tmp_path), str(DATA / "trajectories.csv")])
    assert "did not converge" in capsys.readouterr().err


def sampling_children(parent):
    try:
        return [child for child in psutil.Process(parent.pid).children() if "method=sample" in child.cmdline()]
    except psutil.Error:
        return []


@pytest.mark.parametrize("command", ["fit-scalar-on-function", "cross-validate"])
def test_ctrl_c_stops_stan_and_leaves_no_litter(spectra_fit, rng, tmp_path, command):
    scratch, work = tmp_path / "scratch", tmp_path / "work"
    scratch.mkdir()
    spectra_fit.save(work / "in-fit", no_plots=True)
    values = rng.standard_normal((20_000, 30))
    np.savez(work / "in.npz", x=values, y=rng.logistic(size=20_000) < values[:, 10:20].sum(1) / 3)
    before = contents(work)
    run = subprocess.Popen(
        [FUNCREG, command, "in.npz"],
        cwd=work,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
    )
    while not (children := sampling_children(run)):
        assert run.poll() is None
        time.sleep(0.05)
    run.send_signal(signal.SIGINT)
    assert "Traceback" not in run.communicate()[1]
    assert run.returncode == 130
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    assert contents(work) == before
    assert not list(scratch.iterdir())
