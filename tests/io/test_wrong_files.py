"""A wrong or ambiguous file gets a message that names the place, and the option that settles it."""

import numpy as np
import pytest

import funcreg
from funcreg.limits import LIMITS
from tests.helpers import ROOT, quick_mean, read_with

ROWS = "5,1,4,2\n6,2,5,1\n4,1,3,3\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "is empty"),
        ("0,1,2,3\n", "empty below its header"),
        ("0,1,2,3\n" + ROWS + "5,1O.5,4,2\n", r"row 5, column '1': '1O.5' is not a number"),
        ("0,1,2,3\n" + ROWS + "5,1,inf,2\n", r"row 5, column '2'.* is infinite"),
        ("10,20,20,30\n" + ROWS, "header '20' is repeated"),
        ("0,1,2S,3,4\n5,1,4,2,1\n6,2,5,1,1\n", "column '2S'.* unlike the others"),
        ("0,1,2,3\n5,1,4,2\n", "one curve"),
        ("0,1,2,3\n" + "5,1,4,2\n" * 4, "identical"),
        ("0,1,2,3\n" + ROWS + "5,-999,4,2\n", "--missing=-999"),
        ("curve,t,y\na,0,1\na,0,2\na,1,3\n", "row 3: curve a has two values at t = 0"),
        ("t,x,y\n0,1,2\n1,2,3\n2,3,1\n3,1,1\n", "look like one curve"),
        ("50,75,87,96\n51,77,88,99\n49,73,85,95\n52,76,89,97\n", "--header"),
        ("t,1,2,3,4\n0,5,1,4,2\n1,6,2,5,1\n2,4,1,3,3\n3,5,2,4,2\n", "--layout"),
        ("p,01/02/2024,01/03/2024,01/04/2024,01/05/2024\na,5,1,4,2\n", "--dates"),
        ('0,1,2,3\n"1,234",987,900,"1,100"\n' + ROWS, "--decimal"),
        ("name,colour\na,red\nb,blue\n", "no axis was found"),
    ],
)
def test_message(tmp_path, text, message):
    (tmp_path / "in.csv").write_text(text)
    with pytest.raises(funcreg.InputError, match=message):
        quick_mean(tmp_path / "in.csv", out=tmp_path / "fit")
    assert [file.name for file in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "npy", "npz", "mat"])
def test_damaged_binary_file(tmp_path, ending):
    (tmp_path / f"in.{ending}").write_bytes(b"not what the name says" * 20)
    with pytest.raises(funcreg.InputError, match="cannot be read"):
        read_with(tmp_path / f"in.{ending}")


def test_pickled_arrays_are_not_loaded(tmp_path):
    np.save(tmp_path / "in.npy", np.array([{}, []], object))
    with pytest.raises(funcreg.InputError, match="cannot be read"):
        read_with(tmp_path / "in.npy")


def test_too_much_is_refused_before_any_copy():
    with pytest.raises(funcreg.InputError, match="Too many values"):
        quick_mean(funcreg.Curves(np.broadcast_to(1.0, (900_000, 90_000))))


def test_the_manual_states_the_limits():
    page = (ROOT / "docs" / "limits.md").read_text()
    assert all(f"| {what} | {most:,} |" in page for what, most in LIMITS.items())
