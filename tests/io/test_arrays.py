"""Curves that are passed as arrays."""

import numpy as np
import pandas as pd
import pytest

from funcreg import Curves, InputError
from funcreg.curves.trajectories import as_recorded
from tests.helpers import read_with

TRIALS = np.random.default_rng(0).normal(size=(4, 12, 3))


def test_curves_carry_units():
    curves = Curves(TRIALS, channels=list("abc"), units=["mm", "N", ""], axis_name="time", axis_unit="ms")
    recorded = as_recorded(read_with(curves))
    assert (recorded.axis_label, recorded.channel_labels) == ("time (ms)", ["a (mm)", "b (N)", "c"])
    with pytest.raises(InputError, match="`units` needs one unit or as many"):
        read_with(Curves(TRIALS, units=["mm"]))


def test_channels_may_be_named_by_an_array():
    assert list(read_with(Curves(TRIALS, channels=np.array(["a", "b", "c"]))).series) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("curves", "message"),
    [
        (Curves(TRIALS, channels=list("aabc")), "as many distinct names"),
        (Curves(TRIALS[:0]), "no curve"),
        (Curves(TRIALS[:, :0]), "no curve"),
    ],
)
def test_faulty_arrays_get_a_message(curves, message):
    with pytest.raises(InputError, match=message):
        read_with(curves)


def test_pandas_rows_in_another_order_are_not_paired_by_position():
    values = pd.DataFrame(np.arange(20.0).reshape(4, 5))
    y = pd.Series([3, 1, 2, 0])
    with pytest.raises(InputError, match="different orders"):
        read_with(Curves(values, covariates={"y": y.sort_values()}))
    assert read_with(Curves(values, covariates={"y": y.set_axis(list("abcd"))})).covariates["y"].tolist() == list(y)
