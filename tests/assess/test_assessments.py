from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from scipy import stats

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
    assert here.table["reach"].nunique() == 30
    np.testing.assert_allclose(elsewhere.table["reach"], here.table["reach"][:4], rtol=1e-3)


def test_calibration_counts_the_shuffles_that_have_a_region(study):
    """At a level of a half, about half of the shuffles must claim a difference."""
    result = funcreg.calibrate(study, "visit", repeats=60, level=0.5)
    n_claims = int(result.table["claimed"].sum())
    assert 15 <= n_claims <= 40
    assert result["false_positive_rate"] == pytest.approx(n_claims / 60)
    assert result["interval"] == pytest.approx(stats.binomtest(n_claims, 60).proportion_ci())

    design = quick_comparison(study, "visit").design
    for number, row in result.table.head(6).iterrows():
        rng = np.random.default_rng([1, number])
        visit = study.covariates["visit"][shuffled_rows(design, design.variables[0], rng)]
        shuffled = curves(study.values, subject=study.covariates["subject"], visit=visit)
        fit = quick_comparison(shuffled, "visit", level=0.5, seed=int(rng.integers(2**31)))
        differences = fit.curves().query("term.str.startswith('visit:')")
        near_edge = differences["band_lower"].where(differences["mean"] > 0, differences["band_upper"])
        reach = (differences["mean"] / (differences["mean"] - near_edge)).max()
        assert row["reach"] == pytest.approx(reach, rel=1e-3)
        assert row["claimed"] == (not fit.regions().empty)


@pytest.mark.parametrize("kind", ["trajectories", "measurements", "reaches", "spectra", "gait"])
def test_the_examples_are_what_simulate_makes(kind):
    pd.testing.assert_frame_equal(funcreg.simulate(kind), pd.read_csv(DATA / f"{kind}.csv"), atol=0.011)
