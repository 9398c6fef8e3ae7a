"""A normal approximation to the posterior, with the scales at their medians.

Newton's method runs on the log likelihood averaged over that normal's own spread in eta (a variational fit). At the
mode alone, effects would shrink where classes are nearly separated or a level has few rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.families.family import Shape
from funcreg.families.shaped import Shaped, ShapePrior
from funcreg.models.scalar.mixed.equations import Products, Solution
from funcreg.models.scalar.mixed.layout import Layout
from funcreg.models.scalar.mixed.scales import Information, Scale
from funcreg.models.scalar.mixed.settling import (
    SETTLED_LOG_SD,
    ScaleSearch,
    change_of_pace,
)
from funcreg.models.scalar.mixed.stretching import stretched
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

    @property
    def layout(self) -> Layout:
        return self.equations.layout

    def with_stretched_shapes(self) -> "Settled":
        """With each grouping's shapes stretched along the directions in which its levels differ."""
        if not self.layout.groupings:
            return self
        layout = stretched(self.layout, self.solution, self.sds)
        equations = replace(self.equations, layout=layout)
        products = equations.products(self.sites)
        return replace(self, equations=equations, products=products, solution=layout.solve(products, self.sds))


@dataclass(frozen=True, kw_only=True)
class _Point:
    """A value of every coefficient."""

    shared: np.ndarray
    own: np.ndarray  # levels x own

    def towards(self, other: "_Point", share: float) -> "_Point":
        return _Point(
            shared=self.shared + share * (other.shared - self.shared), own=self.own + share * (other.own - self.own)
        )

    def eta(self, equations: Equations) -> np.ndarray:
        return equations.eta(self.shared[None], self.own[None])


def settle(likelihood: Likelihood, equations: Equations, scales: list[Scale]) -> Settled:
    layout = equations.layout
    search = ScaleSearch(scales)
    shared_sd, own_sd = layout.prior_sds(search.sds)
    point = _Point(shared=np.zeros(len(shared_sd)), own=np.zeros((len(equations.design.members), len(own_sd))))
    spread = np.zeros((1, 1, 1))  # of eta about its mean: rows x free x draws
    spread_pace = SPREAD_PACE
    last_widening = 0.0
    for _ in range(MOST_ROUNDS):
        sds = search.sds
        eta = point.eta(equations)
        sites = likelihood.sites(eta + spread, point.shared[: layout.n_shape])
        products = equations.products(sites)
        solution = layout.solve(products, sds)
        newton = _Point(shared=solution.shared_mean, own=solution.own_mean * layout.prior_sds(sds)[1])
        new_spread = _spread(equations, solution, newton)
        step = (newton.eta(equations) - eta) / new_spread.std(2, keepdims=True).clip(TINY)
        settled = Settled(
            equations=equations,
            sds=sds,
            information=layout.information(solution, sds),
            sites=sites,
            products=products,
            solution=solution,
            eta=eta + spread,
            last_step=float(np.abs(step).mean()),
        )

        steps = search.log_steps(settled.information)
        if np.abs(steps).max() < SETTLED_LOG_SD and settled.last_step < SETTLED_ETA:
            break
        point = _uphill(likelihood, equations, sds, spread, point, newton)
        search.move(steps)
        # Where classes are separated, a fixed pace would swing between a wide spread and a narrow one for ever.
        widening = new_spread.std() - spread.std()
        spread_pace = min(spread_pace * float(change_of_pace(widening, last_widening)), SPREAD_PACE)
        last_widening = widening
        spread = spread + spread_pace * (new_spread - spread)
    return settled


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
    shared_sd, own_sd = equations.layout.prior_sds(sds)
    n_shape = equations.layout.n_shape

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
