from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.assess.calibration import shuffled_rows
from tests.helpers import DATA, curves, noise, quick_comparison


@pytest.fixture
def study(rng):
    subject, visit = np.arange(12).repeat(6), np.tile(np.repeat(["a", "b", "c"], 2), 12)
    values = noise(rng, 12)[subject] + 0.3 * noise(rng, 72) + (visit == "b")[:, None]
    y = values.mean(1) + 0.05 * rng.standard_normal(72)
    return curves(values, subject=subject, visit=visit, group=np.repeat(["p", "q"], 36), y=y, half=np.arange(72) % 2)


def test_folds_keep_subjects_whole_and_beat_the_baseline(study):
    result = funcreg.cross_validate(study, "y ~ A(x)", folds=4, method="laplace", smoothness="uniform")
    assert (result.table.groupby("subject")["fold"].nunique() == 1).all()
    assert result["rmse"] == pytest.approx(np.sqrt(((result.table["mean"] - result.table["y"]) ** 2).mean()))
    assert result["rmse"] < 0.3 * result["baseline"] and result["coverage"] > 0.85
    with pytest.raises(funcreg.InputError, match="splits subject 0"):
        funcreg.cross_validate(study, "y ~ A(x)", fold_column="half")


def test_shuffles_respect_subjects(study, rng):
    design, table = quick_comparison(study, "visit + group").design, pd.DataFrame(study.covariates)
    visit, group = (
        table[variable.name].to_numpy()[shuffled_rows(design, variable, rng)] for variable in design.variables
    )
    table = table.assign(new_visit=visit, new_group=group)
    assert (table.groupby(["subject", "visit"])["new_visit"].nunique() == 1).all()
    assert (table.groupby("subject")["new_visit"].nunique() == 3).all()
    assert (table.groupby("subject")["new_group"].nunique() == 1).all()
    assert (visit != table["visit"]).any() and (group != table["group"]).any()


def test_calibration_removes_a_real_effect_on_any_executor(study):
    assert not quick_comparison(study, "visit").regions().empty
    here = funcreg.calibrate(study, "visit", repeats=30)
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        elsewhere = funcreg.calibrate(study, "visit", repeats=4, executor=executor)
    assert here["false_positive_rate"] <= 0.2
    np.testing.assert_allclose(elsewhere.table["reach"], here.table["reach"][:4], rtol=1e-3)


@pytest.mark.parametrize("kind", ["trajectories", "measurements", "reaches", "spectra"])
def test_the_examples_are_what_simulate_makes(kind):
    pd.testing.assert_frame_equal(funcreg.simulate(kind), pd.read_csv(DATA / f"{kind}.csv"), atol=0.011)
