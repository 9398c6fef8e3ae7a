"""A scalar regression on images, whose coefficients form a surface."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from funcreg.curves.holes import UNBROKEN
from funcreg.errors import InputError
from funcreg.formula.terms import Term
from funcreg.models.estimate import Estimate
from funcreg.models.scalar.group_curves import fields_in
from funcreg.models.scalar.images.detail import Detail
from funcreg.models.scalar.images.field import ImageField
from funcreg.numerics.domains import Image
from funcreg.results.fit import TermAxes
from funcreg.results.result import NamedTables
from funcreg.results.scalar_fit import ScalarFit
from funcreg.results.surfaces import AT_SIDES_OR_CORNERS, patches_of, surface_table


class ImageRegion(NamedTuple):
    """A row of regions.csv: pixels that touch, at a side or a corner, where the band lies on one side of zero."""

    term: str
    kind: str  # above or below
    pixels: int
    s_start: int  # the rows and columns that it spans
    s_end: int
    t_start: int
    t_end: int
    peak_s: int
    peak_t: int
    peak: float
    peak_lower: float  # the band there
    peak_upper: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ImageFit(ScalarFit):
    """An image's rows stand where a curve's channels do, so estimates are height x width."""

    @property
    def image(self) -> Image:
        domain = self.predictors.fields[0].domain
        assert isinstance(domain, Image)
        return domain

    def surface(self, term: str | None = None) -> pd.DataFrame:
        """One term's rows of surfaces.csv. `s` is the pixel's row and `t` its column, both from 0."""
        found, sign = self._find(term)
        estimate = self.estimate(found)
        s, t = map(np.arange, self.image.shape)
        return surface_table(term or found.name, s, t, estimate if sign > 0 else estimate.negated(), channel="x")

    def surfaces(self) -> pd.DataFrame:
        return pd.concat([self.surface(name) for name in self.terms], ignore_index=True)

    def curve(self, term: str | None = None) -> pd.DataFrame:
        raise InputError("The coefficients of an image form a surface, and no curve. Use fit.surface().")

    def draws(self, term: str | None = None) -> np.ndarray:
        """Posterior draws x height x width. The draws of different terms are joint."""
        return super().draws(term).reshape(-1, *self.image.shape)

    def regions(self) -> pd.DataFrame:
        """Where each term lies above or below zero, the largest patch first."""
        regions = [region for term in self.effects for region in _regions(term.name, self.estimate(term))]
        return pd.DataFrame(regions, columns=ImageRegion._fields)

    def axes(self, term: Term) -> TermAxes:
        height, width = self.image.shape
        rows = [str(row) for row in range(height)]
        return TermAxes(
            t=np.arange(width), axis_label="column", channels=rows, channel_labels=rows, continuity=UNBROKEN
        )

    def observation_matrix(self, term: str | None = None) -> pd.DataFrame:
        raise InputError("The observation matrix of images is the images themselves, with a column for each pixel.")

    def each_table(self) -> NamedTables:
        yield "fitted", self.fitted()
        yield "surfaces", self.surfaces()
        yield "regions", self.regions()
        yield "parameters", self.parameters()

    def _estimates(self, family: list[Term]) -> list[Estimate]:
        estimates = super()._estimates(family)
        if not self.provenance.prior_only:
            estimates = [self._detail(term).widened(own) for term, own in zip(family, estimates)]
        return [
            replace(flat, **{own.name: getattr(flat, own.name).reshape(self.image.shape) for own in fields(flat)})
            for flat in estimates
        ]

    def _detail(self, term: Term) -> Detail:
        details = {own.name: own.detail for own in self.predictors.fields if isinstance(own, ImageField) and own.detail}
        if term.kind != "difference":
            return details[term.name]
        high, low = fields_in(term)
        betas = self.posterior.coefficients.betas
        return Detail.of_difference(details[high], details[low], betas[high].std(0), betas[low].std(0))

    def _own_summary(self) -> dict[str, object]:
        return super()._own_summary() | {"shape": list(self.image.shape), "length_scales": list(self.image.lengths)}


def _regions(term: str, estimate: Estimate) -> list[ImageRegion]:
    regions = [
        ImageRegion(
            term=term,
            kind=patch.kind,
            pixels=len(patch.rows),
            s_start=patch.rows.min(),
            s_end=patch.rows.max(),
            t_start=patch.columns.min(),
            t_end=patch.columns.max(),
            peak_s=patch.peak[0],
            peak_t=patch.peak[1],
            peak=estimate.mean[patch.peak],
            peak_lower=estimate.band_lower[patch.peak],
            peak_upper=estimate.band_upper[patch.peak],
        )
        for patch in patches_of(estimate, AT_SIDES_OR_CORNERS)
    ]
    return sorted(regions, key=lambda region: -region.pixels)
