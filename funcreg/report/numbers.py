"""Numbers rounded for reading."""

import numpy as np
import pandas as pd

from funcreg.curves.names import UNNAMED_CHANNEL
from funcreg.results.evidence import SMALLEST_P

FEWEST_DIGITS = 3
MOST_DIGITS = 12
DIGITS_OF_AN_ERROR = 2
LARGEST_WRITTEN_OUT = 1e9
# Up to each size, the digits of a point on the axis: enough for a wavenumber, or for seconds since 1970.
DIGITS_OF_A_PLACE = {1: 3, 100: 4, 1e4: 6, np.inf: MOST_DIGITS}


def number(value: float, error: float | None = None) -> str:
    """Three significant digits, or as many as tell apart values that differ by `error`."""
    digits = FEWEST_DIGITS
    if error and value and np.isfinite(error):
        powers_above_error = np.floor(np.log10(abs(value))) - np.floor(np.log10(abs(error)))
        digits = int(np.clip(powers_above_error + DIGITS_OF_AN_ERROR, FEWEST_DIGITS, MOST_DIGITS))
    text = f"{value:.{digits}g}"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < LARGEST_WRITTEN_OUT else text


def place(t: float) -> str:
    """A point on the axis."""
    digits = next(digits for size, digits in DIGITS_OF_A_PLACE.items() if abs(t) < size)
    return f"{t:.{digits}g}"


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def p_in_words(p: float) -> str:
    return f"p ≤ {SMALLEST_P:g}" if p <= SMALLEST_P else f"p = {p:.2g}"


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table of regions or parameters, with its numbers as text."""
    styles = {"rhat": "{:.3f}".format, "ess": "{:.0f}".format, "sd": number, "effect_size": "{:.2f}".format}
    styles |= dict.fromkeys(("peak", "peak_lower", "peak_upper"), number)
    if "effect_size" in table and table["effect_size"].isna().all():
        table = table.drop(columns="effect_size")
    has_one_channel = "channel" in table and set(table["channel"]) <= {UNNAMED_CHANNEL}
    shown = table.drop(columns="channel") if has_one_channel else table.copy()
    for column in table.select_dtypes("number"):
        if column in ("mean", "lower", "upper"):
            shown[column] = [number(value, sd) for value, sd in zip(table[column], table["sd"])]
        else:
            shown[column] = table[column].map(styles.get(column, place), na_action="ignore").astype(object).fillna("")
    return shown
