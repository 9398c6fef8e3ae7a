"""A fit with curves as the response."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import resolve
from funcreg.curves.steps.rotations import as_quaternions
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.formula.design import Design
from funcreg.formula.terms import Term
from funcreg.io.reading import read
from funcreg.journal import Journal
from funcreg.models.curve.adaptive.posterior import AdaptivePosterior
from funcreg.models.curve.kernel.posterior import KernelPosterior
from funcreg.models.estimate import Estimate
from funcreg.options.declaring import is_finite
from funcreg.options.reading import ReadOptions
from funcreg.results.fit import Fit
from funcreg.results.tables import beside_labels

MOST_FITTED_ROWS = 5_000_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CurveFit(Fit):
    trajectories: Trajectories
    labels: pd.DataFrame  # a row for each curve: where it stood in the source, and its covariates
    design: Design
    posterior: AdaptivePosterior | KernelPosterior

    @property
    def basis(self) -> pd.DataFrame | None:
        """The spline basis, a row for each time and a column for each function; None where nothing is smoothed."""
        t, basis = self.trajectories.t, self.posterior.basis
        return basis and pd.DataFrame(basis.at(self.trajectories.on_unit_axis(t)), pd.Index(t, name="t"))

    def coefficients(self, term: str | None = None) -> np.ndarray:
        """A term's spline coefficients: draws x channels x basis functions."""
        if self.basis is None:
            raise InputError("This fit is not smoothed, so it has no spline coefficients. Fit with --knots N for some.")
        return self.draws(term) @ np.linalg.pinv(self.basis.to_numpy()).T

    def contrast(self, weights: Mapping[str, float]) -> pd.DataFrame:
        """Any weighted sum of terms, with its own band: {"speed=normal": 1, "speed=slow": -0.5, "speed=fast": -0.5}."""
        if not (isinstance(weights, Mapping) and weights and all(map(is_finite, weights.values()))):
            raise InputError('A contrast maps terms to finite numbers, as in {"speed=fast": 1, "speed=slow": -1}.')
        found = {name: self._find(name) for name in weights}
        total = sum(weights[name] * sign * np.asarray(term.weights) for name, (term, sign) in found.items())
        name = " ".join(f"{weight:+g} ({name})" for name, weight in weights.items())
        term = Term(name, "difference", "contrast", np.asarray(total))
        return self._curve_table(name, term, self._estimates([term])[0])

    def rotations(self, term: str | None = None) -> pd.DataFrame:
        """A mean as a unit quaternion; a difference or slope as the turn that it adds, in the mean's own frame."""
        if self.trajectories.rotation_centre is None:
            raise InputError("This fit holds no rotations. Fit with --rotation quaternion.")
        found, sign = self._find(term)
        estimate = self.estimate(found)
        centre = self.trajectories.rotation_centre if found.kind == "mean" else None
        quaternions = dict(zip("wxyz", as_quaternions(sign * estimate.mean[:3].T, centre).T))
        band_angle = np.linalg.norm((estimate.band_upper - estimate.mean)[:3], axis=0)
        return pd.DataFrame(
            {"term": term or found.name, "t": self.trajectories.t, **quaternions, "band_angle": band_angle}
        )

    def durations(self) -> pd.DataFrame:
        """What normalising hides: the curves' durations and path lengths, by condition."""
        rows = [
            (measure, condition, len(part), part.mean(), part.std(), part.min(), part.max())
            for measure, extents in self.trajectories.extents.items()
            for condition, part in pd.Series(extents).groupby(self.conditions(), observed=True)
        ]
        return pd.DataFrame(rows, columns=["measure", "condition", "n_curves", "mean", "sd", "min", "max"])

    def conditions(self) -> pd.Categorical:
        """Each curve's combination of levels."""
        factors = [variable for variable in self.design.variables if variable.levels]
        first = np.unique(self.design.cell, return_index=True)[1]
        values = self.design.values_at(Dataset("", {}, self.design.training.iloc[first], first))
        names = [
            ", ".join(
                f"{factor.name}={(factor.levels or [])[values[factor.name][cell].argmax()]}" for factor in factors
            )
            for cell in range(len(first))
        ]
        return pd.Categorical.from_codes(self.design.cell, [name or "all" for name in names])

    def fitted_values(self, curves: np.ndarray) -> np.ndarray:
        """The mean for these curves' covariates, at their own times: curves x channels x points."""
        design, trajectories = self.design, self.trajectories
        fitted = self.posterior.mean(
            design.between_rows[design.unit[curves], :, None] * design.within_rows[curves, None]
        )
        if trajectories.own_t is None:
            return fitted
        return np.array(
            [[np.interp(t, trajectories.t, part) for part in own] for t, own in zip(trajectories.own_t[curves], fitted)]
        )

    def fitted(self) -> pd.DataFrame:
        trajectories = self.trajectories
        curve, channel, point = seen = np.nonzero(~np.isnan(trajectories.values))
        observed, fitted = trajectories.values[seen], self.fitted_values(np.arange(len(self.labels)))[seen]
        results = {
            "channel": pd.array(trajectories.channels, "str").take(channel),
            "t": trajectories.times[curve, point],
        }
        return beside_labels(
            self.labels.iloc[curve], results | {"observed": observed, "fitted": fitted, "residual": observed - fitted}
        )

    def predict(self, new: Any = None, **options: Any) -> pd.DataFrame:
        """For each row of covariates: the mean curve with its band, and the band for a new subject's curve."""
        if new is None:
            dataset = Dataset("The table", {}, pd.DataFrame(index=[0]), np.array(["row 1"]))
        else:
            new = pd.DataFrame(new) if isinstance(new, Mapping) else new
            dataset = read(
                new,
                replace(ReadOptions.of(options), header="yes"),
                Journal(),
                needs_curves=False,
                formula=self.record.formula or "",
            )
        values, done, tables = self.design.values_at(dataset), dict[bytes, pd.DataFrame](), []
        for row in range(len(dataset)):
            settings = {name: value[[row % len(value)]] for name, value in values.items()}
            key = b"".join(value.tobytes() for value in settings.values())
            if key not in done:
                done[key] = self._prediction(settings)
            tables.append(done[key])
        rows = np.arange(len(dataset)).repeat(len(tables[0]))
        results = dict(pd.concat(tables, ignore_index=True).items()) | {"unfamiliar": self._lies_outside(dataset)[rows]}
        return beside_labels(dataset.covariates.iloc[rows], results)

    def axes(self, term: Term) -> tuple[list[str], np.ndarray]:
        return self.trajectories.channels, self.trajectories.t

    def _prediction(self, settings: dict[str, np.ndarray]) -> pd.DataFrame:
        design = self.design
        term = Term("", "mean", "prediction", design.weights_at(settings))
        arguments = design.within.rows(settings)[0], design.group_at(settings), self.record.level, self._generator(term)
        table = self._curve_table("", term, self.posterior.new_unit(np.asarray(term.weights), *arguments))
        mean = self._estimates([term])[0]
        return table.drop(columns=["term", "sd"]).assign(
            mean=mean.mean.ravel(), mean_band_lower=mean.band_lower.ravel(), mean_band_upper=mean.band_upper.ravel()
        )

    def _lies_outside(self, dataset: Dataset) -> np.ndarray:
        """Rows with a number beyond the range that was fitted."""
        outside = np.zeros(len(dataset), bool)
        for name, fitted in self.design.training.select_dtypes("number").items():
            outside |= (
                ~dataset.covariates[resolve(name, dataset.covariates.columns)]
                .between(fitted.min(), fitted.max())
                .to_numpy()
            )
        return outside

    def _generator(self, term: Term) -> np.random.Generator:
        """A stream for each family, so that a band does not depend on which terms were asked for before it."""
        return np.random.default_rng([self.record.seed, zlib.crc32(term.family.encode())])

    def _estimates(self, family: list[Term]) -> list[Estimate]:
        weights = [np.asarray(term.weights) for term in family]
        return self.posterior.estimates(weights, self.record.level, self._generator(family[0]))

    def _draws(self, term: Term) -> np.ndarray:
        return self.posterior.draws(np.asarray(term.weights), self.record.seed)

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = super()._tables()
        if self.trajectories.values.size <= MOST_FITTED_ROWS:
            tables["fitted"] = self.fitted()
        if self.trajectories.rotation_centre is not None:
            tables["rotations"] = pd.concat([self.rotations(name) for name in self.terms], ignore_index=True)
        if self.trajectories.extents:
            tables["durations"] = self.durations()
        return tables

    def _own_summary(self) -> dict[str, Any]:
        basis = self.posterior.basis
        return {
            "channels": self.trajectories.channels,
            "n_points": len(self.trajectories.t),
            "knots": basis and basis.n_interior,
        }
