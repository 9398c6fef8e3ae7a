"""Data that come in two parts: two sheets of a workbook, or two files of measurements."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from tests.helpers import DATA, quick_regression, read_with

CURVES = pd.DataFrame({"subject": ["a", "b", "c"], **{f"x{t}": np.arange(3) + 0.5 * t for t in range(5)}})
AGES = pd.DataFrame({"subject": ["c", "a", "b"], "age": [30, 10, 20]})


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return path


def test_covariates_come_from_the_other_sheet_of_the_same_workbook(tmp_path, monkeypatch):
    book = workbook(tmp_path / "study.xlsx", People=AGES, Curves=CURVES, Empty=pd.DataFrame())
    monkeypatch.chdir(tmp_path)
    assert read_with(book, sheet="curves", covariates="study.xlsx").covariates["age"].tolist() == [10, 20, 30]


@pytest.mark.parametrize("is_same_workbook", [True, False])
def test_a_sheet_of_covariates_that_is_in_doubt_must_be_named(tmp_path, is_same_workbook):
    later = AGES.assign(age=AGES["age"] + 1)
    if is_same_workbook:
        book = second = workbook(tmp_path / "study.xlsx", first=CURVES, second=AGES, third=later)
    else:
        book = workbook(tmp_path / "curves.xlsx", first=CURVES, second=CURVES)
        second = workbook(tmp_path / "people.xlsx", first=AGES, third=later)
    with pytest.raises(funcreg.InputError, match="third.*--covariates-sheet"):
        read_with(book, sheet="first", covariates=second)
    dataset = read_with(book, sheet="first", covariates=second, covariates_sheet="third")
    assert dataset.covariates["age"].tolist() == [11, 21, 31]


def test_a_sheet_of_covariates_alone_is_sought_in_the_workbook_of_curves(tmp_path):
    book = workbook(tmp_path / "study.xlsx", curves=CURVES, people=AGES)
    assert read_with(book, sheet="curves", covariates_sheet="people").covariates["age"].tolist() == [10, 20, 30]
    with pytest.raises(funcreg.InputError, match="no workbook"):
        read_with(CURVES, covariates=AGES, covariates_sheet="people")


@pytest.mark.parametrize("kind", ["fourier", "intervals", "points"])
def test_measurements_in_two_files_fit_as_in_one(rng, tmp_path, kind):
    start = rng.uniform(0, 0.9, 40).round(3)
    y = (np.sin(6 * start) + 0.1 * rng.standard_normal(40)).round(3)
    table = {
        "fourier": pd.read_csv(DATA / "measurements.csv"),
        "intervals": pd.DataFrame({"start": start, "end": start + 0.125, "y": y}),
        "points": pd.DataFrame({"t": start, "y": y}),
    }[kind]
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    table.to_csv(tmp_path / "whole.csv", index=False)
    table[:20].to_csv(files[0], index=False)
    table[20:].rename(columns=str.upper).iloc[:, ::-1].to_csv(files[1], index=False)
    if kind == "points":  # each file could as well be a curve
        with pytest.raises(funcreg.InputError, match="--measure points"):
            quick_regression(files)
    whole = quick_regression(tmp_path / "whole.csv")
    parts = quick_regression(files, measure="points" if kind == "points" else None)
    np.testing.assert_allclose(parts.curve()["mean"], whole.curve()["mean"])
    np.testing.assert_allclose(whole.predict(files)["mean"], whole.predict(tmp_path / "whole.csv")["mean"])
