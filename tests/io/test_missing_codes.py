"""A code that --missing names is a gap, however it is spelt or stored."""

import numpy as np
import pandas as pd
import pytest

from funcreg import Curves, InputError
from tests.helpers import read_with


def gaps(dataset):
    return np.argwhere(np.isnan(dataset.series["x"].values)).tolist()


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("0,1,2,3\n1.5,0.0,2,3\n2,n/a,0.0,4\n3,4,5,1\n", "0"),
        ("0;1;2;3\n1,5;-9,9;2;3\n2;n/a;-9,90;4\n3;4;5;1\n", "-9,9"),
        ("0;1;2;3\n1,5;-9,9;2;3\n2;n/a;-9,90;4\n3;4;5;1\n", "-9.9"),
    ],
)
def test_a_code_is_found_among_text_and_with_a_decimal_comma(tmp_path, text, code):
    (tmp_path / "in.csv").write_text(text)
    assert gaps(read_with(tmp_path / "in.csv", missing=code)) == [[0, 1], [1, 1], [1, 2]]


def test_a_padded_label_is_no_code(tmp_path):
    (tmp_path / "in.csv").write_text("id,0,1,2,3\n098,5,99,4,2\n099,6,2,5,1\n")
    dataset = read_with(tmp_path / "in.csv", missing="99")
    assert gaps(dataset) == [[0, 1]]
    assert dataset.covariates["id"].tolist() == ["098", "099"]


@pytest.mark.parametrize("container", [Curves, pd.DataFrame])
def test_a_code_is_found_in_single_precision(rng, container):
    values = rng.random((3, 4), np.float32)
    values[0, 1] = -9.9
    values[1, 1] = -9.90001
    assert gaps(read_with(container(values), missing="-9.9")) == [[0, 1]]


def test_the_code_that_a_message_names_is_found(rng):
    values = rng.random((3, 4), np.float32)
    values[0, 1] = np.finfo(np.float32).max
    with pytest.raises(InputError, match=r"missing=3\.4028235e\+38"):
        read_with(Curves(values))
    assert gaps(read_with(Curves(values), missing="3.4028235e+38")) == [[0, 1]]
