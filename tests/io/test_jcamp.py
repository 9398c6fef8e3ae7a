"""JCAMP-DX spectra, in each way of writing their numbers."""

from itertools import groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose

from funcreg import InputError
from funcreg.curves.trajectories import as_recorded
from funcreg.io.formats.jcamp_numbers import ordinates
from tests.helpers import read_with

Y = [0, 0, 0, 0, 2, 4, 4, 4, 7, 5, -40, -38, -36, 512]
FORMS = {
    "plain": ["100 0 0 0 0 2 4 4", "86 4, 7, 5, -40, -3.8E+01, -36, 5.12e2"],
    "packed": ["100+0+0+0+0+2+4+4", "86+4+7+5-40-38-36+512"],
    "squeezed": ["100@@@@BDD", "86DGEd0c8c6E12"],
    "squeezed with repeats": ["100@VBDU", "84GEd0c8c6E12"],
    "differences": ["100@%%%KK%", "88D%Lkm5KKN48", "74E12"],
    "differences with repeats": ["100@%UKT%T $$ a remark", "86DLkm5KTN48", "74E12"],
}


def block(lines, form="(X++(Y..Y))", title="oil", unit="ABSORBANCE"):
    head = f"##TITLE= {title}\n##JCAMP-DX= 4.24\n##X UNITS= 1/CM\n##YUNITS= {unit}\n##YFACTOR= 0.5\n"
    return head + f"##FIRSTX= 100\n##LASTX= 74\n##NPOINTS= 14\n##XYDATA= {form}\n" + "\n".join(lines) + "\n##END=\n"


def saved(tmp_path, text, name="a.jdx", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def assert_is_the_spectrum(series):
    assert_allclose(series.t, np.arange(74, 101, 2))
    assert_allclose(series.values[0], np.array(Y[::-1]) / 2)


@pytest.mark.parametrize("form", FORMS)
def test_each_form(tmp_path, form):
    dataset = read_with(saved(tmp_path, block(FORMS[form]).replace("\n", "\r\n"), "a.txt", "utf-16"))
    assert_is_the_spectrum(dataset.series["x"])
    curves = as_recorded(dataset)
    assert (curves.axis_label, curves.channel_labels) == ("wavenumber (cm-1)", ["x (absorbance)"])


@pytest.mark.parametrize(
    ("form", "line"), [("(XY..XY)", "{}.0, {}.0;"), ("(XY..XY)", "{},0 {},0"), ("(X++(Y..Y))", "{},0 {},0")]
)
def test_pairs_and_decimal_commas(tmp_path, form, line):
    text = block([line.format(100 - 2 * at, y) for at, y in enumerate(Y)], form).replace("0.5", "0,5")
    assert_is_the_spectrum(read_with(saved(tmp_path, text)).series["x"])


def letters(number, positive, negative=""):
    first, *rest = str(abs(number))
    return (negative if number < 0 else positive)[int(first)] + "".join(rest)


def test_random_walks_with_long_runs_come_back(rng):
    for _ in range(30):
        steps = np.repeat(rng.integers(-300, 300, 12) * rng.integers(0, 2, 12), rng.integers(1, 30, 12))
        y = np.cumsum([rng.integers(-999, 999), *steps])
        lines = []
        for start in range(0, len(y), 40):
            own = y[start : start + 41]
            text = f"{start}" + letters(own[0], "@ABCDEFGHI", " abcdefghi")
            for step, run in groupby(np.diff(own)):
                count = len(list(run))
                text += letters(step, "%JKLMNOPQR", " jklmnopqr") + (letters(count, " STUVWXYZs") if count > 1 else "")
            lines.append((start, text))
        assert ordinates(lines, len(y)).tolist() == y.tolist()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["100@%%%KK%", "88E%Lkm5KKN48"], "row 11: its check value 5 is not the 4"),
        (["100@@@@BDD"], "fewer than its 14 points"),
        (["100@S99999999999"], "more than its 14 points"),
        (["100 0 0 # 0"], "row 10: '#'"),
    ],
)
def test_a_damaged_table_is_refused(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        read_with(saved(tmp_path, block(lines)))


def test_each_block_is_a_curve(tmp_path):
    text = (
        "##TITLE= all\n##DATA TYPE= LINK\n" + block(FORMS["plain"]) + block(FORMS["packed"], title="wax") + "##END=\n"
    )
    assert read_with(saved(tmp_path, text)).covariates["title"].tolist() == ["oil", "wax"]


def test_real_and_imaginary_pages_are_channels(tmp_path):
    text = "##TITLE= fid\n##NTUPLES= NMR\n##SYMBOL= X, R, I\n##VAR_DIM= 14, 14, 14\n##FIRST= 100, 0, 0\n"
    text += "##LAST= 74, 0, 0\n##FACTOR= 1, 0.5, 2\n##UNITS= HZ, ,\n"
    for part in "RI":
        text += f"##PAGE= N=1\n##DATA TABLE= (X++({part}..{part})), XYDATA\n" + "\n".join(FORMS["squeezed"]) + "\n"
    series = read_with(saved(tmp_path, text)).series
    assert_is_the_spectrum(series["real"])
    assert_allclose(series["imaginary"].values, 4 * series["real"].values)


def test_absorbance_is_not_mixed_with_transmittance(tmp_path):
    saved(tmp_path, block(FORMS["plain"]))
    saved(tmp_path, block(FORMS["plain"], unit="TRANSMITTANCE"), "b.jdx")
    with pytest.raises(InputError, match="absorbance in .* but transmittance"):
        read_with(tmp_path)
