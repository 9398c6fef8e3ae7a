"""The modes in which curves vary, and their reliability, as tables."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.models.components.layout import BETWEEN, WITHIN
from funcreg.models.components.reliability import CHANGE_IN_SDS
from funcreg.models.components.variation import Variation, variation_of
from funcreg.models.curve.study import CurveStudy
from funcreg.options.components import RELIABILITY, VariationOptions
from funcreg.options.declaring import check
from funcreg.results.fit import Provenance, TermAxes
from funcreg.results.result import FORMAT, NamedTables, Result
from funcreg.results.tables import beside_labels, labels_of

SCORE_PREFIXES = {BETWEEN: "score", WITHIN: "within_score"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Components(Result):
    folder_kind = "decomposition"
    provenance: Provenance
    variation: Variation
    axes: TermAxes
    labels: pd.DataFrame  # a row for each curve
    preparation: list[str]  # each step's sentence
    target_icc: float

    @property
    def summary(self) -> dict[str, Any]:
        provenance = self.provenance
        variation = self.variation
        return {
            "format": FORMAT,
            "kind": provenance.kind,
            "source": provenance.source,
            "formula": provenance.formula,
            "n_curves": provenance.n_curves,
            "n_units": provenance.n_units,
            "groupings": provenance.groupings,
            "n_components": {modes.level: len(modes) for modes in variation.levels},
            "level_shares": {modes.level: float(modes.level_share[0]) for modes in variation.levels},
            "noise_share": variation.noise_share,
            "channel_scales": dict(zip(self.axes.channels, variation.scales.tolist())),
            "conditions": variation.conditions,
            "target_icc": self.target_icc,
            "level": provenance.level,
            "seed": provenance.seed,
            "converged": True,  # nothing is sampled
            "notes": provenance.notes,
            "warnings": provenance.warnings,
            "versions": provenance.versions,
        }

    def each_table(self) -> NamedTables:
        yield "shares", self.shares()
        yield "curves", self.curves()
        yield "mean", self.mean()
        yield "scores", self.scores()
        if self.variation.reliability:
            yield "reliability", self.reliability()

    def shares(self) -> pd.DataFrame:
        """Each mode's share of the smooth variance, the largest first; its share of its own level; its scores' sd."""
        parts = [
            pd.DataFrame(
                {
                    "level": modes.level,
                    "component": np.arange(len(modes)) + 1,
                    **dict(zip(("share", "lower", "upper"), modes.share)),
                    **_interval("share_of_level", modes.share_of_level),
                    "sd": modes.sd,
                }
            )
            for modes in self.variation.levels
        ]
        return pd.concat(parts).sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def curves(self) -> pd.DataFrame:
        """What a score of 1 on each mode adds to a curve, with pointwise intervals."""
        points = self.axes.columns()
        parts = [
            pd.DataFrame(
                {
                    "level": modes.level,
                    "component": np.arange(len(modes)).repeat(len(points["t"])) + 1,
                    **{name: np.tile(column, len(modes)) for name, column in points.items()},
                    **{name: part.ravel() for name, part in zip(("mean", "lower", "upper"), modes.curves)},
                }
            )
            for modes in self.variation.levels
        ]
        return pd.concat(parts, ignore_index=True)

    def mean(self) -> pd.DataFrame:
        """The curve that the modes vary about."""
        return pd.DataFrame({**self.axes.columns(), "mean": self.variation.mean.ravel()})

    def scores(self) -> pd.DataFrame:
        """A row for each curve. With subjects, `score_1` is its subject's, and `within_score_1` its own about that."""
        columns = {
            f"{SCORE_PREFIXES[modes.level]}_{number}": scores
            for modes in self.variation.levels
            for number, scores in enumerate(modes.scores.T, start=1)
        }
        return beside_labels(self.labels, columns)

    def reliability(self, target_icc: float | None = None) -> pd.DataFrame:
        """Of a single trial, along the curve; and how many trials must be averaged to reach `target_icc`."""
        found = self.variation.reliability
        if found is None:
            raise InputError(
                f"Reliability needs repeated curves of several subjects. {self.variation.why_no_reliability}"
            )
        target = self.target_icc if target_icc is None else target_icc
        check("target_icc", target, RELIABILITY)
        table = pd.DataFrame(
            {
                **self.axes.columns(),
                **_interval("icc", found.icc),
                "between_sd": found.between_sd.ravel(),
                "within_sd": found.within_sd[0].ravel(),
                **_interval("detectable_change", CHANGE_IN_SDS * found.within_sd),
                **_interval("trials_needed", found.trials_needed(target)),
            }
        )
        if found.session_sd is None:
            return table
        return table.assign(
            session_sd=found.session_sd.ravel(), **_interval("sessions_needed", found.sessions_needed(target))
        )


def _interval(name: str, interval: np.ndarray) -> dict[str, np.ndarray]:
    return {name + ending: part.ravel() for ending, part in zip(("", "_lower", "_upper"), interval)}


def components_of(study: CurveStudy, options: VariationOptions, journal: Journal) -> Components:
    variation = variation_of(study, options, journal)
    dataset = study.dataset
    curves = study.trajectories
    return Components(
        provenance=Provenance(
            kind="components",
            source=dataset.source,
            formula=study.formula_text,
            subject=next(iter(variation.groupings), None),
            groupings=variation.groupings,
            n_curves=len(dataset),
            n_units=variation.n_units,
            level=options.level,
            seed=options.seed,
            prior_only=False,
            notes=journal.notes,
            warnings=journal.warnings,
            versions={"funcreg": version("funcreg"), "NumPy": np.__version__},
        ),
        variation=variation,
        axes=TermAxes.along(curves),
        labels=labels_of(dataset),
        preparation=[step.in_words() for step in study.steps if step.in_words()],
        target_icc=options.target_icc,
    )
