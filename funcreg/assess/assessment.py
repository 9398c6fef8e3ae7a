"""The result of a loop of fits."""

from collections.abc import Mapping
from typing import Any, ClassVar

import pandas as pd

from funcreg.journal import Journal
from funcreg.results.result import FORMAT, Result


class Assessment(Result):
    table_name: ClassVar[str]

    def __init__(self, figures: Mapping[str, object], table: pd.DataFrame, converged: bool, journal: Journal) -> None:
        self.table = table
        self._summary = {
            "format": FORMAT,
            "kind": self.folder_kind,
            **figures,
            "converged": converged,
            "notes": journal.notes,
            "warnings": journal.warnings,
        }

    @property
    def summary(self) -> dict[str, Any]:
        return self._summary

    def __getitem__(self, key: str) -> Any:
        return self.summary[key]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {self.table_name: self.table}
