"""Time stamps that a logger wrote twice, which are one sample."""

import numpy as np
import pandas as pd

from funcreg.errors import counted

# Of a curve's rows. Two curves under one name repeat half of theirs, and a curve of a few visits may repeat none.
LARGEST_REPEATED_SHARE = 0.1


def are_few_repeats(series: np.ndarray, t: np.ndarray) -> bool:
    """Whether repeated times are rare in every series, and each follows the row that it repeats."""
    rows = pd.DataFrame({"series": series, "t": t})
    is_repeat = rows.duplicated()
    follows_its_twin = rows.groupby("series")["t"].diff() == 0
    is_rare = is_repeat.groupby(series).mean().max() <= LARGEST_REPEATED_SHARE
    return bool(is_rare and follows_its_twin[is_repeat].all())


def merged(t: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times in ascending order, and the mean of the rows of `values` at each."""
    if len(np.unique(t)) == len(t):
        order = np.argsort(t)
        return t[order], values[order]
    means = pd.DataFrame(values).groupby(t).mean()
    return means.index.to_numpy(), means.to_numpy()


def merging_in_words(n_repeats: int, first_place: str) -> str:
    return (
        f"Merged {counted(n_repeats, 'repeated time stamp')}, taking the mean at each; the first is in {first_place}."
    )
