"""The columns of a table of point samples, interval averages or Fourier measurements of one unknown signal."""

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain, special
from funcreg.errors import listing
from funcreg.io.cells import Table
from funcreg.models.scalar.fields import table_of

# For each kind, the names that each of its columns may have.
HEADERS = {
    "fourier": (("frequency", "freq"), ("phase",)),
    "intervals": (("start",), ("end",)),
    "points": (("t", "time"),),
}
WORDS = {
    "fourier": "Fourier measurements",
    "intervals": "interval averages",
    "points": "point samples",
    "lags": "time steps",
    "images": "images",
}
# Phases are degrees if all are multiples of the first, and one reaches the second.
ROUND_DEGREES = 15
TOO_MANY_RADIANS = 45


def measure_of(dataset: Dataset) -> str:
    """The kind of measurement that the headers show."""
    if dataset.series:
        return "curves"
    columns = dataset.covariates.columns
    for measure, headers in HEADERS.items():
        if all(special(columns, names) for names in headers):
            return measure
    raise dataset.error(
        f"the columns {listing(columns)} hold neither curves nor measurements. Curves need four or "
        "more numeric headers; measurements need the columns t, or start and end, or frequency and phase."
    )


def measurement_columns(dataset: Dataset, measure: str) -> list[str]:
    found = [special(dataset.covariates.columns, names) for names in HEADERS[measure]]
    if not all(found):
        needed = " and ".join(names[0] for names in HEADERS[measure])
        raise dataset.error(f"{WORDS[measure]} need the columns {needed}.")
    return [columns[0] for columns in found]


def settings_of(dataset: Dataset, measure: str) -> np.ndarray:
    """Columns x rows: the times, the starts and ends, or the frequencies and phases in radians."""
    columns = measurement_columns(dataset, measure)
    table = table_of(dataset)
    rows = table.frame.index
    settings = table.matrix(columns).T
    if np.isnan(settings).any():
        column, row = np.argwhere(np.isnan(settings))[0]
        raise table.error("the cell is empty. Fill it in, or remove the row.", rows[row], columns[column])
    if measure == "intervals":
        is_backwards = settings[1] < settings[0]
        if is_backwards.any():
            raise table.error("the interval ends before it starts. Correct it.", rows[is_backwards.argmax()])
    if measure == "fourier":
        settings[1] = _in_radians(settings[1], columns[1], dataset, table)
    return settings


def _in_radians(phase: np.ndarray, column: str, dataset: Dataset, table: Table) -> np.ndarray:
    unit = column.removeprefix(plain(column)) + dataset.units.get(column, "")
    if "deg" in unit.lower():
        return np.radians(phase)
    if np.abs(phase).max() >= TOO_MANY_RADIANS and (phase % ROUND_DEGREES == 0).all():
        raise table.error("these look like degrees. Give radians, or call the column 'phase (deg)'.", column=column)
    return phase
