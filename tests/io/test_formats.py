"""A new format needs a Reader and its line in the list, and nothing else."""

import numpy as np
import pandas as pd
import pytest

from funcreg import Curves, InputError
from funcreg.io import formats
from funcreg.io.formats.reader import Reader
from funcreg.io.tables.frames import table_from_frame
from tests.helpers import read_with

KNEE = np.array([[5, 1, 4, 2], [6, 2, 5, 1], [4, 1, 3, 3]])


class ToyReader(Reader):
    """A line `TOY` and its unit, and then a line for each channel. It shares its ending with text."""

    holds_one_curve = True

    def claims(self, file):
        return file.ending == ".csv" and file.first_bytes.startswith(b"TOY")

    def read(self, file, options, journal):
        lines = [line.split() for line in file.path.read_text().splitlines()[1:]]
        frame = pd.DataFrame({name: np.array(cells, float) for name, *cells in lines})
        return table_from_frame(file.source, frame, options, journal)

    def conventions(self, file):
        return {"in millimetres": file.first_bytes.startswith(b"TOY mm")}


class BytesReader(Reader):
    """A byte for each value, and four values to a curve."""

    endings = (".bytes",)

    def read(self, file, options, journal):
        return Curves(np.fromfile(file.path, np.uint8).reshape(-1, 4))


@pytest.fixture(autouse=True)
def toy_formats(monkeypatch):
    monkeypatch.setattr(formats, "READERS", [ToyReader(), BytesReader(), *formats.READERS])


def toy_file(path, knee, unit="mm"):
    path.write_text(f"TOY {unit}\ntime 0 1 2 3\nknee {' '.join(map(str, knee))}\nhip 9 7 8 6\n")
    return path


def test_one_file_is_one_curve(tmp_path):
    dataset = read_with(toy_file(tmp_path / "a.csv", KNEE[0]))
    assert list(dataset.series) == ["knee", "hip"]
    np.testing.assert_array_equal(dataset.series["knee"].values, KNEE[:1])
    assert dataset.covariates["file"].tolist() == ["a"]


def test_many_files_are_a_curve_each(tmp_path):
    dataset = read_with([toy_file(tmp_path / f"{name}.csv", knee) for name, knee in zip("abc", KNEE)])
    np.testing.assert_array_equal(dataset.series["knee"].values, KNEE)
    assert dataset.covariates["file"].tolist() == ["a", "b", "c"]


def test_a_format_may_give_arrays(tmp_path):
    for name in "ab":
        KNEE.astype(np.uint8).tofile(tmp_path / f"{name}.BYTES")
    np.testing.assert_array_equal(read_with(tmp_path / "a.BYTES").series["x"].values, KNEE)
    np.testing.assert_array_equal(read_with(tmp_path / "*.BYTES").series["x"].values, np.vstack([KNEE, KNEE]))


def test_other_files_of_that_ending_stay_text(tmp_path):
    pd.DataFrame(KNEE).to_csv(tmp_path / "a.csv", index=False)
    np.testing.assert_array_equal(read_with(tmp_path / "a.csv").series["x"].values, KNEE)


def test_a_readers_own_error_becomes_a_message(tmp_path):
    with pytest.raises(InputError, match=r"a\.csv cannot be read"):
        read_with(toy_file(tmp_path / "a.csv", ["five", 1, 4, 2]))


def test_files_must_share_their_conventions(tmp_path):
    paths = [toy_file(tmp_path / "a.csv", KNEE[0], "m"), toy_file(tmp_path / "b.csv", KNEE[1], "mm")]
    with pytest.raises(InputError, match=r"b\.csv is in millimetres, but .*a\.csv is not"):
        read_with(paths)


def test_opensim_degrees_are_not_mixed_with_radians(tmp_path):
    for name, answer in (("a", "yes"), ("b", "no")):
        (tmp_path / f"{name}.mot").write_text(f"inDegrees={answer}\nendheader\ntime\tknee\n0\t5\n1\t1\n2\t4\n3\t2\n")
    with pytest.raises(InputError, match=r"a\.mot is in degrees, but .*b\.mot is not"):
        read_with(tmp_path / "*.mot")


def test_an_absent_file_among_many_gets_its_message(tmp_path):
    with pytest.raises(InputError, match=r"There is no file .*b\.mot"):
        read_with([toy_file(tmp_path / "a.csv", KNEE[0]), tmp_path / "b.mot"])
