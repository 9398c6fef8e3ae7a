"""Tables that R, pandas, a spreadsheet or a logger changed on the way."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from openpyxl import Workbook

from funcreg import InputError
from funcreg.io.reading import read
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions
from tests.helpers import read_with

VALUES = np.random.default_rng(0).normal(size=(6, 4)).round(3)


@pytest.mark.parametrize(
    ("headers", "t"),
    [
        ("X2020.01.30 X2020.01.31 X2020.02.01 X2020.02.03", [0, 1, 2, 4]),
        ("X1.30.20 X1.31.20 X2.1.20 X2.3.20", [0, 1, 2, 4]),
        ("X2020.01.20.22.00.00 X2020.01.20.23.00.00 X2020.01.21.00.00.00 X2020.01.21.01.30.00", [0, 1, 2, 3.5]),
        ("X2020.11 X2020.12 X2021.01 X2021.02", [0, 30, 61, 92]),
        ("X09.00 X09.30 X10.00 X10.30", [9, 9.5, 10, 10.5]),
        ("X9.25 X9.5 X10.25 X10.5", [9.25, 9.5, 10.25, 10.5]),
        ("X.1e.04 X0 X1e.04 X0.0011", [-1e-4, 0, 1e-4, 0.0011]),
        ("X0 X50000 X1e.05 X150000", [0, 5e4, 1e5, 1.5e5]),
        ("X1e.06 X1e.04 X1 X1e.05", [1e-6, 1e-4, 1, 1e5]),
    ],
)
def test_headers_from_r(headers, t):
    frame = pd.DataFrame(VALUES, columns=headers.split())
    series = read_with(frame).series["x"]
    assert_allclose(series.t, t)
    assert_allclose(series.values, VALUES)


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (range(900, 906), "trial {}"),
        (range(6), "trial {}"),
        (range(912, 900, -2), "oil {} fresh"),
        ([3, 5, 9, 20, 21, 30], "sample{}"),
    ],
)
def test_a_parquet_index_is_the_axis(tmp_path, index, names):
    columns = [names.format(label) for label in ("abcd" if "oil" in names else "1234")]
    pd.DataFrame(VALUES, index, columns).to_parquet(tmp_path / "a.parquet")
    series = read_with(tmp_path / "a.parquet").series["x"]
    assert_allclose(series.t, sorted(index))
    assert_allclose(series.values, VALUES[np.argsort(index)].T)


def test_the_index_of_some_rows_is_no_axis(tmp_path):
    pd.DataFrame(VALUES, range(10, 16), ["t0", "t1", "t2", "t3"]).to_parquet(tmp_path / "a.parquet")
    assert_allclose(read_with(tmp_path / "a.parquet").series["t"].values, VALUES)


def workbook(path, rows, merged):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_merged_cells_name_functions_and_label_rows(tmp_path):
    upper = ["subject", *(cell for joint in ("hip", "knee", "ankle") for cell in (joint, None, None, None))]
    body = [[name, *row, *(2 * row), *(3 * row)] for name, row in zip(["a", None, None, "b", None, None], VALUES)]
    rows = [["Gait, second visit"], upper, [None, *[0, 10, 20, 30] * 3], *body]
    path = workbook(tmp_path / "a.xlsx", rows, ["A1:M1", "A2:A3", "B2:E2", "F2:I2", "J2:M2", "A4:A6", "A7:A9"])
    pd.read_excel(path, header=None, dtype=object, engine="openpyxl").to_csv(
        tmp_path / "a.csv", header=False, index=False
    )
    for dataset in (read_with(tmp_path / "a.csv"), read_with(path)):
        assert list(dataset.series) == ["hip", "knee", "ankle"]
        assert_allclose(dataset.series["knee"].values, 2 * VALUES)
        assert_allclose(dataset.series["knee"].t, [0, 10, 20, 30])
    assert dataset.covariates["subject"].tolist() == list("aaabbb")


def test_one_merged_cell_over_the_axis(tmp_path):
    rows = [["subject", "speed", "knee angle"], [None, None, 0, 10, 20, 30]]
    rows += [[f"s{at}", "fast", *row] for at, row in enumerate(VALUES)]
    dataset = read_with(workbook(tmp_path / "a.xlsx", rows, ["A1:A2", "B1:B2", "C1:F1"]))
    assert list(dataset.covariates) == ["subject", "speed"]
    assert_allclose(dataset.series["x"].values, VALUES)


@pytest.mark.parametrize("names", ["s1 s2 s1 s2", "s1 s2 s3 s4"])
def test_merged_cells_group_columns_of_curves(tmp_path, names):
    rows = [["time", "control", None, "patient"], [None, *names.split()], *([t, *row] for t, row in enumerate(VALUES))]
    dataset = read_with(workbook(tmp_path / "a.xlsx", rows, ["A1:A2", "B1:C1", "D1:E1"]))
    assert dataset.covariates["group"].tolist() == ["control", "control", "patient", "patient"]
    assert_allclose(dataset.series["x"].values, VALUES.T)


def test_an_error_cell_of_an_ods_file_is_refused(tmp_path):
    def row(cells):
        return "<table:table-row>" + "".join(cells) + "</table:table-row>"

    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    error = (
        '<table:table-cell table:formula="of:=1/0" office:value-type="string" office:string-value="" '
        'calcext:value-type="error"><text:p>#DIV/0!</text:p></table:table-cell>'
    )
    cells = [[number.format(value) for value in values] for values in [range(4), *VALUES]]
    cells[2][1] = error
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    spaces += ' xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="a">'
            f"{''.join(map(row, cells))}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    with pytest.raises(InputError, match="row 3, column '1': '#DIV/0!' is not a number"):
        read_with(tmp_path / "a.ods")


@pytest.mark.parametrize("layout", ["long", "columns"])
def test_a_few_repeated_times_are_merged_and_many_refused(layout):
    def table(t):
        values = np.arange(2.0 * len(t)).reshape(2, -1) ** 2
        frame = pd.DataFrame({"time": t, "trial 1": values[0], "trial 2": values[1]})
        return frame if layout == "columns" else frame.melt("time", var_name="trial")

    journal = Journal(quiet=True)
    (series,) = read(table([0, 1, *range(1, 12)]), ReadOptions.of({}), journal).series.values()
    assert series.values[0, :3].tolist() == [0, (1 + 4) / 2, 9]
    assert f"Merged {1 if layout == 'columns' else 2} repeated time stamp" in journal.warnings[0]
    for t in (np.arange(24) // 2, [*range(20), 3]):
        with pytest.raises(InputError, match="repeated"):
            read_with(table(t))
