import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.store.saving import FORMAT
from tests.saved_fits import SAVED, examples

FOLDERS = sorted(SAVED.glob("*/*"))


def assert_matches(table, file, tolerance):
    stored = pd.read_csv(file)
    assert list(table.columns) == list(stored.columns)
    numbers = stored.select_dtypes("number").columns
    np.testing.assert_allclose(table[numbers].astype(float), stored[numbers], rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_every_released_fit_opens_whole(folder, tmp_path):
    fit = funcreg.load(folder)
    for name in ("curves", "regions", "parameters", "fitted"):
        assert_matches(getattr(fit, name)(), folder / f"{name}.csv", 1e-6)
    # Predictions and draws are simulated anew, so they may differ by Monte Carlo error.
    assert_matches(fit.predict(folder / "new.csv"), folder / "predicted.csv", 0.1)
    curve = fit.curve(fit.terms[-1])
    assert (np.abs(fit.draws(fit.terms[-1]).mean(0).ravel() - curve["mean"]) < 0.2 * curve["sd"]).all()
    assert fit.summary["warnings"] == json.loads((folder / "summary.json").read_text())["warnings"]
    fit.save(tmp_path / "again")
    assert funcreg.load(tmp_path / "again").curves().equals(fit.curves())
    assert len(list((tmp_path / "again" / "figures").iterdir())) >= 3


def test_the_current_format_has_a_fit_of_each_kind():
    assert {folder.name for folder in FOLDERS if folder.parent.name == f"format-{FORMAT}"} == set(examples())


def test_predicting_needs_no_stan():
    folder = SAVED / "format-1" / "gaussian"
    script = "import sys; sys.modules['cmdstanpy'] = None; import funcreg; print(len(funcreg.predict(*sys.argv[1:])))"
    assert subprocess.check_output([sys.executable, "-c", script, folder, folder / "new.csv"], text=True) == "2\n"


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("fit.json", lambda content: content[:200], "damaged"),
        ("fit.json", lambda content: content.replace(b"0.95", b"0.5"), "damaged"),
        ("fit.json", lambda content: content.replace(b'"format": %d' % FORMAT, b'"format": 99'), "Upgrade funcreg"),
        ("arrays.npz", lambda content: content[:-300], "damaged"),
        ("arrays.npz", lambda content: content[:5000] + b"!!!!" + content[5004:], "damaged"),
    ],
)
def test_damaged_and_newer_fits_are_refused(mean_fit, tmp_path, file, damage, message):
    mean_fit.save(tmp_path, no_plots=True)
    (tmp_path / file).write_bytes(damage((tmp_path / file).read_bytes()))
    with pytest.raises(funcreg.InputError, match=message):
        funcreg.load(tmp_path)
