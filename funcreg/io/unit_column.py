"""A column called `unit`, which states the unit of each row's values."""

from collections.abc import Iterable

import pandas as pd

from funcreg.curves.names import special
from funcreg.curves.units import Stated
from funcreg.io.header.rows import is_known_unit


def units_in_rows(cells: pd.DataFrame, places: Iterable[str]) -> list[Stated]:
    """Each unit with the first place that has it. There are none if the column holds neurons or wards."""
    for column in special(cells.columns, ("unit", "units")):
        firsts = pd.Series(cells[column].to_numpy(), list(places)).dropna().drop_duplicates()
        if all(isinstance(unit, str) and is_known_unit(unit) for unit in firsts):
            return [(str(place), unit) for place, unit in firsts.items()]
    return []
