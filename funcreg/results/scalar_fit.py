"""A fit with a number, a yes or no, or a count as the response."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import resolve
from funcreg.errors import counted
from funcreg.families.response import Response
from funcreg.formula.terms import Term
from funcreg.io.reading import read
from funcreg.journal import Journal
from funcreg.models.estimate import Estimate, posterior_estimates
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.measurements import HEADERS
from funcreg.models.scalar.posterior import HeldOut, ScalarPosterior
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.options.reading import ReadOptions
from funcreg.results.fit import Fit
from funcreg.results.tables import beside_labels


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScalarFit(Fit):
    response: Response
    predictors: Predictors
    posterior: ScalarPosterior
    smoothness: str
    observations: list[np.ndarray]  # A of each field: rows x points
    in_sample: pd.DataFrame  # rows: observed, fitted, residual, lower, upper
    held_out: HeldOut
    directions: dict[str, int]

    def observation_matrix(self, term: str | None = None) -> pd.DataFrame:
        """A, with a row for each observation and a column for each point of beta, so that eta = A @ beta."""
        number = self.terms.index(self._find(term)[0].name)
        return pd.DataFrame(self.observations[number], columns=pd.Index(self.predictors.fields[number].t, name="t"))

    def fitted(self) -> pd.DataFrame:
        return beside_labels(
            self.predictors.training, dict(self.in_sample.items()) | {"loo": self.held_out.log_density}
        )

    def predict(self, new: Any, **options: Any) -> pd.DataFrame:
        """For each row: the mean and interval of a new observation, and whether its curve is unfamiliar."""
        reading, journal = ReadOptions.of(options), Journal()
        if self.predictors.fields[0].measure in HEADERS:
            reading = replace(reading, layout="wide")
        dataset = read(new, reading, journal, needs_curves=False, formula=str(self.record.formula))
        table = self.predictions(dataset)
        if len(unfamiliar := np.flatnonzero(table["unfamiliar"])):
            journal.warn(
                f"{counted(len(unfamiliar), 'row')} unlike the training ones, whose intervals are too confident: "
                f"{dataset.labels(unfamiliar)}."
            )
        return table

    def predictions(self, dataset: Dataset, y: np.ndarray | None = None) -> pd.DataFrame:
        rows, fields = self.predictors.rows(dataset), self.predictors.fields
        columns = predict_rows(self.posterior, fields, rows, dataset, self.record.level, y)
        unfamiliar = np.any([field.is_unfamiliar(A) for field, A in zip(fields, rows.observations)], axis=0)
        fitted = self.predictors.rows_of_covariates()
        low, high = fitted.min(0), fitted.max(0)
        unfamiliar |= (np.abs(rows.fixed - (low + high) / 2) > high - low).any(1)
        return beside_labels(dataset.covariates, columns | {"unfamiliar": unfamiliar})

    def axes(self, term: Term) -> tuple[list[str], np.ndarray]:
        field = self.predictors.fields[self.terms.index(resolve(term.name, self.terms))]
        return [field.function], field.t

    def _estimates(self, family: list[Term]) -> list[Estimate]:
        return posterior_estimates([self._draws(term) for term in family], self.record.level)

    def _draws(self, term: Term) -> np.ndarray:
        draws = self.posterior.betas[self.terms.index(term.name)][:, None]
        draws.flags.writeable = False
        return draws

    def _tables(self) -> dict[str, pd.DataFrame]:
        return super()._tables() | {"fitted": self.fitted()}

    def _own_summary(self) -> dict[str, Any]:
        density = self.held_out.log_density
        return {
            "response": self.response.variable.name,
            "family": self.response.family,
            "event": self.response.event,
            "measure": self.predictors.fields[0].measure,
            "smoothness": self.smoothness,
            "directions": self.directions,
            "loo": {"elpd": float(density.sum()), "se": float(density.std() * np.sqrt(len(density)))},
        }


def predict_rows(
    posterior: ScalarPosterior,
    fields: list[Field],
    rows: Rows,
    dataset: Dataset,
    level: float,
    y: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    gaps = np.sum([field.gap_variance(dataset, beta[::10]) for field, beta in zip(fields, posterior.betas)], axis=0)
    return posterior.predict(rows, gaps, level, y)
