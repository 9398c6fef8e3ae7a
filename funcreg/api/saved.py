"""Using a saved fit. Neither function needs Stan."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from funcreg.api.running import opened
from funcreg.errors import InputError
from funcreg.io.reading import Location, Source
from funcreg.journal import Journal
from funcreg.results.fit import Fit
from funcreg.results.result import Result
from funcreg.store.saving import open_saved

if TYPE_CHECKING:
    from funcreg.results.alignment import Alignment
    from funcreg.results.components import Components


def load(folder: Location) -> "Fit | Alignment | Components":
    """The fit, the aligned curves or the components that a command, or `save`, wrote to `folder`."""
    saved = open_saved(Path(folder))
    if isinstance(saved, Fit) and not saved.posterior.account.verdict.converged:
        Journal().warn(saved.posterior.account.verdict.sentence)
    return cast("Fit | Alignment | Components", saved)


def as_fit(fit: Result | Location) -> Fit:
    saved = fit if isinstance(fit, Result) else load(fit)
    if not isinstance(saved, Fit):
        raise InputError(f"This is a {saved.folder_kind}, and no fit. Give the result of fit-mean or another fit.")
    return saved


def predict(fit: Fit | Location, data: Source, **options: Any) -> pd.DataFrame:
    """Predictions from a fit, or from its folder. The keywords say how to read `data`."""
    return as_fit(fit).predict(opened(data), **options)
