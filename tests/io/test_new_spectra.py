"""A regression on JCAMP-DX spectra, and new spectra from an instrument that is set otherwise."""

import logging

import numpy as np
import pandas as pd
import pytest

import funcreg
from tests.helpers import quick_mean, quick_regression

AXIS = np.arange(1500.0, 2000, 10)
FAT = np.linspace(1, 10, 12)


def spectrum(path, fat, shift=0.0, x_unit="1/CM", y_unit="ABSORBANCE"):
    x = AXIS + shift
    y = 0.05 * fat * np.exp(-(((x - 1740) / 40) ** 2))
    head = (
        f"##TITLE=oil\n##JCAMP-DX=4.24\n##XUNITS={x_unit}\n##YUNITS={y_unit}\n##NPOINTS={len(x)}\n##XYPOINTS=(XY..XY)\n"
    )
    path.write_text(head + "".join(f"{own_x:.2f} {own_y:.7f}\n" for own_x, own_y in zip(x, y)) + "##END=\n")
    return path


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spectra")
    paths = [spectrum(folder / f"oil{number}.jdx", fat) for number, fat in enumerate(FAT)]
    fat = FAT + np.random.default_rng(0).normal(0, 0.01, len(FAT))
    return paths, pd.DataFrame({"sample": [path.stem for path in paths], "fat": fat})


@pytest.fixture(scope="module", params=[{}, {"derivative": 2, "between": (1600, 1900)}])
def saved(study, request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    paths, table = study
    quick_regression(paths, "fat ~ A(x)", covariates=table, key="sample", out=folder, no_plots=True, **request.param)
    return funcreg.load(folder)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"y_unit": "TRANSMITTANCE"}, "absorbance in the fit, but transmittance"),
        ({"x_unit": "NANOMETERS"}, "cm-1 in the fit, but nm in the new curves. Convert"),
        ({"shift": 4}, "Resample"),
    ],
)
def test_other_units_and_axes_are_refused(saved, tmp_path, setting, words):
    with pytest.raises(funcreg.InputError, match=words):
        saved.predict(spectrum(tmp_path / "new.jdx", 5, **setting))


def test_a_small_shift_is_interpolated(saved, tmp_path, caplog):
    on_the_points = spectrum(tmp_path / "a.jdx", 5)
    shifted = spectrum(tmp_path / "b.jdx", 5, shift=0.3)
    expected = saved.predict(on_the_points)["mean"].item()
    with caplog.at_level(logging.INFO, "funcreg"):
        assert saved.predict(shifted)["mean"].item() == pytest.approx(expected, abs=0.003)
    assert "up to 0.3 cm-1 beside" in caplog.text
    np.testing.assert_allclose(saved.predict([on_the_points, shifted])["mean"], expected, atol=0.003)


def test_spectra_are_called_what_they_are(saved):
    assert saved.predictors.fields[0].value_label in ("absorbance", "second derivative of absorbance per (cm-1)²")


def test_steps_on_wavenumbers_speak_of_spectra(study):
    paths, _ = study
    assert quick_mean(paths, derivative=2).trajectories.channel_labels == ["second derivative of x (absorbance·cm²)"]
    with pytest.raises(funcreg.InputError, match="savgol"):
        quick_mean(paths, lowpass=2)
