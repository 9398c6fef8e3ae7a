"""Finding the warp that lays each curve over a template.

    curve(t + delay(t)) = offset + scale * template(t) + residual(t)

Each channel has an offset and a scale of its own, so that size is not taken for timing. All share the delay.
"""

from dataclasses import dataclass

import numpy as np

from funcreg.numerics.linear import TINY, TINY_SD, evenly
from funcreg.numerics.searching import Found, Search
from funcreg.numerics.shapes import centred, dot, scale_of
from funcreg.numerics.warps import Axis, Interpolant, Warps

# Times the mean information on a function's weight. Stiff warps first find the broad movement, and supple ones then
# the detail: a fixed penalty either shrinks real delays or leaves large ones unfound.
STIFFEST = 1
SUPPLEST = 0.003
LEARNING_PENALTIES = np.r_[np.geomspace(STIFFEST, SUPPLEST, 14), np.full(2, SUPPLEST)]  # one for each round
MATCHING_PENALTIES = np.r_[np.geomspace(STIFFEST, SUPPLEST, 8), np.full(4, SUPPLEST)]  # a fixed template needs fewer
SHIFT_PENALTY = 0.001  # a straight line that is shifted is only raised, so nothing else would hold it
NOISE_PENALTY = 0.3  # a further one on all but the broadest movement, times the squared noise
DAMPING = 0.7  # whole steps overshoot, to and fro, where a curve is steeper than the template
LEAST_MISFIT = 0.001  # of a channel's variance, so that no channel has all the say
N_SEARCHES = 4
N_TRIED_AS_TYPICAL = 8
N_JUDGES_OF_THE_TYPICAL = 100
BETTER_START = 0.02  # in mean correlation: for less, the start from the mean is kept, as it rests on no single curve


@dataclass(frozen=True, kw_only=True)
class Template:
    """The aligned shapes' mean, and how well their slopes agree with it.

    Where they do not, a chance ripple in the mean would draw the noise to itself, and grow with every round. So warps
    are led by the points of agreement, and are stiffer the more noise there is.
    """

    mean: np.ndarray  # channels x points
    # Channels x points: the share of the squared slope that the curves have in common, times the channel's precision.
    agreement: np.ndarray
    noise: float  # the squared slope that they do not have in common, over that which they do

    @staticmethod
    def of(values: np.ndarray, is_seen: np.ndarray, axis: Axis, precision: np.ndarray) -> "Template":
        slopes = axis.slopes(values)
        common = _mean_of(slopes, is_seen) ** 2
        total = _mean_of(slopes**2, is_seen).clip(TINY)
        # A rough channel leads the warps little, and so must not stiffen them much.
        weights = precision * common.sum(1) / total.sum(1)
        noise = weights @ (total - common).sum(1) / max(weights @ common.sum(1), TINY_SD)
        agreement = precision[:, None] * common / total
        return Template(mean=_mean_shape(values, is_seen), agreement=agreement, noise=float(noise))


@dataclass(frozen=True, kw_only=True)
class Match:
    """Curves as they lie over a template. Both arrays are curves x channels x points, and zero in the gaps."""

    deviations: np.ndarray  # from each curve's own level
    fitted: np.ndarray  # the template, scaled to each

    @staticmethod
    def of(values: np.ndarray, is_seen: np.ndarray, template: np.ndarray) -> "Match":
        deviations = centred(values, is_seen)
        shape = centred(template, is_seen)
        return Match(deviations=deviations, fitted=scale_of(deviations, shape) * shape)

    def likeness(self, template: np.ndarray) -> np.ndarray:
        """The share of each curve's variance that the template explains. A channel counts as far as curves agree."""
        weights = template.var(1)
        explained = dot(self.fitted, self.fitted)[..., 0] @ weights
        return explained / (dot(self.deviations, self.deviations)[..., 0] @ weights).clip(TINY)


@dataclass(frozen=True, kw_only=True)
class Registered:
    delays: np.ndarray  # curves x points
    likeness: np.ndarray  # curves: to the template, under those delays
    found: Found  # by the search that they started from


class GaussNewton:
    """A step for all curves at once.

        (J'W J + P) step = -(J'W residual + P weights),   J = the template's slope times each function

    W is the agreement. With the template's slope, and not each curve's own, a warp gains nothing by squeezing away
    what does not match.
    """

    def __init__(self, template: Template, warps: Warps) -> None:
        J = warps.axis.slopes(template.mean) * warps.functions[:, None]  # functions x channels x points
        self.WJ = (template.agreement * J).reshape(len(J), -1)
        # What an offset and a scale can do as well tells nothing of timing.
        shape = template.mean - template.mean.mean(1, keepdims=True)
        J_free = J - J.mean(2, keepdims=True) - shape * dot(J, shape) / dot(shape, shape).clip(TINY)
        self.information = J_free.reshape(len(J), -1) @ self.WJ.T

        usual = abs(np.diag(self.information).mean())
        self.roughness = usual * warps.half_waves**2
        against_noise = usual * NOISE_PENALTY * template.noise**2 * (warps.half_waves - 1).clip(0) ** 2
        against_drift = SHIFT_PENALTY * (J[0].ravel() @ self.WJ[0]) * (warps.half_waves == 0)
        self.least_penalty = against_noise + against_drift + TINY_SD

    def improved(self, weights: np.ndarray, match: Match, penalty: float) -> np.ndarray:
        P = np.diag(penalty * self.roughness + self.least_penalty)
        residuals = (match.deviations - match.fitted).reshape(len(weights), -1)
        gradient = residuals @ self.WJ.T + weights @ P
        return weights - DAMPING * gradient @ np.linalg.inv(self.information + P)


def learn_template(shapes: np.ndarray, warps: Warps) -> Template:
    """Aligning the shapes to their mean, and taking their mean, in turn."""
    start = _best_start(shapes, warps)
    curves = Interpolant(warps.axis, shapes[~start.is_upside_down])
    weights = _centred_weights(start.weights[~start.is_upside_down], warps)
    precision = _precision(*curves.at(warps.times(weights)))
    for penalty in LEARNING_PENALTIES:
        values, is_seen = curves.at(warps.times(weights))
        template = Template.of(values, is_seen, warps.axis, precision)
        improved = GaussNewton(template, warps).improved(weights, Match.of(values, is_seen, template.mean), penalty)
        weights = warps.kept_increasing(improved - improved.mean(0))
    return Template.of(*curves.at(warps.times(weights)), warps.axis, precision)


def find_warps(shapes: np.ndarray, template: Template, warps: Warps) -> Registered:
    """No curve affects another."""
    curves = Interpolant(warps.axis, shapes)
    found = Search(warps).best(shapes, template.mean)
    weights = found.weights
    newton = GaussNewton(template, warps)
    for penalty in MATCHING_PENALTIES:
        match = Match.of(*curves.at(warps.times(weights)), template.mean)
        weights = warps.kept_increasing(newton.improved(weights, match, penalty))
    match = Match.of(*curves.at(warps.times(weights)), template.mean)
    return Registered(delays=warps.delays(weights), likeness=match.likeness(template.mean), found=found)


def composed(delays: np.ndarray, first: np.ndarray, axis: Axis) -> np.ndarray:
    """The delays of moving each point by `first`, which all curves share, and then by each curve's own."""
    moved, _ = Interpolant(axis, delays[:, None]).at(np.broadcast_to(axis.t + first, delays.shape))
    return first + moved[:, 0]


def _precision(values: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    """Of each channel, so that a steady one is not bent to suit an unsteady one.

    It is taken once, before the supple warps: a channel that led those would gain by it, and then lead them more.
    """
    match = Match.of(values, is_seen, _mean_shape(values, is_seen))
    misfit = _mean_of((match.deviations - match.fitted) ** 2, is_seen).mean(1)
    return 1 / (misfit + LEAST_MISFIT)


def _mean_shape(values: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    """Where only some curves are seen, their own levels and sizes must not make a step in it."""
    mean = _mean_of(values, is_seen)
    if is_seen.all():
        return mean
    match = Match.of(values, is_seen, mean)
    return mean + _mean_of(match.deviations - match.fitted, is_seen)


def _mean_of(values: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    """Where no curve was seen, their bridges and end values stand in."""
    if is_seen.all():
        return values.mean(0)
    n_seen = is_seen.sum(0)
    return np.where(n_seen, (values * is_seen).sum(0) / n_seen.clip(1), values.mean(0))


def _best_start(shapes: np.ndarray, warps: Warps) -> Found:
    """The mean of two clusters that lie far apart is like neither, so a single curve is tried as well."""
    search = Search(warps)
    curves = Interpolant(warps.axis, shapes)
    judges = shapes[evenly(len(shapes), N_JUDGES_OF_THE_TYPICAL)]
    tried = curves.values[evenly(len(shapes), N_TRIED_AS_TYPICAL)]
    typical = max(tried, key=lambda own: search.best(judges, own).correlation.mean())

    def upright(template: np.ndarray) -> Found:
        """The template is turned over if most curves are."""
        found = search.best(shapes, template)
        return search.best(shapes, -template) if found.is_upside_down.mean() > 1 / 2 else found

    def settled(template: np.ndarray) -> Found:
        found = upright(template)
        for _ in range(N_SEARCHES - 1):
            is_upright = ~found.is_upside_down
            weights = _centred_weights(found.weights[is_upright], warps)
            mean = _mean_of(*Interpolant(warps.axis, shapes[is_upright]).at(warps.times(weights)))
            earlier = found
            found = upright(mean)
            if np.array_equal(found.weights, earlier.weights):
                break
        return found

    from_mean = settled(_mean_of(curves.values, ~curves.is_missing))
    from_typical = settled(typical)
    is_better = from_typical.correlation.mean() > from_mean.correlation.mean() + BETTER_START
    return from_typical if is_better else from_mean


def _centred_weights(weights: np.ndarray, warps: Warps) -> np.ndarray:
    """About their mean. The shifts of a cycle are first counted from the widest stretch that holds none."""
    period = warps.axis.period
    if period:
        shifts = np.sort(weights[:, 0])
        first = shifts[np.diff(shifts, prepend=shifts[-1] - period).argmax()]
        weights = weights.copy()
        weights[weights[:, 0] < first, 0] += period
    return warps.kept_increasing(weights - weights.mean(0))
