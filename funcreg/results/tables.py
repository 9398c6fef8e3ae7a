"""Result tables beside the user's labels, and the summary as JSON."""

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.journal import Journal
from funcreg.models.estimate import Estimate

MOST_FITTED_ROWS = 5_000_000  # of a file with a row for each observation


def beside_labels(labels: pd.DataFrame, results: Mapping[str, object]) -> pd.DataFrame:
    """The user's columns, then ours. One of theirs that has the name of one of ours is renamed."""
    renamed = labels.rename(columns={name: f"{name} (input)" for name in results}).reset_index(drop=True)
    return pd.concat([renamed, pd.DataFrame(dict(results))], axis=1)


def labels_of(dataset: Dataset) -> pd.DataFrame:
    """A row for each curve: the user's columns, and where it stood in the input."""
    return beside_labels(dataset.covariates, {"source": pd.array(np.asarray(dataset.places), "str")})


def columns_of_estimate(estimate: Estimate) -> dict[str, np.ndarray]:
    return {column.name: getattr(estimate, column.name).ravel() for column in fields(estimate)}


def note_if_too_long(n_rows: int, file: str, method: str, journal: Journal) -> None:
    if n_rows > MOST_FITTED_ROWS:
        journal.note(f"With over {MOST_FITTED_ROWS:,} observations, {file} is not written; {method} has its rows.")


def write_json(content: Mapping[str, object], target: Path) -> None:
    text = json.dumps(dict(content), indent=2, ensure_ascii=False, allow_nan=False)
    target.write_text(text + "\n", encoding="utf-8")
