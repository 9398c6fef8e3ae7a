"""The posterior for curves of events: any term with its band, its draws and its p-value, and a further curve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.engine.verdict import N_DRAWS
from funcreg.formula.terms import Term
from funcreg.models.curve.counts.blends import Blend
from funcreg.models.curve.counts.errors import Errors
from funcreg.models.curve.counts.links import Link
from funcreg.models.curve.counts.ranges import Range, variance_along
from funcreg.models.curve.counts.term_curve import TermCurve
from funcreg.models.curve.counts.unseen import Unseen, UnseenUnits
from funcreg.models.curve.model import CurvePosterior, generator_for
from funcreg.models.estimate import Estimate
from funcreg.numerics.linear import chunks, means_by, tails

N_SIMULATIONS = 2000
WEIGHT_ROUNDING = 1e-6

Rejects = Callable[[float], bool]  # whether a hypothesis is rejected at some risk


@dataclass(frozen=True, kw_only=True)
class Channel:
    coefficients: np.ndarray  # bins x columns, on the link's scale
    errors: Errors
    unseen: Unseen
    detail: float  # the variance of a point's mean about its bin's, as a share of a single value's
    spread: np.ndarray  # 2: a single value's variance is these times the link's variance and the squared mean

    @cached_property
    def covariance(self) -> np.ndarray:
        root = self.errors.root.transpose(1, 0, 2)
        return root.mT @ root


@dataclass(frozen=True, kw_only=True)
class CountPosterior(CurvePosterior):
    new_unit_is_one_curve = True
    link: Link
    on_link_scale: bool  # of the reported terms
    t: np.ndarray  # points
    bin_of_point: np.ndarray
    to_columns: np.ndarray  # from the design's columns to the model's
    rows: np.ndarray  # the design's distinct ones
    channels: list[Channel]
    blends: dict[str, Blend]  # of the reported terms

    @property
    def quantity(self) -> str:
        return self.link.linked_quantity if self.on_link_scale else self.link.quantity

    def mean(self, weights: np.ndarray) -> np.ndarray:
        """The rate or probability at rows of the design, whatever the scale of the terms."""
        eta = np.stack([weights @ self.to_columns @ channel.coefficients.T for channel in self.channels], axis=-2)
        return self._at_points(self.link.mean(eta))

    def on_response_scale(self, term: Term) -> np.ndarray:
        blend = self._blend(term)
        return np.tensordot(blend.shares, self.mean(blend.rows), 1)

    def estimates(self, family: list[Term], level: float, seed: int) -> list[Estimate]:
        from scipy.special import ndtri

        pointwise = ndtri((1 + level) / 2)
        curves = [self._curves(term) for term in family]
        multiplier = max(np.quantile(_largest_errors(curves, generator_for(family[0], seed)), level), pointwise)
        return [self._estimate(term, own, pointwise, multiplier, 1 - level) for term, own in zip(family, curves)]

    def draws(self, term: Term, estimate: Estimate, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        draws = np.empty((N_DRAWS, len(self.channels), len(self._widths)))
        for channel, curve in enumerate(self._curves(term)):
            root = curve.range.root
            errors = np.tensordot(rng.standard_normal((N_DRAWS, len(root))), root, 1)
            for some in chunks(N_DRAWS, curve.range.eta.size):
                draws[some, channel] = curve.after(errors[some])
        return self._at_points(draws)

    def new_unit(self, mean: Term, within_row: np.ndarray, group: int, level: float, seed: int) -> Estimate:
        """The values of one further curve. Its band is Bonferroni's."""
        centre = self.mean(mean.weights)
        ranges = [self._range(Blend.of_one(mean.weights), channel, self.link) for channel in self.channels]
        of_centre = self._at_points(np.array([variance_along(own.gradient, own.covariance) for own in ranges]))
        linear, quadratic = np.array([channel.spread for channel in self.channels]).T[..., None]
        variance = linear * self.link.variance(centre) + quadratic * centre**2 + of_centre
        lower, upper = (self.link.quantile(share, centre, variance) for share in tails(level))
        level_of_each = 1 - (1 - level) / centre.size
        lowest, highest = (self.link.quantile(share, centre, variance) for share in tails(level_of_each))
        return Estimate(
            mean=centre, sd=np.sqrt(variance), lower=lower, upper=upper, band_lower=lowest, band_upper=highest
        )

    def tests_of(self, family: list[Term], seed: int) -> tuple[Rejects, Rejects]:
        """Of all these terms being zero: by their band, and by their averages over the axis."""
        from scipy.special import ndtri

        curves = [self._curves(term) for term in family]
        largest = _largest_errors(curves, generator_for(family[0], seed))
        every = [curve for own in curves for curve in own]
        averages = [
            curve.averaged(self._widths, channel.errors) for own in curves for curve, channel in zip(own, self.channels)
        ]

        def by_band(risk: float) -> bool:
            return _exclude_zero(every, np.quantile(largest, 1 - risk), risk)

        def by_average(risk: float) -> bool:
            return _exclude_zero(averages, ndtri(1 - risk / (2 * len(averages))), risk)

        return by_band, by_average

    def _is_linear(self, term: Term) -> bool:
        """Whether it is one contrast of the coefficients, and no blend of rates."""
        return self.on_link_scale and term.family != "prediction"

    def _estimate(
        self, term: Term, curves: list[TermCurve], pointwise: float, multiplier: float, risk: float
    ) -> Estimate:
        """From the term's curve in each channel, and the normal multipliers of the interval and of the band."""
        lower, upper = self._at_points(np.stack([curve.limits(pointwise, risk) for curve in curves], axis=1))
        bands = [self._band(term, curve, channel, multiplier, risk) for curve, channel in zip(curves, self.channels)]
        band_lower, band_upper = np.stack(bands, axis=1)
        return Estimate(
            mean=self._at_points(np.array([curve.range.estimate for curve in curves])),
            sd=(upper - lower) / (2 * pointwise),
            lower=lower,
            upper=upper,
            band_lower=np.minimum(band_lower, lower),
            band_upper=np.maximum(band_upper, upper),
        )

    def _band(self, term: Term, curve: TermCurve, channel: Channel, multiplier: float, risk: float) -> np.ndarray:
        """2 x points: the lower and the upper limit."""
        lower, upper = curve.limits(multiplier, risk)
        # A change may lie anywhere in a bin of pooled points, so the band there holds the neighbouring bins' too.
        is_pooled = self._widths[self.bin_of_point] > 1
        neighbours = (self.bin_of_point + np.outer([-1, 0, 1], is_pooled)).clip(0, len(lower) - 1)
        band = np.array([lower[neighbours].min(0), upper[neighbours].max(0)])
        if term.kind != "mean" or self._is_linear(term):
            return band
        # A mean's band also allows for detail within its bins, and for bouts that no unit happened to show.
        weights = self.rows @ term.weights
        own_rows = weights >= min(WEIGHT_ROUNDING, weights.max())
        missed_share = -np.expm1(-(multiplier**2) / (2 * (curve.units_dof + 1)))
        mean = self._at_points(curve.range.estimate)
        hidden = multiplier * np.sqrt(channel.detail * self.link.variance(mean))
        band = mean + np.array([[-1], [1]]) * np.hypot(band - mean, hidden)
        return channel.unseen.widened(band, mean, own_rows, missed_share, self.link.largest)

    def _blend(self, term: Term) -> Blend:
        if term.parts:
            return Blend.sum_of([(self._blend(part), weight) for part, weight in term.parts])
        return self.blends.get(term.name) or Blend.of_one(term.weights)

    def _range(self, blend: Blend, channel: Channel, link: Link | None) -> Range:
        rows = blend.rows @ self.to_columns
        return Range(
            blend=Blend(rows=rows, shares=blend.shares),
            link=link,
            eta=channel.coefficients @ rows.T,
            root=channel.errors.root,
            covariance=channel.covariance,
        )

    def _curves(self, term: Term) -> list[TermCurve]:
        is_linear = self._is_linear(term)
        blend = Blend.of_one(term.weights) if is_linear else self._blend(term)
        contrast = term.weights @ self.to_columns
        return [
            TermCurve.of(
                self._range(blend, channel, None if is_linear else self.link),
                channel.errors,
                contrast,
                is_a_mean=term.kind == "mean",
                unseen=self._unseen_units(term, channel),
            )
            for channel in self.channels
        ]

    def _unseen_units(self, term: Term, channel: Channel) -> UnseenUnits | None:
        if term.kind != "difference":
            return None
        weights = self.rows @ term.weights
        high, low = (
            channel.unseen.room(side * weights > WEIGHT_ROUNDING, self.bin_of_point, self.link.largest)
            for side in (1, -1)
        )
        difference = self._range(self._blend(term), channel, self.link).estimate
        return UnseenUnits(difference=difference, room=high + low[::-1])

    @cached_property
    def _widths(self) -> np.ndarray:
        return np.bincount(self.bin_of_point)

    def _at_points(self, binned: np.ndarray) -> np.ndarray:
        """Straight lines between the middles of the bins, which are the last axis."""
        n_bins = len(self._widths)
        if n_bins == len(self.t):
            return binned
        position = np.interp(self.t, means_by(self.bin_of_point, self.t), np.arange(n_bins))
        before = position.astype(int).clip(max=n_bins - 2)
        return binned[..., before] + (position - before) * (binned[..., before + 1] - binned[..., before])


def _largest_errors(family: list[list[TermCurve]], rng: np.random.Generator) -> np.ndarray:
    """Simulations of the largest standardised error. Channels are taken as independent, which errs on the wide side."""
    largest = np.zeros(N_SIMULATIONS)
    for of_channel in zip(*family):
        normals = rng.standard_normal((N_SIMULATIONS, len(of_channel[0].range.root)), np.float32)
        for curve in of_channel:
            errors = normals @ curve.range.standardised_root().astype(np.float32)
            largest = np.maximum(largest, np.abs(errors).max(1))
    return largest


def _exclude_zero(curves: list[TermCurve], deviate: float, risk: float) -> bool:
    limits = (curve.limits(deviate, risk) for curve in curves)
    return any((lower > 0).any() or (upper < 0).any() for lower, upper in limits)
