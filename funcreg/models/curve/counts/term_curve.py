"""A term in one channel, with its degrees of freedom, and its limits from Student's t."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.models.curve.bands.steadying import NEIGHBOURS_WORTH
from funcreg.models.curve.counts.errors import Errors
from funcreg.models.curve.counts.ranges import Range, variance_along
from funcreg.models.curve.counts.unseen import UnseenUnits
from funcreg.models.estimate import MOST_DOF

FEWEST_DOF = 1.0
USUAL_DEVIATE = 1.96  # draws are normal, and are widened to agree with Student's t at this quantile
NEARBY = 0.04  # the sd of a Gaussian average, as a share of the axis


@dataclass(frozen=True, kw_only=True)
class TermCurve:
    range: Range
    dof: np.ndarray  # bins: of the errors that can change its sign
    evening: np.ndarray  # bins: the factor that evens their standard error out along the axis
    stretch: np.ndarray  # bins: the factor on the error that its parts share, which may have fewer degrees of freedom
    units_dof: float
    unseen: UnseenUnits | None

    @staticmethod
    def of(
        own: Range, errors: Errors, contrast: np.ndarray, is_a_mean: bool, unseen: UnseenUnits | None
    ) -> "TermCurve":
        units_dof = max(min(leverages.dof(contrast) for leverages in errors.leverages), FEWEST_DOF)
        of_sign = _Variance.along(own.gradient_of_sign, own.covariance, errors, units_dof)
        of_size = _Variance.along(own.gradient, own.covariance, errors, units_dof)
        dof = of_sign.dof(is_a_mean)
        radius = _students(USUAL_DEVIATE, dof) * of_sign.evening
        radius_of_size = _students(USUAL_DEVIATE, of_size.dof(is_a_mean)) * of_size.evening
        return TermCurve(
            range=own,
            dof=dof,
            evening=of_sign.evening,
            stretch=radius_of_size / radius,
            units_dof=units_dof,
            unseen=unseen,
        )

    def limits(self, deviate: float, risk: float) -> tuple[np.ndarray, np.ndarray]:
        """`deviate` is the normal multiplier at this risk."""
        lower, upper = self.range.limits(self._radius(deviate), self.stretch)
        if self.unseen is None:
            return lower, upper
        fall, rise = self.unseen.reach(risk, self.units_dof)
        if self.range.link is None:
            # A ratio has no bound on its far side then, so only whether it may be 1 carries over.
            may_fall_to_zero = (fall > 0) & (fall >= self.unseen.difference)
            may_rise_to_zero = (rise > 0) & (rise >= -self.unseen.difference)
            lower = np.where(may_fall_to_zero, lower.clip(max=0), lower)
            upper = np.where(may_rise_to_zero, upper.clip(0), upper)
            return lower, upper
        estimate = self.range.estimate
        furthest = self.range.link.largest * self.range.blend.shares.clip(0).sum()
        return (
            (estimate - np.hypot(estimate - lower, fall)).clip(-furthest),
            (estimate + np.hypot(upper - estimate, rise)).clip(max=furthest),
        )

    def after(self, errors: np.ndarray) -> np.ndarray:
        """Its value after normal errors of the coefficients, which are anything x bins x columns."""
        return self.range.after(errors * self._radius(USUAL_DEVIATE)[:, None] / USUAL_DEVIATE, self.stretch)

    def averaged(self, widths: np.ndarray, errors: Errors) -> "TermCurve":
        """Over the axis, as a curve of one bin. The units' scatter may be slight in each bin, yet add up over them."""
        candidates = [replace(self.range, root=root).averaged(widths) for root in (errors.root, errors.scatter)]
        return replace(
            self,
            range=max(candidates, key=lambda own: variance_along(own.gradient_of_sign, own.covariance).item()),
            dof=np.array([self.units_dof]),
            evening=np.ones(1),
            stretch=np.ones(1),
            unseen=None if self.unseen is None else self.unseen.averaged(widths),
        )

    def _radius(self, deviate: float) -> np.ndarray:
        return _students(deviate, self.dof) * self.evening


@dataclass(frozen=True, kw_only=True)
class _Variance:
    """Of a term in each bin, as it grows with each allowance."""

    known: np.ndarray  # for independent values
    pooled: np.ndarray  # with the pooled dependence
    total: np.ndarray  # with the units' excess
    evening: np.ndarray  # the factor of its root that has evened that total out
    pooled_dof: float
    units_dof: float

    @staticmethod
    def along(gradient: np.ndarray, covariance: np.ndarray, errors: Errors, units_dof: float) -> "_Variance":
        """The excess of a few units comes and goes by chance, so it is drawn towards its average nearby."""
        from scipy.ndimage import gaussian_filter1d

        pooled = variance_along(gradient, errors.pooled)
        ratio = variance_along(gradient, covariance) / pooled
        nearby = gaussian_filter1d(ratio, NEARBY * len(ratio))
        evened = ratio + (nearby - ratio) * NEIGHBOURS_WORTH / (NEIGHBOURS_WORTH + units_dof)
        return _Variance(
            known=variance_along(gradient, errors.known),
            pooled=pooled,
            total=evened * pooled,
            evening=np.sqrt(evened / ratio),
            pooled_dof=errors.pooled_dof,
            units_dof=units_dof,
        )

    def dof(self, is_a_mean: bool) -> np.ndarray:
        """Satterthwaite's rule.

        For a mean, all variance beyond the known counts as estimated from the units: bouts of events skew a mean,
        while in a difference the skew cancels.
        """
        not_from_units = self.known if is_a_mean else self.pooled
        from_pooling = (not_from_units - self.known).clip(0) / self.total
        from_units = (1 - not_from_units / self.total).clip(0)
        from_units = np.maximum(from_units, np.average(from_units, weights=self.total))
        inverse = from_units**2 / self.units_dof + from_pooling**2 / self.pooled_dof
        return 1 / inverse.clip(1 / MOST_DOF, 1 / self.units_dof)


def _students(deviate: float, dof: np.ndarray) -> np.ndarray:
    """The quantile of Student's t with the tail probability of this normal deviate."""
    from scipy.special import ndtr, stdtrit

    return -stdtrit(dof, ndtr(-deviate))
