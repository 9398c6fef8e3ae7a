"""y_i(t) = z_i' gamma(t) + sum of the integrals of x_i(s) beta(s, t) + sum of w_i(t) delta(t) + e_i(t)."""

from dataclasses import replace

import numpy as np

from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run
from funcreg.engine.verdict import Verdict
from funcreg.journal import Journal
from funcreg.models.curve.adaptive.crossing import noise_of
from funcreg.models.curve.gaps import fill_gaps
from funcreg.models.posterior import Account
from funcreg.models.surface.errors import Sources
from funcreg.models.surface.estimator import Estimator
from funcreg.models.surface.misses import Misses, misses_of
from funcreg.models.surface.new_curves import learn_new_curves
from funcreg.models.surface.posterior import SurfacePosterior
from funcreg.models.surface.problem import SurfaceProblem, refuse_the_undetermined
from funcreg.models.surface.ridge import TAU_PRIOR, Ridge
from funcreg.models.surface.scales import quantiles_of, sampled_scales
from funcreg.models.surface.sharing import Sharing
from funcreg.models.surface.stacking import STRETCHES, Candidate, Stack, stack_of, stacking_weights
from funcreg.models.surface.units import Units, batches_of
from funcreg.models.surface.walks import ORDERS, walk_of
from funcreg.models.surface.wording import BANDS, TAU_MEANING, description
from funcreg.numerics.linear import column_space, means_by, project_out

FIRST_ORDER = 1  # of the fit that the others start from
N_REFILLS = 8
# A spline would carry the error of a mostly empty stretch to points whose band is not widened.
MOST_SMOOTHED_WIDENING = 2
NO_SCALES = np.empty((1, 0))


def fit_surface_model(
    problem: SurfaceProblem, written: tuple[str, ...], run: Run, journal: Journal
) -> SurfacePosterior:
    """`written` are the user's priors, which are not stretched."""
    names = [own.name for own in problem.predictors.whole]
    priors = with_defaults(parse_priors(written), {f"tau[{name}]": TAU_PRIOR for name in names})
    values = fill_gaps(problem.response, problem.design, journal)[0][:, 0]
    refuse_the_undetermined(problem, values)
    first = _first_fit(problem, values)
    values = _refilled(problem, first, values)
    sharing = Sharing.learn(first.sharing.levels, values - first.fitted(values))

    rng = np.random.default_rng(run.seed)
    if names:
        ridges = [_ridge(problem, order, sharing) for order in ORDERS]
        log_taus, verdict = _scales(ridges, values - first.of_slopes(values), list(priors.values()), run)
        candidates = [
            Candidate(order=order, ridge=ridge, log_taus=quantiles_of(own, rng))
            for order, ridge, own in zip(ORDERS, ridges, log_taus)
        ]
        stack = _stacked(problem, candidates, (1.0,) if written else STRETCHES, values, rng)
        parameters = {
            f"tau[{name}, order {order}]": np.exp(draws)
            for order, own in zip(ORDERS, log_taus)
            for name, draws in zip(names, own.T)
        }
    else:
        ridge = Ridge(fixed=problem.rows.fixed, walks=[], sharing=sharing)
        stack = Stack(ridge=ridge, weights=ridge.weights(NO_SCALES), shares={}, assumed=None)
        verdict = Verdict(method="exact", converged=True)
        parameters = {}

    account = Account(
        model="surface",
        parameters=parameters,
        priors=priors,
        meanings=dict.fromkeys(priors, TAU_MEANING),
        verdict=verdict,
        description=description(problem, stack),
        bands=BANDS,
        prints_parameters=False,
    )
    return _posterior(problem, stack, values, account, rng)


def _ridge(problem: SurfaceProblem, order: int, sharing: Sharing) -> Ridge:
    walks = [walk_of(own.field, A, order) for own, A in zip(problem.predictors.whole, problem.rows.whole)]
    return Ridge(fixed=problem.rows.fixed, walks=walks, sharing=sharing)


def _first_fit(problem: SurfaceProblem, values: np.ndarray) -> Estimator:
    """At the mode of its scales. The gaps, the slopes' part and what the rows share are learned from it."""
    rows = problem.rows
    levels = [stratum.unit for stratum in problem.design.strata if stratum.name]
    sharing = Sharing.learn(levels, project_out(column_space(rows.fixed), values))
    without_surfaces = Ridge(fixed=rows.fixed, walks=[], sharing=sharing).estimator(NO_SCALES, rows.same)
    if not rows.whole:
        return without_surfaces
    ridge = _ridge(problem, FIRST_ORDER, sharing)
    evidence = ridge.evidence(values - without_surfaces.of_slopes(values))
    return ridge.estimator(np.array([[own.best_log_tau for own in evidence]]), rows.same)


def _refilled(problem: SurfaceProblem, estimator: Estimator, values: np.ndarray) -> np.ndarray:
    """A gap gets its fitted value plus the curve's own interpolated residual."""
    response = problem.response
    for _ in range(N_REFILLS if np.isnan(response.values).any() else 0):
        fitted = estimator.fitted(values)
        residuals = replace(response, values=response.values - fitted[:, None])
        values = fitted + fill_gaps(residuals, problem.design, Journal(quiet=True))[0][:, 0]
    return values


def _scales(ridges: list[Ridge], values: np.ndarray, priors: list[Prior], run: Run) -> tuple[list[np.ndarray], Verdict]:
    """For each ridge, draws x surfaces of log tau. One run of Stan serves them all."""
    evidence = [own for ridge in ridges for own in ridge.evidence(values)]
    log_taus, verdict = sampled_scales(evidence, priors * len(ridges), run)
    return np.split(log_taus, len(ridges), axis=1), verdict


def _stacked(
    problem: SurfaceProblem,
    candidates: list[Candidate],
    stretches: tuple[float, ...],
    values: np.ndarray,
    rng: np.random.Generator,
) -> Stack:
    unit = batches_of(problem.design.independent_strata[0])
    weights = []
    residuals = []
    for own in candidates:
        fits = [own.ridge.estimator(own.log_taus + np.log(stretch), problem.rows.same) for stretch in stretches]
        weights.append([fit.weights for fit in fits])
        residuals += [fit.held_out(values, unit)[0] * problem.is_seen for fit in fits]
    shares = stacking_weights(np.array(residuals), unit, rng).reshape(len(candidates), len(stretches))
    return stack_of(candidates, [np.tensordot(share, own, 1) for share, own in zip(shares, weights)], shares.sum(1))


def _posterior(
    problem: SurfaceProblem, stack: Stack, values: np.ndarray, account: Account, rng: np.random.Generator
) -> SurfacePosterior:
    ridge = stack.ridge
    estimator = Estimator(columns=ridge.columns, weights=stack.weights, same=problem.rows.same, sharing=ridge.sharing)
    values = _refilled(problem, estimator, values)
    on_columns, slopes = estimator.coefficients(values)
    sources = _sources(problem, estimator, values, misses_of(stack, problem.rows, estimator, values, rng))
    posterior = SurfacePosterior(
        account=account,
        sources=sources,
        shares=stack.shares,
        on_columns=on_columns,
        slopes=slopes,
        shapes=[walk.shapes for walk in ridge.walks],
        largest=float(np.abs(values).max()),
        bases=[None] * (1 + len(slopes) + len(ridge.walks)),
        new_curves=learn_new_curves(problem, ridge, sources, values),
    )
    if sources.widening.max() > MOST_SMOOTHED_WIDENING:
        return posterior
    return posterior.smoothed(problem.terms, problem.response.unit_holes)


def _sources(problem: SurfaceProblem, estimator: Estimator, values: np.ndarray, misses: Misses) -> Sources:
    response = problem.response
    strata = problem.design.independent_strata
    noise = np.zeros(values.shape[1])
    if len(strata) > 1:
        noise = len(values) * (noise_of(problem.design, values - estimator.fitted(values)) ** 2).sum(0)
    # In the condition that has the fewest values at a point.
    share_seen = means_by(problem.design.cell, problem.is_seen.astype(float)).min(0)
    return Sources(
        t=response.on_unit_axis(response.t),
        estimator=estimator,
        units=[Units.of(stratum, problem.design, estimator, values) for stratum in strata],
        noise=noise,
        widening=1 / share_seen.clip(1 / len(values)),
        misses=misses,
    )
