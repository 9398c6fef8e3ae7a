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
from funcreg.models.surface.misses import misses_of
from funcreg.models.surface.new_curves import learn_new_curves
from funcreg.models.surface.posterior import SurfacePosterior
from funcreg.models.surface.problem import SurfaceProblem, refuse_the_undetermined
from funcreg.models.surface.ridge import NO_SCALES, TAU_PRIOR, Ridge
from funcreg.models.surface.scales import quantiles_of, sampled_scales
from funcreg.models.surface.sharing import NOTHING_SHARED, Sharing
from funcreg.models.surface.stacking import STRETCHES, UNGROUPED_STRETCHES, Candidate, Stack, stacked
from funcreg.models.surface.units import Units, batches_of
from funcreg.models.surface.walks import COMPONENTS, ORDERS, Order, walk_of
from funcreg.models.surface.wording import BANDS, TAU_MEANING, description
from funcreg.numerics.linear import column_space, means_by, project_out

FIRST_ORDER = 1  # of the fit that the others start from
N_REFILLS = 8
# A spline would carry the error of a mostly empty stretch to points whose band is not widened.
MOST_SMOOTHED_WIDENING = 2


def fit_surface_model(
    problem: SurfaceProblem, written: tuple[str, ...], run: Run, journal: Journal
) -> SurfacePosterior:
    """`written` are the user's priors, which are not stretched."""
    names = [own.name for own in problem.predictors.whole]
    priors = with_defaults(parse_priors(written), {f"tau[{name}]": TAU_PRIOR for name in names})
    values = fill_gaps(problem.response, problem.design, journal)[0][:, 0]
    refuse_the_undetermined(problem, values)
    levels = [stratum.unit for stratum in problem.design.strata if stratum.name]
    first = _first_fit(problem, levels, values)
    values = _refilled(problem, first, values)
    sharing = Sharing.learn(levels, values - first.fitted(values))

    rng = np.random.default_rng(run.seed)
    candidates = _candidates(problem, sharing, may_stretch=not written)
    verdict = Verdict(method="exact", converged=True)
    parameters: dict[str, np.ndarray] = {}
    if names:
        ridges = [own.ridge for own in candidates]
        log_taus, verdict = _scales(ridges, values - first.of_slopes(values), list(priors.values()), run)
        candidates = [replace(own, log_taus=quantiles_of(draws, rng)) for own, draws in zip(candidates, log_taus)]
        for own, draws in zip(candidates, log_taus):
            weighting = ", ungrouped" if own.ridge.sharing is not sharing else ""
            prior = COMPONENTS if own.order == COMPONENTS else f"order {own.order}"
            parameters |= dict(zip((f"tau[{name}, {prior}{weighting}]" for name in names), np.exp(draws.T)))
    unit = batches_of(problem.design.independent_strata[0])
    stack = stacked(
        candidates, problem.rows.same, lambda fit: fit.held_out(values, unit)[0] * problem.is_seen, unit, rng
    )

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


def _ridge(problem: SurfaceProblem, order: Order, sharing: Sharing) -> Ridge:
    walks = [walk_of(own.field, A, order) for own, A in zip(problem.predictors.whole, problem.rows.whole)]
    return Ridge(fixed=problem.rows.fixed, walks=walks, sharing=sharing)


def _candidates(problem: SurfaceProblem, sharing: Sharing, may_stretch: bool) -> list[Candidate]:
    """With no scales yet. With no surface, they differ only in how they weigh the rows."""
    has_surfaces = bool(problem.rows.whole)
    candidates = []
    for order in ORDERS if has_surfaces else ORDERS[:1]:
        ridge = _ridge(problem, order, sharing)
        weightings = [(ridge, STRETCHES)]
        if sharing.levels:
            weightings.append((replace(ridge, sharing=NOTHING_SHARED), UNGROUPED_STRETCHES))
        for own, stretches in weightings:
            used = stretches if may_stretch and has_surfaces else (1.0,)
            candidates.append(Candidate(order=order, ridge=own, log_taus=NO_SCALES, stretches=used))
    return candidates


def _first_fit(problem: SurfaceProblem, levels: list[np.ndarray], values: np.ndarray) -> Estimator:
    """At the mode of its scales. The gaps, the slopes' part and what the rows share are learned from it."""
    rows = problem.rows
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


def _posterior(
    problem: SurfaceProblem, stack: Stack, values: np.ndarray, account: Account, rng: np.random.Generator
) -> SurfacePosterior:
    ridge = stack.ridge
    estimator = stack.estimator
    values = _refilled(problem, estimator, values)
    on_columns, slopes = estimator.coefficients(values)
    sources = _sources(problem, stack, values, rng)
    posterior = SurfacePosterior(
        account=account,
        sources=sources,
        shares=stack.shares if ridge.walks else {},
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


def _sources(problem: SurfaceProblem, stack: Stack, values: np.ndarray, rng: np.random.Generator) -> Sources:
    estimator = stack.estimator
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
        sharing=stack.ridge.sharing,
        units=[Units.of(stratum, problem.design, estimator, values) for stratum in strata],
        noise=noise,
        widening=1 / share_seen.clip(1 / len(values)),
        misses=misses_of(stack, problem.rows, values, rng),
    )
