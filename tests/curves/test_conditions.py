"""--where, against pandas."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.curves.conditions import Condition
from funcreg.curves.dataset import column_values
from tests.helpers import T, curves, long_table, noise, quick_comparison, quick_mean, quick_regression, warned

SPEED = np.tile(["slow", "normal", "fast"], 8)


def truth(text, table):
    condition = Condition("--where", text)
    return condition.truth({name: column_values(table[name]) for name in condition.names})


@pytest.mark.parametrize(
    "text",
    [
        "speed != 'normal'",
        "speed in ['slow', 'fast'] and not age > 40",
        "speed not in ('slow',) or 30 <= age < 50",
        "age in [20, 21, 22] or abs(age - 50) / 2 < `body mass` - 70",
    ],
)
def test_conditions_hold_where_pandas_says(rng, text):
    table = pd.DataFrame({"speed": SPEED, "age": rng.integers(20, 60, 24), "body mass": rng.normal(72, 5, 24)})
    np.testing.assert_array_equal(truth(text, table), table.eval(text))


def test_a_missing_value_leaves_open_only_what_depends_on_it():
    table = pd.DataFrame({"a": [1, 0, np.nan, np.nan], "b": [None, None, "u", "v"]})
    np.testing.assert_array_equal(truth("a > 0 or b == 'u'", table), [1, np.nan, 1, np.nan])
    np.testing.assert_array_equal(truth("a > 0 and b != 'u'", table), [np.nan, 0, 0, np.nan])


def test_text_that_spells_numbers_meets_numbers():
    table = pd.DataFrame({"id": ["007", "012"], "valid": ["TRUE", "FALSE"], "Force.Fz1": [3.0, 4.0]})
    for text in ["id == 7", "id == '007'", "valid", "valid == True", "Force.Fz1 == '3'"]:
        np.testing.assert_array_equal(truth(text, table), [1, 0])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("pace == 'slow'", "no column 'pace'"),
        ("speed != 'Normal'", "Did you mean 'normal'"),
        ("speed = 'slow'", "Write =="),
        ("age > 100", "none of the 24 rows"),
        ("age", "neither true nor false"),
        ("speed > 2", "'speed' holds text"),
        ("x > 0", "changes within a curve"),
        ("open('file')", "cannot use"),
        ("speed.upper() == 'SLOW'", "cannot use"),
    ],
)
def test_a_wrong_condition_is_named(rng, text, words):
    with pytest.raises(funcreg.InputError, match=words):
        quick_mean(curves(noise(rng, 24), speed=SPEED, age=np.arange(24)), where=text)


def test_a_fit_of_chosen_rows_is_that_of_those_rows_alone(rng, tmp_path):
    values = noise(rng, 24)
    chosen = quick_comparison(curves(values, speed=SPEED), "speed", where="speed != 'normal'")
    by_hand = quick_comparison(curves(values[SPEED != "normal"], speed=SPEED[SPEED != "normal"]), "speed")
    pd.testing.assert_frame_equal(chosen.curves(), by_hand.curves())
    chosen.save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "has left out 8" in page
    assert "No row was left out" not in page
    assert set(funcreg.predict(tmp_path, {"speed": ["slow", "normal"]})["speed"]) == {"slow"}


def test_the_times_of_rows_that_are_gone_go_too(rng):
    pairs = [(T[: 20 if row % 2 else 30], noise(rng, 1).T[: 20 if row % 2 else 30]) for row in range(12)]
    fit = quick_mean(long_table(pairs, ["x"], task=["long", "short"] * 6), where="task == 'short'")
    assert (fit.summary["n_points"], fit.summary["warnings"]) == (20, [])


def test_patients_are_compared_with_a_norm_that_left_them_out(rng):
    group = np.repeat(["control", "patient"], [20, 3])
    values = noise(rng, 23)
    norm = quick_mean(curves(values, group=group), where="group == 'control'")
    patients = funcreg.compare(norm, curves(values[20:], group=group[20:]))
    assert len(patients.table) == 3
    assert warned(patients, "No new row meets")
    everyone = funcreg.compare(norm, curves(values, group=group))
    assert len(everyone.table) == 20
    assert warned(everyone, "Left out 3 new rows")
    assert len(funcreg.compare(norm, curves(values[20:])).table) == 3


def test_a_regression_chooses_among_new_rows_too(rng):
    values = noise(rng, 24)
    data = curves(values, speed=SPEED, y=values.mean(1) + rng.normal(0, 0.1, 24))
    fit = quick_regression(data, "y ~ A(x) + speed", where="speed != 'normal'")
    np.testing.assert_allclose(fit.predict(data)["mean"], fit.fitted()["fitted"])
