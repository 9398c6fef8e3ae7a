"""MATLAB's cells and structs."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

from funcreg import InputError
from tests.helpers import read_with

TRIALS = np.random.default_rng(0).normal(size=(4, 12, 3))


def cell(items, shape=None):
    cells = np.empty(len(items), object)
    for at, item in enumerate(items):
        cells[at] = item
    return cells.reshape(shape or -1)


def read_saved(tmp_path, variables, **options):
    savemat(tmp_path / "a.mat", variables)
    return read_with(tmp_path / "a.mat", **options)


def stack(dataset):
    return np.stack([series.values for series in dataset.series.values()], axis=2)


def test_a_cell_of_trials_that_differ_in_length(tmp_path):
    trials = cell([trial[: 9 + at] for at, trial in enumerate(TRIALS)])
    dataset = read_saved(tmp_path, {"knee": trials, "side": cell(list("llrr")), "age": [20, 30, 40, 50]})
    assert list(dataset.series) == ["knee_1", "knee_2", "knee_3"]
    assert np.isfinite(stack(dataset)[..., 0]).sum(1).tolist() == [9, 10, 11, 12]
    assert_allclose(stack(dataset)[:, :9], TRIALS[:, :9])
    assert dataset.covariates.to_dict("list") == {"age": [20, 30, 40, 50], "side": list("llrr")}


def test_times_and_labels_settle_which_way_a_trial_lies(tmp_path):
    trials = cell([trial.T for trial in TRIALS])
    with pytest.raises(InputError, match="--axes curve,channel,time"):
        read_saved(tmp_path, {"trial": trials})
    assert_allclose(stack(read_saved(tmp_path, {"trial": trials}, axes="curve,channel,time")), TRIALS)
    struct = {"trial": trials, "time": cell([np.arange(12) / 10] * 4), "label": cell(["Fz", "Cz", "Pz"])}
    dataset = read_saved(tmp_path, {"data": struct})
    assert_allclose(dataset.series["Cz"].values, TRIALS[..., 1])
    assert_allclose(dataset.series["Cz"].t, np.arange(12) / 10)


def test_each_element_may_hold_several_curves(tmp_path):
    dataset = read_saved(tmp_path, {"knee": cell([TRIALS[:1, :, 0], TRIALS[1:, :, 0]])}, layout="wide")
    assert_allclose(dataset.series["knee"].values, TRIALS[..., 0])
    assert dataset.covariates["cell_row"].tolist() == [1, 2, 2, 2]


def test_a_cell_of_subjects_by_conditions(tmp_path):
    dataset = read_saved(tmp_path, {"knee": cell(TRIALS[..., 0], (2, 2)), "subject": cell(["ann", "bo"])})
    assert_allclose(dataset.series["knee"].values, TRIALS[..., 0])
    assert dataset.covariates["subject"].tolist() == ["ann", "ann", "bo", "bo"]
    assert dataset.covariates["cell_column"].tolist() == [1, 2, 1, 2]


def test_a_struct_array(tmp_path):
    fields = [("knee", object), ("hip", object), ("subject", object)]
    structs = np.array([(trial[:, 0], trial[:, 1], name) for trial, name in zip(TRIALS, "aabb")], fields)
    with pytest.raises(InputError, match="hip, knee"):
        read_saved(tmp_path, {"trials": structs})
    dataset = read_saved(tmp_path, {"trials": structs}, value=["knee", "hip"])
    assert_allclose(stack(dataset), TRIALS[..., :2])
    assert dataset.covariates["subject"].tolist() == list("aabb")


def test_structs_with_the_same_field_are_chosen_or_pooled(tmp_path):
    knee = TRIALS[..., 0]
    stored = {"control": {"knee": knee[:2], "age": [20, 30]}, "patient": {"knee": knee[2:], "age": [40, 50]}}
    stored["time"] = np.arange(12) / 2
    with pytest.raises(InputError, match="control.knee, patient.knee"):
        read_saved(tmp_path, stored)
    patients = read_saved(tmp_path, stored, value="patient.knee")
    assert_allclose(patients.series["knee"].values, knee[2:])
    assert patients.covariates["age"].tolist() == [40, 50]
    pooled = read_saved(tmp_path, stored, value="knee")
    assert_allclose(pooled.series["knee"].values, knee)
    assert_allclose(pooled.series["knee"].t, stored["time"])
    assert pooled.covariates["group"].tolist() == ["control", "control", "patient", "patient"]


def test_nested_structs_with_a_curve_each(tmp_path):
    knee = iter(TRIALS[..., 0])
    study = {name: {speed: {"knee": next(knee), "mass": 70} for speed in ("fast", "slow")} for name in ("s1", "s2")}
    dataset = read_saved(tmp_path, {"study": study}, value="knee")
    assert_allclose(dataset.series["knee"].values, TRIALS[..., 0])
    assert dataset.covariates.iloc[1].to_dict() == {"group": "s1", "group2": "slow", "mass": 70}


def test_version_7_3(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        elements = [file.create_dataset(f"#refs#/{at}", data=trial.T) for at, trial in enumerate(TRIALS)]
        for element in elements:
            element.attrs["MATLAB_class"] = np.bytes_("double")
        trials = file.create_dataset("trials", data=[[element.ref] for element in elements], dtype=h5py.ref_dtype)
        trials.attrs["MATLAB_class"] = np.bytes_("cell")
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_allclose(stack(read_with(tmp_path / "a.mat")), TRIALS)


def test_structs_whose_channels_differ_are_not_pooled(tmp_path):
    stored = {name: {"trial": cell(TRIALS), "label": cell(["Fz", "Cz", "Pz"])} for name in ("control", "patient")}
    assert list(read_saved(tmp_path, stored, value="trial").series) == ["Fz", "Cz", "Pz"]
    stored["patient"]["label"] = cell(["Pz", "Cz", "Fz"])
    with pytest.raises(InputError, match="the channels of patient are Pz, Cz, Fz"):
        read_saved(tmp_path, stored, value="trial")
