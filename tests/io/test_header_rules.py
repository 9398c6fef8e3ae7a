"""Each rule about titles and headers has an example, which it alone decides."""

import pytest

from funcreg import InputError
from funcreg.io.header.finding import find_header
from funcreg.io.header.first_row import FIRST_ROW_RULES, FirstRow, is_header
from funcreg.io.header.titles import TITLE_RULES, Candidate, table_width
from funcreg.options.reading import ReadOptions

CURVES = "5,1,4,2\n6,2,5,1\n4,1,3,3"
LONG = "a,0,5\na,1,1\nb,0,6\nb,1,2"

TITLES = {
    "is_comment": f"# knee,left,second visit\n0,1,2,3\n{CURVES}",
    "is_narrow": f"Knee angle\n0,1,2,3\n{CURVES}",
    "stands_above_names": f"Knee,left,second visit\nid,t,x\n{LONG}",
}
FIRST_ROWS = {
    "has_few_numbers": (f"id,t,x\n{LONG}", "header"),
    "has_stamps": (f"1,2,3,4,12:00\n{CURVES}", "header"),
    "is_evenly_spaced": (f"0,1,2,3\n{CURVES}", "header"),
    "rises_or_falls": (f"10,20,50,100\n{CURVES}", "header"),
    "resembles_the_rest": (f"5,2,4,1\n{CURVES}", "curve"),
    "wanders": (f"50,20,40,10,70\n{CURVES}", "curve"),
    "repeats_a_time": (f"10,20,20,30\n{CURVES}", "header"),
    "names_a_column": (f"age,20,50,30,90\n{CURVES}", "header"),
}


def rows_of(text):
    return [line.split(",") for line in text.split("\n")]


def header_of(text):
    return find_header(rows_of(text), "The table", ReadOptions())


@pytest.mark.parametrize("rule", TITLE_RULES)
def test_title_rule(rule):
    text = TITLES[rule.__name__]
    rows = rows_of(text)
    candidate = Candidate(row=rows[0], below=rows[1:], table_width=table_width(rows))
    assert [other for other in TITLE_RULES if other(candidate)] == [rule]
    assert header_of(text).names == rows[1]


@pytest.mark.parametrize("rule", FIRST_ROW_RULES)
def test_first_row_rule(rule):
    text, verdict = FIRST_ROWS[rule.__name__]
    first, *below = rows_of(text)
    row = FirstRow(cells=first, below=below, source="The table")
    assert next(other for other in FIRST_ROW_RULES if other(row)) is rule
    assert rule(row) == verdict
    assert header_of(text).names == (first if verdict == "header" else None)


def test_a_row_that_no_rule_decides_is_a_curve():
    assert header_of(f"20,50,30,90\n{CURVES}").names is None


def test_a_row_that_grows_like_the_others_is_asked_about():
    with pytest.raises(InputError, match="--header"):
        header_of("50,75,87,96\n51,77,88,99\n49,73,85,95")


@pytest.mark.parametrize("settings", ["Device,XYZ\nRate,100", "Device,XYZ,v2\nRate,100,Hz\n"])
def test_settings_are_narrower_or_set_apart(settings):
    header = header_of(f"{settings}\nid,t,x\n{LONG}")
    assert header.names == ["id", "t", "x"]
    assert header.n_title_rows == 2


@pytest.mark.parametrize("units", ["s,deg,m/s,(mm)", "counts,counts,counts,counts", "-,-,-,-"])
def test_units_are_known_or_alike(units):
    header = header_of(f"a,b,c,d\n{units}\n{CURVES}")
    assert header.units == units.split(",")
    assert header.first_data_row == 2


def test_an_axis_with_full_width_digits_is_still_the_header():
    below = [line.split(",") for line in CURVES.splitlines()]
    assert is_header(FirstRow(cells=["０．０", "1", "2", "3"], below=below, source="a.csv"))
