"""The covariances of sparse curves: a factor model in a few splines, refitted for the jackknife."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted
from funcreg.models.components.choosing import CLOSELY, best_factors, best_functions
from funcreg.models.components.latent import Seen, fitted, latents_of, times
from funcreg.models.components.layout import BETWEEN, WITHIN, Layout
from funcreg.models.components.metric import metric_of
from funcreg.models.components.modes import Decomposition, Level, eigen
from funcreg.models.components.sessions import Sessions
from funcreg.numerics.linear import RANK_TOLERANCE, TINY, column_space, first_of_each, sums_by
from funcreg.numerics.splines import SplineBasis

SIZES = (4, 5, 6, 8, 11, 15)  # of the modes' spline
MEAN_SIZES = (4, 6, 8, 11, 15, 20, 27)
MOST_FUNCTIONS = 48  # over all channels
MOST_COEFFICIENTS = 1000  # of the formula, times the functions
FEWEST_LINKING_CURVES = 10  # with two points or more: only they show how one time goes with another
POINTS_A_FUNCTION = 10  # at least, for the mean's spline
MOST_BLOCKS = 20  # of the jackknife, each a refit
MOST_REFITTED_CURVES = 2000  # for those refits and for choosing the model; only the last fit takes more
VAGUE = 0.01  # the prior precision of a spline's coefficient; that of a step between two is 1


@dataclass(frozen=True, kw_only=True)
class Pointwise:
    """Variances along the axis. Each is replicates x channels x points."""

    between: np.ndarray
    within: np.ndarray  # with the noise
    sessions: np.ndarray | None  # channels x points, with no replicates: the part of `within` that a session shares


@dataclass(frozen=True, kw_only=True)
class _Part:
    """One level of a fit, in the coefficients of the functions."""

    covariance: np.ndarray  # replicates x functions x functions
    coefficients: np.ndarray  # curves x functions: this level's part of each
    n_real: int  # the factors that stand out from chance


@dataclass(frozen=True, kw_only=True)
class _Fit:
    mean: np.ndarray  # functions x columns
    between: _Part
    within: _Part
    noise: np.ndarray  # replicates x channels


def decompose(
    curves: Trajectories, layout: Layout, sessions: Sessions | None, weighing: str | None
) -> tuple[Decomposition, Pointwise]:
    _check(curves, layout)
    mean, residuals = _less_a_mean(curves)
    sd = np.sqrt(np.nanmean(residuals**2, axis=(0, 2)))
    residuals /= sd[:, None]
    finest = sessions.of_trials if sessions else layout
    is_tried = layout.first_subjects(MOST_REFITTED_CURVES)
    splines = _splines(curves, layout)
    candidates = (_seen(own, curves, residuals, finest).take(is_tried) for own in splines)
    spline = splines[best_functions(candidates, finest)]
    seen = _seen(spline, curves, residuals, finest)
    of_trials = _fit(seen, finest, is_tried)
    fit = _across_sessions(of_trials, seen, sessions, is_tried) if sessions else of_trials

    functions = np.kron(np.diag(sd), spline.at(curves.on_unit_axis(curves.t)))  # (channels x points) x functions
    noise = (fit.noise * sd**2)[:, :, None]
    of_sessions = fit.within.covariance - of_trials.within.covariance
    pointwise = Pointwise(
        between=_variances(functions, fit.between.covariance, mean.shape),
        within=_variances(functions, fit.within.covariance, mean.shape) + noise,
        sessions=_variances(functions, of_sessions, mean.shape)[0] if sessions else None,
    )
    metric = metric_of(curves, pointwise.between[0] + pointwise.within[0], weighing)
    weighted = functions * metric.root.reshape(-1, 1)
    directions = column_space(weighted).T
    onto = directions @ weighted
    levels = [_level(BETWEEN, fit.between, onto)]
    if layout.has_repeats:
        levels.append(_level(WITHIN, fit.within, onto))
    decomposition = Decomposition(
        mean=mean + (functions @ fit.mean @ seen.effects.mean(0)).reshape(mean.shape),
        metric=metric,
        directions=directions,
        levels=levels,
        noise=float((noise[0] * metric.root**2).sum()),
        in_words=_in_words(spline),
    )
    return decomposition, pointwise


def _splines(curves: Trajectories, layout: Layout) -> list[SplineBasis]:
    """Those that the modes might be made of, the smallest first."""
    times = curves.on_unit_axis(curves.times[~np.isnan(curves.times)])
    return [SplineBasis.of_size(size, times, curves.is_cyclic) for size in _sizes(curves, layout)]


def _variances(functions: np.ndarray, covariances: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Replicates x channels x points: the diagonal of F C F'."""
    return (functions @ covariances * functions).sum(2).reshape(-1, *shape).clip(0)


def _in_words(spline: SplineBasis) -> str:
    return (
        f"The sparse curves were fitted by maximum likelihood as a factor model in {spline.size} cubic B-splines "
        "with white noise, and a mode was kept only if it raised the likelihood by more than chance would. "
        "Scores are conditional expectations."
    )


def _fit(seen: Seen, layout: Layout, is_tried: np.ndarray) -> _Fit:
    """The factors are chosen, and the jackknife is run, on the curves that are tried. The estimate uses all."""
    some = seen.take(is_tried)
    factors, (n_between, n_within) = best_factors(some, layout)
    block = layout.subject[is_tried] % MOST_BLOCKS
    refits = [fitted(some.take(block != own), factors, CLOSELY) for own in range(block.max() + 1)]
    factors = fitted(seen, factors, CLOSELY)
    fits = [factors, *refits]
    share_tried = float(is_tried.mean())
    between = _replicates([fit.between @ fit.between.T for fit in fits], share_tried)
    between *= len(layout.n_trials) / layout.between_dof.sum()  # maximum likelihood forgets what the means took
    within = _replicates([fit.within @ fit.within.T for fit in fits], share_tried)
    latents = latents_of(seen, factors)
    return _Fit(
        mean=factors.mean,
        between=_Part(
            covariance=between, coefficients=latents.between[layout.unit] @ factors.between.T, n_real=n_between
        ),
        within=_Part(covariance=within, coefficients=latents.within @ factors.within.T, n_real=n_within),
        noise=_replicates([fit.noise for fit in fits], share_tried),
    )


def _across_sessions(of_trials: _Fit, seen: Seen, sessions: Sessions, is_tried: np.ndarray) -> _Fit:
    """A second fit takes all points of a session as one curve. What it does not find between subjects is within."""
    session = sessions.of_trials.unit
    upper = sessions.of_means
    mean = seen.effects @ of_trials.mean.T
    moments = seen.moments - times(seen.grams, mean)
    pooled = replace(
        seen,
        grams=sums_by(session, seen.grams.reshape(len(session), -1)).reshape(-1, *seen.grams.shape[1:]),
        moments=sums_by(session, moments),
        squares=sums_by(session, seen.squares - (mean * (seen.moments + moments)) @ seen.in_set),
        counts=sums_by(session, seen.counts.astype(float)),
        unit=upper.unit,
        effects=upper.effects * np.sqrt(len(upper.unit)),
        unit_effects=upper.between_effects,
    )
    of_means = _fit(pooled, upper, is_tried[first_of_each(session)])
    between = replace(of_means.between, coefficients=of_means.between.coefficients[session])
    within = _Part(
        covariance=of_trials.between.covariance + of_trials.within.covariance - between.covariance,
        coefficients=of_trials.between.coefficients + of_trials.within.coefficients - between.coefficients,
        n_real=max(of_trials.within.n_real, of_means.within.n_real),
    )
    return replace(of_trials, between=between, within=within)


def _replicates(estimates: list[np.ndarray], share_tried: float) -> np.ndarray:
    """Refits to a share of the curves scatter more than refits to all would, by the root of that share."""
    replicates = np.array(estimates)
    if share_tried < 1:
        replicates[1:] = replicates[0] + np.sqrt(share_tried) * (replicates[1:] - replicates[1:].mean(0))
    return replicates


def _check(curves: Trajectories, layout: Layout) -> None:
    n_linking = int((curves.coverage.n_points > 1).sum())
    if n_linking < FEWEST_LINKING_CURVES:
        raise InputError(
            f"The curves are sparse, and there are {counted(n_linking, 'curve')} with two points or more. "
            f"At least {FEWEST_LINKING_CURVES} are needed to tell modes from noise."
        )
    if not _sizes(curves, layout):
        raise InputError(
            f"Sparse curves can have at most {MOST_FUNCTIONS // SIZES[0]} channels, and "
            f"{MOST_COEFFICIENTS // SIZES[0]} channels times columns of the formula. "
            "Choose some with --value, or simplify the formula."
        )


def _sizes(curves: Trajectories, layout: Layout) -> list[int]:
    most_functions = min(MOST_FUNCTIONS, MOST_COEFFICIENTS // layout.effects.shape[1])
    return [size for size in SIZES if size * len(curves.channels) <= most_functions and size <= len(curves.t)]


def _less_a_mean(curves: Trajectories) -> tuple[np.ndarray, np.ndarray]:
    """The mean, channels x points, and the curves less it. It may have finer detail than the modes."""
    mean = np.empty((len(curves.channels), len(curves.t)))
    residuals = curves.values.copy()
    for channel, name in enumerate(curves.channels):
        is_seen = ~np.isnan(curves.values[:, channel])
        y = curves.values[:, channel][is_seen]
        mean[channel], left = _mean_spline(curves.on_unit_axis(curves.times[is_seen]), y, curves)
        if np.abs(left).max() <= RANK_TOLERANCE * np.abs(y).max():
            raise InputError(f"'{name}' is the same in all curves, so it has no modes of variation.")
        residuals[:, channel][is_seen] = left
    return mean, residuals


def _mean_spline(times: np.ndarray, y: np.ndarray, curves: Trajectories) -> tuple[np.ndarray, np.ndarray]:
    """By least squares, with its size chosen by BIC: its values on the curves' axis, and the residuals of y."""
    t = curves.on_unit_axis(curves.t)
    largest = max(min(len(t), len(y) // POINTS_A_FUNCTION), MEAN_SIZES[0])
    least_bic = np.inf
    for size in (size for size in MEAN_SIZES if size <= largest):
        spline = SplineBasis.of_size(size, times, curves.is_cyclic)
        basis = spline.at(times)
        coefficients = np.linalg.lstsq(basis, y - y.mean())[0]
        left = y - y.mean() - basis @ coefficients
        bic = len(y) * np.log(max(left @ left, TINY)) + size * np.log(len(y))
        if bic < least_bic:
            least_bic = bic
            best = y.mean() + spline.at(t) @ coefficients, left
    return best


def _seen(spline: SplineBasis, curves: Trajectories, residuals: np.ndarray, layout: Layout) -> Seen:
    n_curves, n_channels, _ = residuals.shape
    is_seen = ~np.isnan(residuals)
    y = np.nan_to_num(residuals)
    times = np.nan_to_num(curves.on_unit_axis(curves.times))
    basis = spline.at(times.ravel()).reshape(*times.shape, spline.size)
    by_channel = (basis[:, None] * is_seen[..., None]).mT @ basis[:, None]
    grams = np.einsum("ncjk,cd->ncjdk", by_channel, np.eye(n_channels))
    steps = np.diff(np.eye(spline.size), axis=0)
    return Seen(
        grams=grams.reshape(n_curves, n_channels * spline.size, -1),
        moments=(y @ basis).reshape(n_curves, -1),
        squares=(y**2).sum(2),
        counts=is_seen.sum(2),
        in_set=np.eye(n_channels).repeat(spline.size, axis=0),
        penalty=np.kron(np.eye(n_channels), steps.T @ steps + VAGUE * np.eye(spline.size)),
        unit=layout.unit,
        effects=layout.effects * np.sqrt(n_curves),
        unit_effects=layout.between_effects,
    )


def _level(name: str, part: _Part, onto: np.ndarray) -> Level:
    variances, vectors = eigen(onto @ part.covariance @ onto.T)
    variances = variances.clip(0)
    return Level(
        name=name,
        variances=variances,
        vectors=vectors,
        total=variances.sum(1),
        is_real=np.arange(variances.shape[1]) < part.n_real,
        coordinates=part.coefficients @ onto.T,
    )
