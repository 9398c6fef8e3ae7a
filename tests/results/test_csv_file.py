import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from funcreg.results import csv_file

TABLE = pd.DataFrame(
    {
        "a, b": ["plain", 'said "so", twice', None, "Zoë\nnext"],
        "flag": [True, False, True, False],
        "count": [1, -2, 3, 2**60],
        "t": [0.0, -1.0, np.nan, 0.1 + 0.2],
        "level": pd.Categorical(["x", None, "y", "x"]),
        "limit": [np.inf, -np.inf, 1.5, 100.0],
    }
)


@pytest.mark.parametrize("n_rows", [0, 4, 10_004])
def test_tables_of_every_size_are_spelt_as_pandas_spells_them(tmp_path, monkeypatch, n_rows):
    monkeypatch.setattr(csv_file, "CELLS_A_PIECE", 10_000)
    table = TABLE.iloc[np.arange(n_rows) % 4]
    csv_file.write_csv(table, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes() == table.to_csv(index=False, lineterminator="\n").encode()


@given(st.lists(st.tuples(st.floats(allow_nan=False), st.text('ab ,"\r\né')), min_size=1))
def test_numbers_and_labels_come_back_exactly(rows):
    table = pd.DataFrame([(number, "a" + label) for number, label in rows], columns=["number", "label"])
    _, *lines = csv.reader(io.StringIO("".join(csv_file.csv_text(table)), newline=""))
    assert [(float(number), label[1:]) for number, label in lines] == rows
