"""Result tables as CSV that a spreadsheet shows as text and numbers, never as formulas."""

import json
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from funcreg.io.cells import is_number

LONG_TABLE = 10_000


def beside_labels(labels: pd.DataFrame, results: dict[str, Any]) -> pd.DataFrame:
    """The user's columns, then ours. One of theirs that has the name of one of ours is renamed."""
    renamed = labels.rename(columns={name: f"{name} (input)" for name in results}).reset_index(drop=True)
    return pd.concat([renamed, pd.DataFrame(results)], axis=1)


def write_csv(table: pd.DataFrame, target: Path | TextIO) -> None:
    safe = pd.DataFrame({_as_text(name): _guarded(column) for name, column in table.items()})
    if isinstance(target, Path) and len(safe) > LONG_TABLE:
        import pyarrow.csv

        # Ten times as fast as pandas, which matters for fitted.csv.
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(safe, preserve_index=False), target)
    else:
        safe.to_csv(target, index=False, lineterminator="\n")


def write_json(content: dict[str, Any], target: Path) -> None:
    target.write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def _guarded(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return column
    codes, labels = pd.factorize(column)
    return pd.Series(
        pd.array([*map(_as_text, labels), None], dtype="str").take(np.where(codes < 0, len(labels), codes))
    )


def _as_text(label: object) -> str:
    text = str(label)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_number(text) else text
