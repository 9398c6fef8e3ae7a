"""A step, a family and a model each take one new file and one line in a list."""

import shutil
import subprocess
import sys

from tests.helpers import ROOT

NEW_FILES = {
    "curves/steps/rectify.py": """
from dataclasses import replace
import numpy as np
from funcreg.curves.steps.step import FormulaStep

class Rectify(FormulaStep):
    name = "rectify"
    def apply(self, curves, context): return replace(curves, values=np.abs(curves.values))
""",
    "families/tally.py": """
from funcreg.families.poisson import Poisson

class Tally(Poisson):
    name = "tally"
    def likelihood_in_words(self, event): return "a tally of events"
FAMILY = Tally()
""",
    "models/curve/unsmoothed/model.py": """
from dataclasses import replace
from funcreg.models.curve.adaptive.model import fit_adaptive
from funcreg.models.curve.model import CurveModel

def fit(problem, options, run, journal):
    posterior = fit_adaptive(problem, replace(options, knots="none"), run, journal)
    return replace(posterior, account=replace(posterior.account, model="unsmoothed", description="Nothing was done."))
MODEL = CurveModel(fit=fit)
""",
}
NEW_LINES = {
    "curves/preparation.py": "from funcreg.curves.steps.rectify import Rectify; FORMULA_STEPS += (Rectify,)",
    "options/scalars.py": 'FAMILIES += ("tally",)',
    "options/curves.py": 'CURVE_MODELS += ("unsmoothed",)',
}
USE = """
import numpy as np, funcreg
from funcreg.cli.main import main

rng = np.random.default_rng(1)
values = rng.standard_normal((60, 10))
np.savez("in.npz", x=values, y=rng.poisson(np.exp(np.abs(values).mean(1))))
quickly = ["in.npz", "--method", "laplace"]
main(["fit-scalar-on-function", *quickly, "--formula", "y ~ A(rectify(x))", "--family", "tally", "--out", "scalar"])
main(["fit-mean", *quickly, "--residual", "unsmoothed", "--out", "mean"])
fit = funcreg.load("scalar")
assert fit.predict(funcreg.Curves(-values))["mean"].equals(fit.predict(funcreg.Curves(values))["mean"])
assert funcreg.load("mean").summary["model"] == "unsmoothed"
"""


def test_each_is_fitted_saved_opened_and_reported(tmp_path):
    package = shutil.copytree(ROOT / "funcreg", tmp_path / "funcreg", ignore=shutil.ignore_patterns("__pycache__"))
    for name, source in NEW_FILES.items():
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(source)
    for name, line in NEW_LINES.items():
        lines = (package / name).read_text().splitlines()
        the_list = line.rpartition("; ")[2].split()[0]
        position = next(number for number, own in enumerate(lines) if own.startswith(the_list))
        (package / name).write_text("\n".join([*lines[: position + 1], line, *lines[position + 1 :]]))
    subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, check=True)
    assert "with a tally of events" in (tmp_path / "scalar" / "report.html").read_text()
    assert "Nothing was done." in (tmp_path / "mean" / "report.html").read_text()
