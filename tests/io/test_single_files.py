"""One file is read as it is among many, and a second table finds files and columns by their names."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import funcreg
from tests.helpers import quick_mean, quick_regression, read_with

AXIS = np.arange(1100.0, 1220, 10)
NAMES = [f"W{number:03d}" for number in range(20)]
RNG = np.random.default_rng(0)
SPECTRA = RNG.normal(size=(20, 3)) @ np.cos(np.outer([0, 1, 2], AXIS / 40)) + RNG.normal(0, 0.05, (20, 12))
LAB = pd.DataFrame({"Sample": NAMES, "protein": SPECTRA.mean(1) + RNG.normal(0, 0.05, 20)})[::-1]


def in_columns(names=NAMES, axis="Wavelength (nm)"):
    return pd.DataFrame({axis: AXIS, **dict(zip(names, SPECTRA))})


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spectra")
    for name, values, other in zip(NAMES, SPECTRA, SPECTRA[::-1]):
        table = pd.DataFrame({"Wavelength (nm)": AXIS, "Absorbance": values, "Reference": values + other})
        table.to_csv(folder / f"{name}.csv", index=False)
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def fit_of_columns():
    return quick_regression(in_columns(), covariates=LAB)


def test_one_file_is_predicted_as_among_many(files):
    fit = quick_regression(files, "protein ~ A(Absorbance)", covariates=LAB)
    pd.testing.assert_frame_equal(fit.predict(files[0]), fit.predict(files[:2])[:1])


def test_one_file_gives_the_curve_that_it_gives_among_many(files):
    fit = funcreg.fit_function_on_function(files, "Reference ~ A(Absorbance)")
    pd.testing.assert_frame_equal(fit.predict(files[0]), fit.predict(files[:2])[: len(AXIS)])


def test_one_file_is_compared_as_among_many(files):
    norm = quick_mean(files, value="Absorbance")
    alone = funcreg.compare(norm, files[0], covariates=LAB).table
    pd.testing.assert_frame_equal(alone, funcreg.compare(norm, files[:2], covariates=LAB).table[:1])


@pytest.mark.parametrize("name", ["new.mat", "new.npz", "new.npy", "new.csv"])
def test_a_file_of_one_unnamed_curve_is_predicted(fit_of_columns, tmp_path, name):
    fit = fit_of_columns
    savemat(tmp_path / "new.mat", {"X": SPECTRA[:1], "t": AXIS})
    np.savez(tmp_path / "new.npz", X=SPECTRA[0], t=AXIS)
    np.save(tmp_path / "new.npy", SPECTRA[:1])
    in_columns(["Absorbance"]).to_csv(tmp_path / "new.csv", index=False)
    if name == "new.npy":
        fit = quick_regression(funcreg.Curves(SPECTRA, covariates=LAB[::-1].reset_index(drop=True)))
    predicted = fit.predict(tmp_path / name)
    assert predicted["file"].tolist() == ["new"]
    assert predicted["mean"].item() == pytest.approx(fit.predict(funcreg.Curves(SPECTRA, fit.curve()["t"]))["mean"][0])


def test_one_curve_of_an_array_keeps_its_channels_and_covariates(tmp_path):
    values = np.stack([SPECTRA, SPECTRA[::-1] ** 2], axis=2)
    covariates = {"y": LAB["protein"].to_numpy()[::-1], "age": np.arange(20.0) % 7}
    curves = funcreg.Curves(values, AXIS, covariates)
    fit = quick_regression(curves, "y ~ age + A(x1) + A(x2)")
    savemat(tmp_path / "one.mat", {"X": values[3:4], "t": AXIS, "age": 3.0})
    assert fit.predict(tmp_path / "one.mat")["mean"].item() == pytest.approx(fit.predict(curves)["mean"][3])


@pytest.mark.parametrize("options", [{}, {"key": "file"}])
@pytest.mark.parametrize("spelling", ["{}", "{}.csv", "walk/{}.csv"])
def test_a_second_table_finds_a_single_file(tmp_path, options, spelling):
    (tmp_path / "walk").mkdir()
    in_columns(["trial 1", "trial 2"]).to_csv(tmp_path / "walk" / "b.csv", index=False)
    index = pd.DataFrame({"file": map(spelling.format, "abc"), "mass": [60, 70, 80]})
    for source in (tmp_path / "walk", tmp_path / "walk" / "b.csv"):
        assert read_with(source, covariates=index, **options).covariates["mass"].tolist() == [70, 70]


def test_one_recording_is_cut_with_its_covariates(tmp_path):
    t = np.arange(0, 8, 0.02)
    pd.DataFrame({"time": t, "Fz": 100 * np.sin(6 * t), "knee": np.cos(6 * t) + RNG.normal(0, 0.1, 400)}).to_csv(
        tmp_path / "b.csv", index=False
    )
    index = pd.DataFrame({"recorded": ["a.csv", "b.csv"], "mass": [60, 70]})
    fit = quick_mean(tmp_path / "b.csv", cut="Fz > 0.5 * mass", value="knee", covariates=index)
    assert set(zip(fit.labels["file"], fit.labels["mass"])) == {("b", 70)}


def test_a_column_of_other_files_stays_a_covariate(tmp_path):
    pd.DataFrame(SPECTRA).assign(id=NAMES).to_csv(tmp_path / "all.csv", index=False)
    origins = pd.DataFrame({"id": NAMES, "file": [f"{name}.spc" for name in NAMES]})
    assert read_with(tmp_path / "all.csv", covariates=origins).covariates["file"].tolist() == origins["file"].tolist()


@pytest.mark.parametrize(
    ("names", "axis", "options"),
    [
        (NAMES, "Wavelength (nm)", {"layout": "columns"}),
        (NAMES, "Raman shift", {"key": "Sample"}),
        ([str(number) for number in range(1, 21)], "Wavelength (nm)", {}),
    ],
)
def test_a_second_table_names_the_curves_in_columns(names, axis, options):
    dataset = read_with(in_columns(names, axis), covariates=LAB.assign(Sample=names[::-1]), **options)
    np.testing.assert_allclose(dataset.series["x"].values, SPECTRA)
    np.testing.assert_allclose(dataset.covariates["protein"], LAB["protein"][::-1])


def test_spectra_in_columns_are_fitted_and_predicted_with_no_options(fit_of_columns):
    predicted = fit_of_columns.predict(in_columns())
    assert predicted["curve"].tolist() == NAMES
    np.testing.assert_allclose(predicted["mean"], SPECTRA.mean(1), atol=0.15)


def test_numbered_rows_of_a_second_table_do_not_turn_a_wide_table():
    wide = pd.DataFrame(SPECTRA, columns=range(1, 13))
    wide.insert(0, "time", np.arange(1, 21))
    with pytest.raises(funcreg.InputError, match="--layout"):
        quick_regression(wide, covariates=LAB.assign(Sample=np.arange(1, 21)))


@pytest.mark.parametrize(("channel", "names"), [("t", ["Ann", "Bob"]), ("knee", ["knee (1)", "knee (2)"])])
def test_new_curves_side_by_side_are_not_taken_for_one(channel, names):
    norm = quick_mean(funcreg.Curves(SPECTRA, AXIS, channels=[channel]))
    assert funcreg.compare(norm, in_columns(names, "t")).table["curve"].tolist() == names
