"""A table that is far wider than long is read by rows, and must come out as pandas reads it by columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import funcreg
from funcreg.io.dialect import Dialect, first_lines
from funcreg.io.formats import text, text_body
from funcreg.limits import LIMITS
from tests.helpers import read_with

CELLS = ["1", "-2.5", "+.5", "5.", "1e-3", "", "NA", "nan", "n/a", "abc", "007", " 3", "4 ", "inf", "1e300", "True"]
CELLS += ['"a;b"', '"1.5"', '"two\nlines"', "12345678901234567", "1_0", "0x1A"]


@given(
    rows=st.lists(st.lists(st.sampled_from(CELLS), max_size=4), min_size=1, max_size=3),
    decimal=st.sampled_from(".,"),
    labels=st.sets(st.integers(0, 3), max_size=1),
)
def test_by_rows_is_as_by_columns(tmp_path_factory, rows, decimal, labels):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    lines = ["a;b;c;d", "1;2;3;4", *(";".join(row).replace(".", decimal) for row in rows)]
    path.write_text("\n".join(lines) + "\n")
    dialect = Dialect(encoding="utf_8", separator=";")
    body = text_body.Body(path=path, dialect=dialect, decimal=decimal, first_row=1, width=4, labels=labels)
    by_columns = body.read(np.full(len(rows) + 1, 4))
    pd.testing.assert_frame_equal(body._by_rows(n_lines=20), by_columns, check_dtype=False, rtol=1e-14, atol=0)


@pytest.fixture(scope="module")
def wide():
    values = np.random.default_rng(1).standard_normal((4, 2500)).round(4)
    values[1, 7] = np.nan
    table = pd.DataFrame(values, columns=np.arange(2500) / 4)
    table.insert(0, "subject", ["007", "008", "009", "010"])
    return table.assign(age=[30, 41, 52, 63], note=["a, b", "c; d", "e", "f"]), values


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"sep": ";", "decimal": ",", "lineterminator": "\r\n"},
        {"sep": "\t", "decimal": ",", "encoding": "utf-16"},
        {"sep": " ", "na_rep": "NA"},
        {"sep": "|", "na_rep": "-"},
        {"decimal": ",", "quoting": 1},
    ],
)
def test_a_very_wide_table_as_people_save_it(wide, tmp_path, saved):
    table, values = wide
    if "decimal" in saved:
        table = table.rename(columns=lambda name: str(name).replace(".", ","))
    table.to_csv(tmp_path / "wide.csv", index=False, **saved)
    dataset = read_with(tmp_path / "wide.csv")
    np.testing.assert_array_equal(dataset.series["x"].values, values)
    np.testing.assert_array_equal(dataset.series["x"].t, np.arange(2500) / 4)
    assert dataset.covariates.to_dict("list") == table[["subject", "age", "note"]].to_dict("list")


def test_a_wrong_cell_in_a_very_wide_table_is_placed(wide, tmp_path):
    table = wide[0].astype({500.0: object})
    table.loc[2, 500.0] = "1.2.3"
    table.to_csv(tmp_path / "wide.csv", index=False)
    with pytest.raises(funcreg.InputError, match="row 4, column '500.0': '1.2.3' is not a number"):
        read_with(tmp_path / "wide.csv")


@pytest.mark.parametrize("header", ["{}", "t{}", "{}.5 nm"])
def test_one_point_too_many_is_refused_before_any_parsing(tmp_path, monkeypatch, header):
    def write(n_points):
        lines = [["id", *map(header.format, range(n_points))], *([name, *"13" * 10][: n_points + 1] for name in "abc")]
        (tmp_path / "wide.csv").write_text("\n".join(map(",".join, lines)))
        return tmp_path / "wide.csv"

    monkeypatch.setitem(LIMITS, "points a curve", 10)
    assert read_with(write(10)).covariates["id"].tolist() == ["a", "b", "c"]
    monkeypatch.delattr(text, "find_header")
    with pytest.raises(funcreg.InputError, match="Too many points a curve: 11,"):
        read_with(write(11))


def test_few_long_lines_are_searched_for_the_header_but_more_than_the_titles(tmp_path):
    (tmp_path / "wide.csv").write_text("title\n" * 12 + ("1," * 200_000 + "\n") * 40)
    assert len(first_lines(tmp_path / "wide.csv", "utf_8")) == 30


def test_a_code_for_missing_values_in_a_very_wide_table(wide, tmp_path):
    table, values = wide
    table.assign(age=[30, -999, 52, 63]).to_csv(tmp_path / "wide.csv", index=False, na_rep="-999")
    dataset = read_with(tmp_path / "wide.csv", missing="-999")
    np.testing.assert_array_equal(dataset.series["x"].values, values)
    np.testing.assert_array_equal(dataset.covariates["age"], [30, np.nan, 52, 63])
