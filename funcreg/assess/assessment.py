"""The result of an assessment: one table, and a summary of its figures."""

from collections.abc import Mapping
from typing import Any, ClassVar

import pandas as pd

from funcreg.journal import Journal
from funcreg.results.result import FORMAT, NamedTables, Result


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

    def each_table(self) -> NamedTables:
        yield self.table_name, self.table


def sizes_of(n_curves: int, groupings: dict[str, int]) -> dict[str, object]:
    """For a summary. The units are the levels of the first grouping, or with none the curves."""
    return {"n_curves": n_curves, "n_units": next(iter(groupings.values()), n_curves), "groupings": groupings}
