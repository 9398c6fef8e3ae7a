"""Using a saved fit. Neither function needs Stan."""

from pathlib import Path
from typing import Any

import pandas as pd

from funcreg.api.running import opened
from funcreg.errors import InputError
from funcreg.io.reading import Location, Source
from funcreg.results.alignment import Alignment
from funcreg.results.fit import Fit
from funcreg.store.saving import open_saved


def load(folder: Location) -> Fit | Alignment:
    """The fit, or the aligned curves, that a command or `save` wrote to `folder`."""
    return open_saved(Path(folder))


def as_fit(fit: Fit | Alignment | Location) -> Fit:
    saved = fit if isinstance(fit, Fit | Alignment) else load(fit)
    if not isinstance(saved, Fit):
        raise InputError("These are aligned curves, and no fit. Fit them first: any fit takes them as its data.")
    return saved


def predict(fit: Fit | Location, data: Source, **options: Any) -> pd.DataFrame:
    """Predictions from a fit, or from its folder. The keywords say how to read `data`."""
    return as_fit(fit).predict(opened(data), **options)
