"""Result tables as CSV that a spreadsheet shows as text and numbers, never as formulas."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TextIO

import pandas as pd

from funcreg.io.cells import is_number

LONG_TABLE = 10_000  # rows: pyarrow writes ten times as fast as pandas, which matters for fitted.csv
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet may run a cell that starts with one


def beside_labels(labels: pd.DataFrame, results: Mapping[str, object]) -> pd.DataFrame:
    """The user's columns, then ours. One of theirs that has the name of one of ours is renamed."""
    renamed = labels.rename(columns={name: f"{name} (input)" for name in results}).reset_index(drop=True)
    return pd.concat([renamed, pd.DataFrame(dict(results))], axis=1)


def write_csv(table: pd.DataFrame, target: Path | TextIO) -> None:
    safe = pd.DataFrame({_as_text(name): _guarded(column) for name, column in table.items()})
    if isinstance(target, Path) and len(safe) > LONG_TABLE:
        import pyarrow.csv

        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(safe, preserve_index=False), target)
    else:
        safe.to_csv(target, index=False, lineterminator="\n")


def write_json(content: Mapping[str, object], target: Path) -> None:
    text = json.dumps(dict(content), indent=2, ensure_ascii=False, allow_nan=False)
    target.write_text(text + "\n", encoding="utf-8")


def _guarded(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return column
    # A long column has few labels, so each is guarded once. A missing cell has the code -1, and stays missing.
    codes, labels = pd.factorize(column)
    guarded = pd.array([_as_text(label) for label in labels], dtype="str")
    return pd.Series(guarded.take(codes, allow_fill=True))


def _as_text(label: object) -> str:
    text = str(label)
    if text.startswith(FORMULA_STARTS) and not is_number(text):
        return f"'{text}"
    return text
