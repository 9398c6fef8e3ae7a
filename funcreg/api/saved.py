"""Using a saved fit. Neither function needs Stan."""

from pathlib import Path
from typing import Any

import pandas as pd

from funcreg.errors import InputError
from funcreg.io.reading import Location, Source
from funcreg.results.components import Components
from funcreg.results.fit import Fit
from funcreg.store.saving import open_fit


def load(folder: Location) -> Fit | Components:
    """The fit or the components that a command, or `fit.save`, wrote to `folder`."""
    return open_fit(Path(folder))


def predict(fit: Fit | Location, data: Source, **options: Any) -> pd.DataFrame:
    """Predictions from a fit, or from its folder. The keywords say how to read `data`."""
    return as_a_fit(fit).predict(data, **options)


def as_a_fit(fit: Fit | Components | Location) -> Fit:
    opened = fit if isinstance(fit, Fit | Components) else load(fit)
    if isinstance(opened, Components):
        raise InputError("These are components, where a fit is needed. Give the result of fit-mean or another fit.")
    return opened
