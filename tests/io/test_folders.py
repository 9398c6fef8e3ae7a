"""Folders and patterns of trial files, and what their names say."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from funcreg import InputError
from tests.helpers import read_with
from tests.io.exports import positions, trc, write

TRIALS = list(product(["S01", "S02"], ["fast", "slow"], [1, 2]))


@pytest.fixture
def folder(tmp_path):
    for seed, (subject, speed, trial) in enumerate(TRIALS):
        write(tmp_path / subject / f"{subject}_{speed}_{trial}.trc", trc(positions(seed)))
    for other in ("README.txt", "S01/S01.enf", ".hidden.csv", "old-fit/.funcreg-files.json", "old-fit/curves.csv"):
        write(tmp_path / other, [["no data"]])
    return tmp_path


def test_the_parts_of_names_become_columns(folder):
    covariates = read_with(folder).covariates
    assert list(covariates) == ["file", "name1", "name3", "name4"]
    assert list(covariates.iloc[:, 1:].itertuples(index=False, name=None)) == TRIALS


def test_a_pattern_names_them(folder):
    covariates = read_with(folder / "{subject}" / "{subject}_{speed}_{trial}.trc").covariates
    assert list(covariates[["subject", "speed", "trial"]].itertuples(index=False, name=None)) == TRIALS
    assert read_with(folder / "**" / "S02_{speed}_1.trc").covariates["speed"].tolist() == ["fast", "slow"]
    assert read_with(folder / "*" / "S02_{speed}t_1.trc").covariates["speed"].tolist() == ["fas"]


def test_a_second_table_may_lie_in_the_folder(folder):
    pd.DataFrame({"subject": ["S01", "S02"], "mass": [60, 80]}).to_csv(folder / "people.csv", index=False)
    dataset = read_with(folder / "{subject}" / "*.trc", covariates=folder / "people.csv")
    assert dataset.covariates["mass"].tolist() == [60] * 4 + [80] * 4
    with pytest.raises(InputError, match=r"a folder of \.csv, \.trc files"):
        read_with(folder)
    names = [f"{subject}/{subject}_{speed}_{trial}" for subject, speed, trial in TRIALS]
    index = pd.DataFrame({"file": [name.partition("/")[2] for name in names], "order": range(8)})
    index.to_csv(folder / "people.csv", index=False)
    assert read_with(folder, covariates=folder / "people.csv").covariates["order"].tolist() == list(range(8))


def test_tables_with_numbers_as_names(tmp_path):
    for dose in ("0.50", "10", "2"):
        pd.DataFrame({"time": range(5), "y": float(dose) * np.arange(5)}).to_csv(tmp_path / f"{dose}.csv", index=False)
    dataset = read_with(tmp_path / "{dose}.csv")
    assert dataset.covariates["dose"].tolist() == dataset.series["y"].values[:, 1].tolist() == [0.5, 10, 2]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no file of a known ending"):
        read_with(tmp_path)


def written(folder, texts):
    for name, text in texts.items():
        (folder / name).write_text(text)
    return [folder / name for name in texts]


def test_each_file_keeps_its_decimal_mark(tmp_path):
    texts = {"a.csv": "t;y\n0;0\n1;0\n2;1\n3;0\n", "b.csv": "t;y\n0;1,234\n1;n/a\n2;2,500\n3;1,125\n"}
    values = read_with(written(tmp_path, texts)).series["y"].values
    np.testing.assert_array_equal(values, [[0, 0, 1, 0], [1.234, np.nan, 2.5, 1.125]])


def test_files_that_differ_only_in_their_ending_stay_apart(tmp_path):
    texts = {"a.csv": "t,y\n0,5\n2,1\n4,4\n6,2\n", "a.txt": "t,y\n1,6\n3,2\n5,5\n7,1\n"}
    assert read_with(written(tmp_path, texts)).covariates["file"].tolist() == ["a.csv", "a.txt"]


def test_numbers_in_one_file_are_labels_beside_those_of_another(tmp_path):
    texts = {"a.csv": "dose,0,1,2,3\n1,5,1,4,2\n2,6,2,5,1\n", "b.csv": "dose,0,1,2,3\n1,4,1,3,3\nsham,5,0,4,2\n"}
    assert read_with(written(tmp_path, texts)).covariates["dose"].tolist() == ["1", "2", "1", "sham"]


def test_a_link_to_nothing_is_no_file(tmp_path):
    (tmp_path / "a.csv").symlink_to(tmp_path / "gone.csv")
    for name in ("a.csv", "*.csv"):
        with pytest.raises(InputError, match=r"There is no file .*a\.csv"):
            read_with(tmp_path / name)


@pytest.mark.parametrize("ending", ["", ".csv", ".wav"])
@pytest.mark.parametrize("column", ["file", "sample"])
def test_a_second_table_finds_names_with_dots(tmp_path, column, ending):
    paths = written(tmp_path, dict.fromkeys(["s1.fast.csv", "s1.slow.csv"], "t,y\n0,5\n1,1\n2,4\n3,2\n"))
    names = [name + ending for name in ("s1.slow", "s1.fast", "s9.fast", "s9.slow")]
    speeds = pd.DataFrame({column: names, "speed": [1, 2, 3, 4]})
    assert read_with(paths, covariates=speeds).covariates["speed"].tolist() == [2, 1]
