"""What the benchmarks share: judging a fit against the truth, and printing the table."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

ALPHA = 0.05  # the error rate of a test, to match funcreg's 95% bands


def band_holds(curve: pd.DataFrame, truth: np.ndarray | float) -> bool:
    """At every point."""
    return bool(((curve["band_lower"] <= truth) & (truth <= curve["band_upper"])).all())


def print_header(*names: str) -> None:
    """Of a Markdown table."""
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def rounded(values: Iterable[float], decimals: int) -> list[str]:
    """A missing value is an empty cell."""
    return ["" if np.isnan(value) else f"{value:.{decimals}f}" for value in values]
