"""Fitting function-on-function regression, as a stack of ridge regressions at each point of the response.

y_i(t) = z_i' gamma(t) + sum of the integrals of x_i(s) beta(s, t) + sum of w_i(t) delta(t) + e_i(t)
"""

from dataclasses import replace

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.engine.priors import Prior, parse_priors, with_defaults
from funcreg.engine.sampling import Run
from funcreg.engine.verdict import Verdict
from funcreg.formula.design import Design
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
    values = _filled(problem.response, problem.design, journal)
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
        parameters = _named_draws(names, candidates, log_taus, sharing)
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


def _filled(curves: Trajectories, design: Design, journal: Journal) -> np.ndarray:
    """Rows x points: their one channel, with no gaps."""
    values, _ = fill_gaps(curves, design, journal)
    return values[:, 0]


def _refilled(problem: SurfaceProblem, estimator: Estimator, values: np.ndarray) -> np.ndarray:
    """A gap gets its fitted value plus the curve's own interpolated residual."""
    response = problem.response
    if problem.is_seen.all():
        return values
    for _ in range(N_REFILLS):
        fitted = estimator.fitted(values)
        residuals = replace(response, values=response.values - fitted[:, None])
        values = fitted + _filled(residuals, problem.design, Journal(quiet=True))
    return values


def _scales(ridges: list[Ridge], values: np.ndarray, priors: list[Prior], run: Run) -> tuple[list[np.ndarray], Verdict]:
    """For each ridge, draws x surfaces of log tau. One run of Stan serves them all."""
    evidence = [own for ridge in ridges for own in ridge.evidence(values)]
    log_taus, verdict = sampled_scales(evidence, priors * len(ridges), run)
    return np.split(log_taus, len(ridges), axis=1), verdict


def _named_draws(
    surfaces: list[str], candidates: list[Candidate], log_taus: list[np.ndarray], sharing: Sharing
) -> dict[str, np.ndarray]:
    """Of each candidate's tau for each surface, as parameters.csv calls them."""
    named = {}
    for candidate, draws in zip(candidates, log_taus):
        prior = COMPONENTS if candidate.order == COMPONENTS else f"order {candidate.order}"
        weighting = "" if candidate.ridge.sharing is sharing else ", ungrouped"
        for surface, tau in zip(surfaces, np.exp(draws.T)):
            named[f"tau[{surface}, {prior}{weighting}]"] = tau
    return named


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
