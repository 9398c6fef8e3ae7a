"""A coefficient surface as a table."""

from dataclasses import fields

import numpy as np
import pandas as pd

from funcreg.models.estimate import Estimate


def surface_table(
    term: str, s: np.ndarray, t: np.ndarray, estimate: Estimate, channel: str | None = None
) -> pd.DataFrame:
    """One term's rows of surfaces.csv, from an estimate whose arrays are s x t. The channel is the term by default."""
    places = {"s": np.repeat(s, len(t)), "t": np.tile(t, len(s))}
    columns = {column.name: getattr(estimate, column.name).ravel() for column in fields(estimate)}
    return pd.DataFrame({"term": term, "channel": channel or term, **places, **columns})
