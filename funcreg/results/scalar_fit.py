"""A fit with a number, a yes or no, or a count as the response."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError, counted
from funcreg.families.response import Response
from funcreg.formula.terms import Term
from funcreg.io.images import as_images, holds_images
from funcreg.io.reading import Source, read
from funcreg.journal import Journal
from funcreg.models.recordings import reading_for
from funcreg.models.scalar.lags.histories import blanked
from funcreg.models.scalar.measurements import HEADERS
from funcreg.models.scalar.posterior import ScalarPosterior
from funcreg.models.scalar.predictors import Predictors
from funcreg.models.scalar.preparing import Preparation
from funcreg.options.reading import ReadOptions
from funcreg.results.fit import Fit, TermAxes
from funcreg.results.log_likelihood import LogLikelihood, of_rows
from funcreg.results.result import NamedTables
from funcreg.results.tables import beside_labels


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScalarFit(Fit):
    posterior: ScalarPosterior
    response: Response
    preparation: Preparation
    predictors: Predictors
    smoothness: str
    observations: list[np.ndarray]  # A of each field: rows x points
    in_sample: pd.DataFrame  # rows: observed, fitted, residual, lower, upper
    directions: dict[str, int]

    def observation_matrix(self, term: str | None = None) -> pd.DataFrame:
        """A, with a row for each observation and a column for each point of beta, so that eta = A @ beta."""
        found, _ = self._find(term)
        if found.kind == "difference":
            raise InputError(f"'{found.name}' is a difference, and only each group's own curve has a matrix.")
        A = self.observations[self.terms.index(found.name)]
        return pd.DataFrame(A, columns=pd.Index(self.axes(found).t, name="t"))

    def fitted(self) -> pd.DataFrame:
        results = dict(self.in_sample.items()) | {"loo": self.posterior.held_out.log_density}
        return beside_labels(self.predictors.training, results)

    def predict(self, new: Source, **options: Any) -> pd.DataFrame:
        """For each row: the mean and interval of a new observation, and whether its curve is unfamiliar."""
        journal = Journal()
        dataset = self._read_new(new, options, journal)
        columns = self.predictions(dataset)
        if lagging := self.preparation.lagging:
            columns = blanked(columns, dataset, lagging, journal)
        unfamiliar = np.flatnonzero(columns["unfamiliar"])
        if len(unfamiliar):
            journal.warn(
                f"{counted(len(unfamiliar), 'row')} unlike the training ones, whose intervals are too confident: "
                f"{dataset.labels(unfamiliar)}."
            )
        return beside_labels(dataset.covariates, columns)

    def predictions(self, dataset: Dataset, y: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """With `y`, the columns include its log density."""
        rows = self.predictors.rows(dataset)
        columns = self.posterior.predict(rows, self._gap_variance(dataset), self.provenance.level, y)
        return columns | {"unfamiliar": self.predictors.is_unfamiliar(rows)}

    def axes(self, term: Term) -> TermAxes:
        field = self.predictors.field_of(term)
        return TermAxes(
            t=field.t,
            axis_label=field.axis_label,
            channels=[field.function],
            channel_labels=[field.function],
            continuity=field.continuity,
        )

    def each_table(self) -> NamedTables:
        yield "fitted", self.fitted()
        yield from super().each_table()

    def _read_new(self, new: Source, options: dict[str, Any], journal: Journal) -> Dataset:
        reading = ReadOptions.of(options)
        if self.predictors.measure != "images":
            reading = replace(reading, signs_of_one_curve=tuple(field.function for field in self.predictors.fields))
        reading = reading_for(self.preparation.steps, self.preparation.functions, reading)
        lagging = self.preparation.lagging
        if self.predictors.measure in HEADERS or lagging:
            reading = replace(reading, layout="wide")
        dataset = read(new, reading, journal, needs_curves=False, formula=str(self.provenance.formula))
        if self.predictors.measure == "images":
            dataset = as_images(dataset)
        elif holds_images(dataset):
            raise dataset.error("the fit was not made on images, so it cannot predict from them.")
        for field in self.predictors.fields:
            dataset = field.received(dataset, self.preparation.recorded_axis(field), journal)
        return self.preparation.of_new(lagging.of_new(dataset, reading) if lagging else dataset, journal)

    def _gap_variance(self, dataset: Dataset) -> np.ndarray:
        return self.predictors.gap_variance(dataset, self.posterior.coefficients.betas)

    def _log_likelihood(self) -> LogLikelihood:
        y = self.in_sample["observed"].to_numpy()
        return of_rows(self.response.name, y, self.posterior, self.predictors, self.observations)

    def _own_summary(self) -> dict[str, object]:
        density = self.posterior.held_out.log_density
        return {
            "response": self.response.name,
            "family": self.response.family.name,
            "event": self.response.event,
            "measure": self.predictors.measure,
            "smoothness": self.smoothness,
            "directions": self.directions,
            "loo": {"elpd": float(density.sum()), "se": float(density.std() * np.sqrt(len(density)))},
        }
