"""Units are never mixed, and each column is read as what it is."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from tests.helpers import T, long_table, noise, quick_comparison, read_with

LONG = "0,1\n1,3\n2,2\n3,5\n"
WIDE = "1,3,2,5\n2,7,1,4\n"


@pytest.mark.parametrize(
    "texts",
    [
        ["time,height\ns,mm\n" + LONG, "time,height\ns,m\n" + LONG],
        ["time,height\nms,m\n" + LONG, "time,height\ns,m\n" + LONG],
        ["time,height (mm)\n" + LONG, "time,height (m)\n" + LONG],
        ["time_ms,height\n" + LONG, "time_s,height\n" + LONG],
        ["0 ms,1 ms,2 ms,3 ms\n" + WIDE, "0 s,1 s,2 s,3 s\n" + WIDE],
        ["time,trial 1,trial 2\ns,mm,m\n0,1,2\n1,2,3\n2,4,1\n3,1,1\n"],
        ["time,Ana (mm),Bo (m)\n0,1,2\n1,2,3\n2,4,1\n3,1,1\n"],
        ["unit,0,1,2,3\nmm,1,3,2,5\nm,2,7,1,4\n"],
    ],
)
def test_mixed_units_are_refused(tmp_path, texts):
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.csv").write_text(text)
    with pytest.raises(funcreg.InputError, match="is m[ms] in .* but [ms] in"):
        read_with(sorted(tmp_path.iterdir()))


def test_one_unit_may_be_spelt_in_two_ways(tmp_path):
    (tmp_path / "a.csv").write_text("time,knee\ns,deg\n" + LONG)
    (tmp_path / "b.csv").write_text("time,knee\nsec,degrees\n" + LONG)
    assert len(read_with(sorted(tmp_path.iterdir()))) == 2


def test_one_margin_serves_one_unit(rng):
    table = long_table([(T, noise(rng, 2).T) for _ in range(10)], ["knee (deg)", "moment (Nm)"], g="ab" * 5)
    with pytest.raises(funcreg.InputError, match="cannot serve both .* --value"):
        quick_comparison(table, "g", equivalent_within=9)
    assert "equivalent" in set(quick_comparison(table, "g", equivalent_within=9, value="knee").regions()["kind"])


def test_spread_channels_keep_their_unit(rng):
    table = long_table([(T, noise(rng, 2).T) for _ in range(3)], ["x", "y"]).melt(["curve", "t"], var_name="channel")
    in_header = read_with(table.rename(columns={"value": "position (mm)"}))
    in_rows = read_with(table.assign(unit=table["channel"].map({"x": "mm", "y": "deg"})))
    assert [series.unit for series in in_header.series.values()] == ["mm", "mm"]
    assert [series.unit for series in in_rows.series.values()] == ["mm", "deg"]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (["id", "time", "y"], {"curve": "time"}, "'time' is the axis"),
        (["id", "time", "y"], {"value": "id"}, "'id' tells the curves apart"),
        (["index"], {}, "only a column of row numbers"),
        (["y"], {"layout": "columns", "time": "y"}, "there is no curve"),
    ],
)
def test_columns_in_the_wrong_role(rng, columns, options, message):
    table = pd.DataFrame({"id": np.repeat([1, 2], 5), "time": [*range(5)] * 2, "y": rng.random(10)}).reset_index()
    with pytest.raises(funcreg.InputError, match=message):
        read_with(table[columns], **options)


def test_a_baseline_is_the_first_point_until_a_formula_names_it(rng):
    names = ["Baseline", *(f"Week {week}" for week in (1, 2, 4, 8))]
    table = pd.DataFrame(rng.standard_normal((12, 5)), columns=names).assign(g=["a", "b"] * 6)
    assert quick_comparison(table, "g").trajectories.t.tolist() == [0, 1, 2, 4, 8]
    assert quick_comparison(table, "g + baseline").trajectories.t.tolist() == [1, 2, 4, 8]


def test_an_error_cell_is_refused_unless_it_is_called_missing(rng, tmp_path):
    table = pd.DataFrame(rng.standard_normal((5, 4))).astype(object)
    table.iloc[2, 1] = "#DIV/0!"
    table.to_excel(tmp_path / "in.xlsx", index=False, startrow=1, startcol=1, engine="openpyxl")
    with pytest.raises(funcreg.InputError, match="row 5, column '1': '#DIV/0!' is not a number"):
        read_with(tmp_path / "in.xlsx")
    assert np.isnan(read_with(tmp_path / "in.xlsx", missing="#DIV/0!").series["x"].values).sum() == 1


def test_a_row_without_its_channel_is_refused(rng):
    table = long_table([(T, noise(rng, 2).T) for _ in range(3)], ["x", "y"]).melt(["curve", "t"], var_name="channel")
    table.loc[4, "channel"] = None
    with pytest.raises(funcreg.InputError, match="row 5, column 'channel': the cell is empty"):
        read_with(table)
