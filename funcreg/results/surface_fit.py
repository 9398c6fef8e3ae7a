"""A fit with curves as the response, and other curves among the predictors."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset, covariates_alone
from funcreg.curves.steps.step import Step
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted, listing, not_found
from funcreg.formula.design import Design
from funcreg.formula.terms import Term
from funcreg.io.reading import Source, read
from funcreg.journal import Journal
from funcreg.models.estimate import Estimate, students
from funcreg.models.recordings import also_reading, reading_for
from funcreg.models.scalar.preparing import Preparation
from funcreg.models.surface.posterior import SurfacePosterior
from funcreg.models.surface.predictors import CurvePredictors, Predictor
from funcreg.models.surface.preparing import is_cut_by, prepared_new_rows
from funcreg.options.reading import ReadOptions
from funcreg.results.fit import Fit, TermAxes
from funcreg.results.regions import Region
from funcreg.results.result import NamedTables
from funcreg.results.surfaces import AT_SIDES, Patch, patches_of, surface_table
from funcreg.results.tables import MOST_FITTED_ROWS, beside_labels, columns_of_estimate
from funcreg.results.unknown_timing import can_show_an_effect

ROUNDING = 1e-9  # in a standardised column of the design
PLACES = ("s_start", "s_end", "peak_s")  # what a surface's patch adds to a row of regions.csv


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SurfaceFit(Fit):
    posterior: SurfacePosterior
    trajectories: Trajectories  # of the response
    steps: list[Step]  # that made them from the recorded curves
    labels: pd.DataFrame  # a row for each curve: where it stood in the source, and its covariates
    design: Design
    preparation: Preparation  # of the predictors
    predictors: CurvePredictors
    fitted_values: np.ndarray  # curves x points
    surface_estimates: dict[str, Estimate] = field(default_factory=dict)  # filled as they are asked for

    @property
    def response(self) -> str:
        return self.trajectories.channels[0]

    @property
    def surface_names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors.whole]

    def surface(self, term: str | None = None) -> pd.DataFrame:
        """One term's rows of surfaces.csv: `s` is on the predictor's axis, and `t` on the response's."""
        names = self.surface_names
        if not names:
            raise InputError("This fit has no surface, since its formula has no A(...). Use curve() for its terms.")
        if term is None and len(names) > 1:
            raise InputError(f"Say which surface: {listing(names)}.")
        name = term or names[0]
        if name not in names:
            raise not_found("surface", name, names)
        s = self.predictors.whole[names.index(name)].field.t
        return surface_table(name, s, self.trajectories.t, self.surface_estimate(name), self.response)

    def surface_estimate(self, name: str) -> Estimate:
        if name not in self.surface_estimates:
            number = self.surface_names.index(name)
            self.surface_estimates[name] = self.posterior.surface(number, self.provenance.level, self.provenance.seed)
        return self.surface_estimates[name]

    def regions(self) -> pd.DataFrame:
        """Those of the curve terms, and then each surface's patches, with their places on the predictor's axis too."""
        return self._regions.copy()

    @cached_property
    def _regions(self) -> pd.DataFrame:
        regions = super().regions().to_dict("records")
        for predictor in self.predictors.whole:
            patches = patches_of(self.surface_estimate(predictor.name), AT_SIDES)
            regions += [self._row_of(patch, predictor) for patch in patches]
        columns = [*Region._fields, *(PLACES if self.predictors.whole else ())]
        return pd.DataFrame(regions, columns=columns).drop(columns="effect_size")

    def _row_of(self, patch: Patch, predictor: Predictor) -> dict[str, object]:
        """In regions.csv, with the rectangle around the patch."""
        estimate = self.surface_estimate(predictor.name)
        s = predictor.field.t
        t = self.trajectories.t
        region = Region(
            term=predictor.name,
            channel=self.response,
            start=t[patch.columns.min()],
            end=t[patch.columns.max()],
            kind=patch.kind,
            peak_t=t[patch.peak[1]],
            peak=estimate.mean[patch.peak],
            peak_lower=estimate.band_lower[patch.peak],
            peak_upper=estimate.band_upper[patch.peak],
        )
        places = (s[patch.rows.min()], s[patch.rows.max()], s[patch.peak[0]])
        return region._asdict() | dict(zip(PLACES, places))

    def fitted(self) -> pd.DataFrame:
        values = self.trajectories.values[:, 0]
        curve, point = np.nonzero(~np.isnan(values))
        results = {
            "channel": self.response,
            "t": self.trajectories.t[point],
            "observed": values[curve, point],
            "fitted": self.fitted_values[curve, point],
            "residual": (values - self.fitted_values)[curve, point],
        }
        return beside_labels(self.labels.iloc[curve], results)

    def predict(self, new: Source, **options: Any) -> pd.DataFrame:
        """For each row and point: the mean, and the interval and band of the curve of a new subject."""
        functions = self.preparation.functions
        reading = replace(ReadOptions.of(options), signs_of_one_curve=(*functions, self.response))
        if is_cut_by(self.response, self.preparation.steps):
            functions = [*functions, self.response]
            reading = also_reading(self.response, reading)
        reading = reading_for(self.preparation.steps, functions, reading)
        journal = Journal()
        dataset = read(new, reading, journal, formula=str(self.provenance.formula))
        own_steps = self.steps[len(self.preparation.choosing) :]
        dataset = prepared_new_rows(
            self.preparation, self.predictors.fields, dataset, self.response, own_steps, journal
        )
        is_unfamiliar = self.is_unfamiliar(dataset)
        if is_unfamiliar.any():
            journal.warn(
                f"{counted(is_unfamiliar.sum(), 'row')} unlike the training ones, whose intervals may be too "
                f"confident: {dataset.labels(np.flatnonzero(is_unfamiliar))}."
            )
        multiplier = self.posterior.new_curves.multiplier(self.provenance.level, self.provenance.seed)
        predicted = self.predictions(dataset, multiplier)
        t = self.trajectories.t
        columns = columns_of_estimate(predicted)
        del columns["sd"]
        rows = np.arange(len(dataset)).repeat(len(t))
        results = {
            "source": pd.array(np.asarray(dataset.places)[rows], "str"),
            "channel": self.response,
            "t": np.tile(t, len(dataset)),
            **columns,
            "unfamiliar": is_unfamiliar[rows],
        }
        return beside_labels(dataset.covariates.iloc[rows], results)

    def predictions(self, dataset: Dataset, multiplier: float = 0) -> Estimate:
        """Rows x points, for prepared rows. With no multiplier, the band is only the interval."""
        posterior = self.posterior
        rows = self.predictors.rows(self._fixed(dataset), dataset, self.trajectories.t)
        of_gaps = self.predictors.gap_variance(dataset, posterior.surface_means)
        spread = np.sqrt(posterior.new_curves.spread(rows) ** 2 + of_gaps[:, None])
        return students(posterior.predicted(rows), spread, posterior.new_curves.dof, multiplier, self.provenance.level)

    def is_unfamiliar(self, dataset: Dataset) -> np.ndarray:
        """Rows with a curve unlike the training ones, or a covariate over half of their range beyond it."""
        training = self._fixed(covariates_alone(self.design.training))
        middle = (training.min(0) + training.max(0)) / 2
        is_far = np.abs(self._fixed(dataset) - middle) > np.ptp(training, axis=0) + ROUNDING
        return is_far.any(1) | self.predictors.is_unfamiliar(dataset)

    def axes(self, term: Term) -> TermAxes:
        return TermAxes.along(self.trajectories, can_show_an_effect(self.trajectories, self.steps))

    def each_table(self) -> NamedTables:
        if self.fitted_values.size <= MOST_FITTED_ROWS:
            yield "fitted", self.fitted()
        if self.surface_names:
            yield "surfaces", pd.concat([self.surface(name) for name in self.surface_names], ignore_index=True)
        yield from super().each_table()

    def _fixed(self, dataset: Dataset) -> np.ndarray:
        return self.design.coding.rows(self.design.values_at(dataset), len(dataset))

    def _own_summary(self) -> dict[str, object]:
        # A point that only one curve has gives no variance, and pandas leaves it out of the mean.
        variance = pd.DataFrame(self.trajectories.values[:, 0]).var().mean()
        return {
            "response": self.response,
            "surfaces": self.surface_names,
            "orders": {str(order): share for order, share in self.posterior.shares.items()},
            "n_points": len(self.trajectories.t),
            "held_out_rmse": float(np.sqrt(self.posterior.new_curves.variance.mean())),
            "response_sd": float(np.sqrt(variance)),
        }
