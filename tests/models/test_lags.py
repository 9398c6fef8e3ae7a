"""A filter from a continuous recording."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import toeplitz
from scipy.signal import lfilter

import funcreg
from funcreg import InputError
from funcreg.assess.folds import splits_of
from funcreg.journal import Journal
from funcreg.models.scalar.lags.serial import excess_information
from funcreg.models.scalar.study import read_scalar_study
from funcreg.options.scalars import FitScalarOnFunction, FoldOptions
from tests.helpers import holds, quick_regression

FILTER = np.exp(-np.arange(6) / 3)
FORMULA = "y ~ lags(sound, 0, 5)"


def recording(n=600, memory=0.0, seed=0):
    rng = np.random.default_rng(seed)
    sound = rng.standard_normal(n)
    errors = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(n))
    return pd.DataFrame({"sound": sound, "y": np.convolve(sound, FILTER)[:n] + 0.3 * errors})


def study_of(data, formula=FORMULA, **options):
    journal = Journal(quiet=True)
    return read_scalar_study(data, FitScalarOnFunction.of(options | {"formula": formula}), journal), journal


def histories(study):
    rows = study.dataset.series["sound"].values
    return rows[np.lexsort(rows.T)]


@pytest.fixture(scope="module")
def fit():
    return quick_regression(recording().assign(time=np.arange(600) / 100), FORMULA)


def test_the_filter_is_that_of_least_squares_and_the_first_rows_are_counted(fit):
    table = recording()
    X = np.column_stack([np.ones(600), *(table["sound"].shift(lag) for lag in range(6))])[5:]
    curve = fit.curve("sound")
    np.testing.assert_array_equal(curve["t"], range(6))
    np.testing.assert_allclose(curve["mean"], np.linalg.lstsq(X, table["y"][5:])[0][1:], atol=0.015)
    assert holds(curve, FILTER)
    assert any("Left out 5 rows of 600" in note for note in fit.summary["notes"])


def test_a_reopened_fit_predicts_every_row_in_its_place(fit, tmp_path):
    fit.save(tmp_path / "fit")
    new = recording(100, seed=1).assign(time=np.arange(100) / 100).sample(frac=1, random_state=0)
    predicted = funcreg.predict(tmp_path / "fit", new.drop(columns="y"))
    np.testing.assert_array_equal(predicted["mean"].isna(), new["time"] < 0.05)
    assert np.nanmean(np.abs(predicted["mean"] - new["y"].to_numpy())) < 0.3
    assert "each lag from 0 to 5" in (tmp_path / "fit" / "report.html").read_text()
    with pytest.raises(InputError, match="span 6 rows, which is longer"):
        fit.predict(recording(5))
    with pytest.raises(InputError, match="steps of 0.02"):
        fit.predict(new.assign(time=2 * new["time"]))


ROW = np.arange(600)
PARTINGS = {
    "trial": lambda table: table.assign(Trial=ROW // 200),
    "subject": lambda table: table.assign(subject=np.repeat(list("abc"), 200)),
    "any name": lambda table: table.assign(neuron=np.repeat(list("abc"), 200)),
    "time restarts": lambda table: table.assign(time=ROW % 200 / 10),
    "time jumps": lambda table: table.assign(t=ROW + 3 * (ROW // 200)),
    "stamps": lambda table: table.assign(time=pd.to_datetime(ROW + 50 * (ROW // 200), unit="s")),
    "shuffled": lambda table: table.assign(trial=ROW // 200, time=ROW % 200).sample(frac=1, random_state=0),
    "interleaved": lambda table: table.assign(cell=ROW // 200, time=ROW % 200).sort_values("time"),
    "empty rows": lambda table: table.set_axis(ROW + ROW // 200).reindex(range(602)),
}


@pytest.mark.parametrize("parting", PARTINGS)
def test_no_lag_reaches_into_another_recording(parting):
    table = recording()
    expected = np.vstack([toeplitz(own, own[:6])[5:] for own in np.split(table["sound"].to_numpy(), 3)])
    study, _ = study_of(PARTINGS[parting](table))
    np.testing.assert_array_equal(histories(study), expected[np.lexsort(expected.T)])


def test_each_file_is_a_recording(tmp_path):
    for seed in range(2):
        recording(100, seed=seed).to_csv(tmp_path / f"r{seed}.csv", index=False, sep=";", decimal=",")
    assert len(study_of(sorted(tmp_path.iterdir()))[0].y) == 190


def test_trials_that_are_single_rows_part_nothing():
    assert len(study_of(recording().assign(trial=ROW))[0].y) == 595


def test_a_gap_costs_only_the_rows_that_need_it_and_unchosen_rows_still_give_a_history():
    table = recording().assign(awake=ROW % 2)
    table.loc[100, "sound"] = np.nan
    table.loc[300, "y"] = np.nan
    study, journal = study_of(table)
    assert len(study.y) == 600 - 5 - 6 - 1
    assert any("Left out 11 rows of 600" in warning for warning in journal.warnings)
    assert len(study_of(table, where="awake == 1")[0].y) == 300 - 2 - 3


def test_negative_lags_are_later_rows():
    table = recording()
    study, _ = study_of(table, "y ~ lags(sound, -2, 1) + lags(y, 1, 4)")
    np.testing.assert_array_equal(study.dataset.series["sound"].values[0], table["sound"][[6, 5, 4, 3]])
    assert len(study.y) == 594


def test_folds_are_blocks_of_time_that_share_no_history():
    study, journal = study_of(recording())
    splits = splits_of(study, FoldOptions(folds=4), 1, journal)
    np.testing.assert_array_equal(np.concatenate([split.test for split in splits]), range(595))
    assert min(np.abs(split.train[:, None] - split.test).min() for split in splits) == 6
    assert funcreg.cross_validate(recording(), FORMULA, folds=2, method="laplace").summary["rmse"] < 0.35


def test_the_excess_is_that_of_the_dense_sandwich():
    rng = np.random.default_rng(0)
    X = lfilter([1], [1, -0.5], rng.standard_normal((2000, 2)), axis=0) / 100
    errors = lfilter([0.6], [1, -0.8], rng.standard_normal((20, 2000)))
    dense = X.T @ (toeplitz(0.8 ** np.arange(2000)) - np.eye(2000)) @ X
    np.testing.assert_allclose(np.mean([excess_information(X, own) for own in errors], 0), dense, atol=0.03)


def test_slow_errors_widen_the_filters_sum_as_much_as_they_disturb_it():
    fit = quick_regression(recording(3000, memory=0.9), FORMULA)
    true_sd = 0.3 * np.sqrt(toeplitz(0.9 ** np.arange(6)).sum() / 3000)  # 2.2 times that of independent errors
    assert fit.draws().sum(2).std() == pytest.approx(true_sd, rel=0.2)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ lags(sound, 0, 600)", {}, "longer than the recording: it is one stretch of 600 rows"),
        ("y ~ lags(sound, 0, 30)", {"curve": "part"}, "stretches of up to 20 rows"),
        ("y ~ lags(sound, 5, 0)", {}, "run upwards"),
        ("y ~ lags(sound, 0.1, 0.5)", {}, "whole rows"),
        ("y ~ lags(noise, 0, 5)", {}, "no column 'noise'"),
        ("y ~ lags(y, 0, 5)", {}, "start at lag 1"),
        ("y ~ lags(word, 0, 5)", {}, "'loud'"),
        ("y ~ lags(sound, 0, 5) + A(x)", {}, "not both"),
        ("y ~ I(lags(sound, 0, 5))", {}, "term of its own"),
        (FORMULA, {"derivative": 1}, "time steps"),
    ],
)
def test_what_cannot_be_fitted_is_named(formula, options, words):
    with pytest.raises(InputError, match=words):
        study_of(recording().assign(part=ROW % 30, word=np.resize(["loud", "soft"], 600)), formula, **options)
