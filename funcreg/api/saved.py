"""Using a saved fit. Neither function needs Stan."""

from pathlib import Path
from typing import Any

import pandas as pd

from funcreg.io.reading import Location, Source
from funcreg.results.fit import Fit
from funcreg.store.saving import open_fit


def load(folder: Location) -> Fit:
    """The fit that a command, or `fit.save`, wrote to `folder`."""
    return open_fit(Path(folder))


def predict(fit: Fit | Location, data: Source, **options: Any) -> pd.DataFrame:
    """Predictions from a fit, or from its folder. The keywords say how to read `data`."""
    return (fit if isinstance(fit, Fit) else load(fit)).predict(data, **options)
