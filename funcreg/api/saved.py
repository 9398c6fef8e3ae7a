"""Using a saved fit. Neither function needs Stan."""

from pathlib import Path
from typing import Any

import pandas as pd

from funcreg.errors import InputError
from funcreg.io.reading import Location, Source
from funcreg.results.fit import Fit
from funcreg.store.saving import read_fit


def load(folder: Location) -> Fit:
    """The fit that a command, or `fit.save`, wrote to `folder`."""
    fit = read_fit(Path(folder))
    if not isinstance(fit, Fit):
        raise InputError(f"The saved fit in {folder} is damaged: it holds no fit. Copy it again, or refit.")
    return fit


def predict(fit: Fit | Location, data: Source, **options: Any) -> pd.DataFrame:
    """Predictions from a fit, or from its folder. The keywords say how to read `data`."""
    return (fit if isinstance(fit, Fit) else load(fit)).predict(data, **options)
