"""The results of cross-validating a regression, and of calibrating a comparison."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from funcreg.results.tables import write_csv, write_json
from funcreg.store.folder import publishing

if TYPE_CHECKING:
    from funcreg.report.figures import Figures


@dataclass(frozen=True, repr=False, eq=False)
class Assessment:
    summary: dict[str, Any]  # as in summary.json
    table: pd.DataFrame  # a row for each held-out prediction, or for each shuffle

    def __getitem__(self, key: str) -> Any:
        return self.summary[key]

    def __repr__(self) -> str:
        from funcreg.report.sentences import assessment_text

        return assessment_text(self.summary)

    def plot(self) -> "Figures":
        from funcreg.report.figures import figures_of

        return figures_of(self)

    def save(
        self,
        folder: str | os.PathLike[str],
        no_plots: bool = False,
        figure_format: str = "png",
        inputs: Iterable[Path] = (),
    ) -> None:
        kind = self.summary["kind"]
        with publishing(Path(folder), kind, inputs) as staging:
            write_json(self.summary, staging / "summary.json")
            write_csv(self.table, staging / ("shuffles.csv" if kind == "calibration" else "predictions.csv"))
            if not no_plots:
                self.plot().save(staging / "figures", figure_format)
