"""A table written in any layout and format reads back the same."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import funcreg
from tests.helpers import read_with

T = np.array([0, 0.5, 1, 1.5, 2.5])
VALUES = np.array([[1.5, 7.25, 3, -4, 2], [2, 8.5, 2.5, -3, 1], [0.5, 6, 3.5, -5, 2.75]])


def laid_out(layout, values, t, labels):
    wide = pd.DataFrame(values, columns=t)
    if layout == "columns":
        return pd.DataFrame({"Time": t, **dict(zip(labels, values))})
    wide.insert(0, "ID", labels)
    return wide.melt("ID", var_name="Time", value_name="x").astype({"Time": float}) if layout == "long" else wide


def assert_same(dataset, values=VALUES, t=T):
    (series,) = dataset.series.values()
    np.testing.assert_allclose(series.t, t)
    np.testing.assert_allclose(series.values, values)


@given(
    seed=st.integers(0, 1000),
    layout=st.sampled_from(["wide", "long", "columns"]),
    dialect=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", "."), (",", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Knee angle\n", "Visit 2, left leg\n\n", "# exported\n# by hand\n"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    missing=st.sampled_from(["NA", "NaN", "#N/A", "n/a"]),
    index=st.booleans(),
)
def test_text_reads_back(tmp_path_factory, seed, layout, dialect, encoding, title, ending, missing, index):
    rng = np.random.default_rng(seed)
    values, t = rng.normal(0, 50, (rng.integers(3, 9), 7)).round(2), np.arange(7) / 4
    values[1, 3] = np.nan
    labels = [f"Zoë{letter}" for letter in "abcdefgh"[: len(values)]]
    table = laid_out(layout, values, t, labels)
    text = table.to_csv(sep=dialect[0], decimal=dialect[1], na_rep=missing, index=index and dialect[0] != " ")
    path = tmp_path_factory.mktemp("text") / "in.csv"
    path.write_bytes((title + text + "\n").replace("\n", ending).encode(encoding))
    dataset = read_with(path)
    assert_same(dataset, values, t)
    assert dataset.covariates.iloc[:, 0].tolist() == labels


@pytest.mark.parametrize("layout", ["wide", "long", "columns"])
@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_workbooks_and_parquet(tmp_path, layout, ending):
    table, path = laid_out(layout, VALUES, T, list("abc")).rename(columns=str), tmp_path / f"in.{ending}"
    table.to_excel(path, index=False, startrow=2) if ending == "xlsx" else table.to_parquet(path)
    assert_same(read_with(path))


@pytest.mark.parametrize("style", ["X{}", "{} nm", "t{}", "knee_{}", "{}%", "{} (cm-1)"])
def test_header_styles(style):
    assert_same(read_with(pd.DataFrame(VALUES, columns=[style.format(t) for t in T]).iloc[:, ::-1]))


def test_arrays_with_channels_axis_and_covariates(tmp_path):
    stored = {"Y": np.stack([VALUES, 2 * VALUES], axis=2), "time": T, "age": np.array([20.0, 30, 40])}
    np.savez(tmp_path / "in.npz", **stored)
    savemat(tmp_path / "in.mat", stored)
    for name in ("in.npz", "in.mat"):
        dataset = read_with(tmp_path / name)
        np.testing.assert_allclose(dataset.series["x2"].values, 2 * VALUES)
        np.testing.assert_allclose(dataset.series["x1"].t, T)
        assert dataset.covariates["age"].tolist() == [20, 30, 40]


def test_opensim_files_are_a_curve_each_and_join_a_second_table(tmp_path):
    for name, values in zip("abc", VALUES):
        rows = "".join(f"  {t:.3f}\t  {value:.3f}\t  {-value:.3f}\n" for t, value in zip(T, values))
        head = "Coordinates\nversion=1\nnRows=5\ninDegrees=yes\n\nAngles are in degrees, and time in seconds.\n"
        (tmp_path / f"{name}.mot").write_text(f"{head}endheader\ntime\tknee\thip\n{rows}")
    index = pd.DataFrame({"File": ["c.mot", "a.mot", "b.mot"], "group": ["z", "x", "y"]})
    dataset = read_with(tmp_path / "*.mot", covariates=index)
    np.testing.assert_allclose(dataset.series["hip"].values, -VALUES)
    assert dataset.covariates["group"].tolist() == ["x", "y", "z"]
    with pytest.raises(funcreg.InputError, match="no row for File = b"):
        read_with(tmp_path / "*.mot", covariates=index.head(2))


def test_a_row_of_units_is_kept_for_labels(tmp_path):
    lines = laid_out("long", VALUES, T, list("abc")).to_csv(index=False).splitlines()
    (tmp_path / "in.csv").write_text("\n".join([lines[0], ",s,deg", *lines[1:]]))
    dataset = read_with(tmp_path / "in.csv")
    assert_same(dataset)
    assert (dataset.series["x"].axis_label, dataset.series["x"].unit) == ("Time (s)", "deg")


@pytest.mark.parametrize("style", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"])
def test_dates_become_days(style):
    days = pd.Timestamp("2024-01-10") + pd.to_timedelta(8 * T, "D")
    assert_same(read_with(pd.DataFrame(VALUES, columns=days.strftime(style))), t=8 * T)


def test_trial_numbers_that_recur_in_each_condition_are_told_apart():
    table = laid_out("long", VALUES, T, [1, 2, 3]).rename(columns={"ID": "trial"})
    dataset = read_with(pd.concat([table.assign(speed="slow"), table.assign(speed="fast", x=table["x"] + 1)]))
    assert_same(dataset, np.vstack([VALUES, VALUES + 1]))


def test_levels_that_look_missing_are_kept():
    levels = ["[masked]", "none", "007"]
    assert read_with(pd.DataFrame(VALUES, columns=T).assign(prime=levels)).covariates["prime"].tolist() == levels


@pytest.mark.parametrize(
    "text",
    [
        "Seconds,Trial1,Trial2,Trial3,Trial4\n0,5,6,4,5\n1,1,2,1,0\n2,4,5,3,4\n3,2,1,3,2\n",
        "# 0 1 2 3\n5 1 4 2\n6 2 5 1\n4 1 3 3\n5 0 4 2\n",
        "id,0,1,2,3\na,5,1,4,2\nb,6,2,5,1\nid,0,1,2,3\nc,4,1,3,3\nd,5,0,4,2\n",
        "id,0,1,2,3\na,5,1,4,2\nb,6,2,5,1\nc,4,1,3,3\nd,5,0,4,2\nMean,5,1,4,2\nStd. Dev.,1,1,1,1\n",
        "Device,XYZ\nRate,100\nid,t,x\n"
        + "".join(
            f"{i},{t},{x}\n"
            for i, row in zip(["1.1", "1.10", "2", "3"], ["5142", "6251", "4133", "5042"])
            for t, x in enumerate(row)
        ),
    ],
)
def test_files_as_people_have_them(tmp_path, text):
    (tmp_path / "in.csv").write_text(text)
    assert_same(read_with(tmp_path / "in.csv"), [[5, 1, 4, 2], [6, 2, 5, 1], [4, 1, 3, 3], [5, 0, 4, 2]], range(4))


def test_a_night_runs_through_midnight():
    night = pd.DataFrame(VALUES, columns=["23:00", "23:30", "00:00", "00:30", "01:30"])
    assert_same(read_with(night), t=23 + T)


def test_the_order_of_three_axes_is_asked_for(tmp_path):
    np.save(tmp_path / "in.npy", np.stack([VALUES.T, VALUES.T], axis=1))
    with pytest.raises(funcreg.InputError, match="--axes"):
        read_with(tmp_path / "in.npy")
    np.testing.assert_allclose(read_with(tmp_path / "in.npy", axes="time,channel,curve").series["x2"].values, VALUES)


def test_pivots_read_back():
    table = laid_out("long", VALUES, T, [1, 2, 3]).rename(columns={"ID": "subject"})
    assert_same(read_with(table.pivot_table(index="subject", columns="Time", values=["x"])))
    assert_same(read_with(table.pivot(index="Time", columns="subject", values="x")))


def test_a_lab_sheet_of_days_is_never_transposed(rng):
    values, days = rng.standard_normal((5, 6)), np.arange(1, 7)
    mice, wells = (
        pd.DataFrame({"day": days, **{f"{name}{i}": v for i, v in enumerate(values)}}) for name in ("mouse ", "W")
    )
    assert_same(read_with(mice), values, days)
    with pytest.raises(funcreg.InputError, match="--layout columns"):
        read_with(wells)


def test_numbered_covariates_are_no_curve_once_a_formula_names_one():
    dataset = read_with(pd.DataFrame(VALUES, columns=T).assign(q1=1, q2=[4, 5, 6], q3=2, q4=3))
    dataset = dataset.with_covariates_named_in("q2 + age")
    assert_same(dataset)
    assert dataset.covariates["q2"].tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("header", "t"),
    [
        ('998,999,"1,000","1,001","1,002"', range(998, 1003)),
        ("998 nm,999 nm,1.000 nm,1.001 nm,1.002 nm", range(998, 1003)),
        ('"1,100","1,102","1,104","1,106","1,108"', range(1100, 1110, 2)),
        ("1.100,1.102,1.104,1.106,1.108", [1.1, 1.102, 1.104, 1.106, 1.108]),
        ("1.125,2.250,10,100,200", [1.125, 2.25, 10, 100, 200]),
    ],
)
def test_an_axis_may_mark_its_thousands(tmp_path, header, t):
    (tmp_path / "in.csv").write_text(f"{header}\n" + pd.DataFrame(VALUES).to_csv(index=False, header=False))
    assert_same(read_with(tmp_path / "in.csv"), t=t)


@pytest.mark.filterwarnings("error")
def test_a_late_word_in_a_long_file_brings_no_warning_from_pandas(tmp_path):
    n_rows = 10_000  # pandas takes a table of 128 columns in pieces of 4,096 rows
    row = "5,1," * 63 + "4,{}\n"
    header = ",".join(map(str, range(128))) + "\n"
    (tmp_path / "in.csv").write_text(header + row.format(2) * (n_rows - 1) + row.format("n/a"))
    np.testing.assert_array_equal(read_with(tmp_path / "in.csv").series["x"].values[-2:, -1], [2, np.nan])
