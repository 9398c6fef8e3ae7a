"""A normal approximation to the posterior, with the scales at their medians.

Newton's method runs on the log likelihood averaged over that normal's own spread in eta (a variational fit). At the
mode alone, effects would shrink where classes are nearly separated or a level has few rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.families.family import Shape
from funcreg.families.shaped import Shaped, ShapePrior
from funcreg.models.scalar.mixed.equations import Products, Solution
from funcreg.models.scalar.mixed.scales import MEDIAN, Information, Scale
from funcreg.models.scalar.mixed.settling import (
    FIRST_SD,
    LONGEST_LOG_STEP,
    PACE_AFTER_KEEPING_ON,
    PACE_AFTER_TURNING,
    SETTLED_LOG_SD,
    USUAL_PACE,
)
from funcreg.models.scalar.mixed.stretching import covariance_root
from funcreg.models.scalar.shaped.equations import Equations, Sites
from funcreg.numerics.linear import TINY

MOST_ROUNDS = 100
MOST_HALVINGS = 12
SETTLED_ETA = 0.03  # in errors of that eta, on average
LONGEST_SHAPE_STEP = 1.0  # in prior sds
# The spread is that of so many draws and their mirror images. Many rows average their noise, and need fewer.
FEWEST_PAIRS = 6
MOST_PAIRS = 32
PAIRS_IN_ALL = 30_000
SPREAD_PACE = 0.6  # a wider spread raises the information, which narrows the spread again


@dataclass(frozen=True, kw_only=True)
class Likelihood:
    """Of the training rows. Here eta is rows x free x draws and lacks the offset, and z is the standardised shape."""

    family: Shaped
    y: np.ndarray
    offset: np.ndarray
    prior: ShapePrior

    def shape(self, z: np.ndarray) -> Shape:
        """From draws x shape."""
        return self.family.shape(self.y, self.prior.values(z))

    def whole(self, eta: np.ndarray) -> np.ndarray:
        """As the family takes it."""
        return self.offset[:, None] + (self.family.contrasts.T @ eta).transpose(1, 0, 2)

    def average(self, eta: np.ndarray, z: np.ndarray) -> float:
        return self.family.log_likelihood(self.y, self.whole(eta), self.shape(z[None])).mean(1).sum()

    def sites(self, eta: np.ndarray, z: np.ndarray) -> Sites:
        found = self.family.derivatives(self.y, self.whole(eta), self.prior.values(z))
        return Sites.about(eta.mean(2), z, found, self.family.contrasts, self.prior)


@dataclass(frozen=True, kw_only=True)
class Settled:
    equations: Equations
    sds: np.ndarray  # the layout's scales
    information: list[Information]  # on each of them
    sites: Sites
    products: Products
    solution: Solution
    eta: np.ndarray  # rows x free x draws
    last_step: float  # of eta, in its errors


@dataclass(frozen=True, kw_only=True)
class _Point:
    shared: np.ndarray
    own: np.ndarray  # levels x own

    def towards(self, other: "_Point", share: float) -> "_Point":
        return _Point(
            shared=self.shared + share * (other.shared - self.shared), own=self.own + share * (other.own - self.own)
        )

    def eta(self, equations: Equations) -> np.ndarray:
        return equations.eta(self.shared[None], self.own[None])


def settle(likelihood: Likelihood, equations: Equations, scales: list[Scale]) -> Settled:
    sds = np.full(len(scales), FIRST_SD)
    shared_sd, own_sd = equations.prior_sds(sds)
    point = _Point(shared=np.zeros(len(shared_sd)), own=np.zeros((len(equations.design.members), len(own_sd))))
    spread = np.zeros((1, 1, 1))
    pace = np.full(len(scales), USUAL_PACE)
    last_steps = np.zeros(len(scales))
    spread_pace = SPREAD_PACE
    last_widening = 0.0
    for _ in range(MOST_ROUNDS):
        eta = point.eta(equations)
        sites = likelihood.sites(eta + spread, point.shared[: equations.n_shape])
        products = equations.products(sites)
        solution = equations.solve(products, sds)
        newton = _Point(shared=solution.shared_mean, own=solution.own_mean * equations.prior_sds(sds)[1])
        new_spread = _spread(equations, solution, newton)
        step = (newton.eta(equations) - eta) / new_spread.std(2, keepdims=True).clip(TINY)
        settled = Settled(
            equations=equations,
            sds=sds,
            information=equations.information(solution, sds),
            sites=sites,
            products=products,
            solution=solution,
            eta=eta + spread,
            last_step=float(np.abs(step).mean()),
        )

        medians = [scale.quantiles(sd, own, MEDIAN)[0] for scale, sd, own in zip(scales, sds, settled.information)]
        steps = np.log(medians / sds).clip(-LONGEST_LOG_STEP, LONGEST_LOG_STEP)
        if np.abs(steps).max() < SETTLED_LOG_SD and settled.last_step < SETTLED_ETA:
            break
        point = _uphill(likelihood, equations, sds, spread, point, newton)
        pace = (pace * _change_of_pace(steps, last_steps)).clip(None, 1)
        last_steps = steps
        sds = sds * np.exp(pace * steps)
        # Where classes are separated, a fixed pace would swing between a wide spread and a narrow one for ever.
        widening = new_spread.std() - spread.std()
        spread_pace = min(spread_pace * float(_change_of_pace(widening, last_widening)), SPREAD_PACE)
        last_widening = widening
        spread = spread + spread_pace * (new_spread - spread)
    return settled


def stretched(settled: Settled) -> Settled:
    """With each grouping's shapes stretched along the directions in which its levels differ."""
    equations = settled.equations
    layout = equations.layout
    if not layout.groupings:
        return settled
    groupings = []
    for number, (terms, (sd,)) in enumerate(zip(layout.groupings, layout.column_sds(settled.sds[None]))):
        stretch = np.eye(terms.n_columns)
        for columns in terms.curve_columns():
            root = covariance_root(*equations.standardised_effects(settled.solution, settled.sds, number, columns))
            stretch[np.ix_(columns, columns)] = sd[columns, None] * root / sd[columns]
        groupings.append(replace(terms, columns=terms.columns.times(stretch)))
    equations = replace(equations, layout=replace(layout, groupings=groupings))
    products = equations.products(settled.sites)
    return replace(settled, equations=equations, products=products, solution=equations.solve(products, settled.sds))


def _change_of_pace(step: np.ndarray | float, last_step: np.ndarray | float) -> np.ndarray:
    return np.where(step * last_step < 0, PACE_AFTER_TURNING, PACE_AFTER_KEEPING_ON)


def _spread(equations: Equations, solution: Solution, mean: _Point) -> np.ndarray:
    """Of eta about its mean. Every round takes the same random numbers, so that the rounds can settle."""
    n_pairs = int(np.clip(PAIRS_IN_ALL // len(equations.design.level), FEWEST_PAIRS, MOST_PAIRS))
    shared, own = solution.draws(n_pairs, np.random.default_rng(0))
    deviations = equations.eta(shared - mean.shared, own - mean.own)
    return np.dstack([deviations, -deviations])


def _uphill(
    likelihood: Likelihood, equations: Equations, sds: np.ndarray, spread: np.ndarray, start: _Point, newton: _Point
) -> _Point:
    """Newton's step, halved until it raises the posterior."""
    shared_sd, own_sd = equations.prior_sds(sds)
    n_shape = equations.n_shape

    def height(point: _Point) -> float:
        squares = ((point.shared / shared_sd) ** 2).sum() + ((point.own / own_sd) ** 2).sum()
        return likelihood.average(point.eta(equations) + spread, point.shared[:n_shape]) - squares / 2

    to_beat = height(start)
    longest = LONGEST_SHAPE_STEP / np.abs(newton.shared - start.shared)[:n_shape].max(initial=LONGEST_SHAPE_STEP)
    for share in longest * 0.5 ** np.arange(MOST_HALVINGS):
        point = start.towards(newton, share)
        if height(point) >= to_beat:
            return point
    return start
