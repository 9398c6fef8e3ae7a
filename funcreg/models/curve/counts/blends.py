"""A reported term as a weighted sum of rates or probabilities, each at one row of the design.

On the link's scale a term is one contrast. A difference between two rates is not, so it keeps its rows apart.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from funcreg.curves.dataset import covariates_alone
from funcreg.formula.design import Design
from funcreg.formula.reported import levels_of
from funcreg.formula.terms import Term

SLOPE_STEP = 0.01  # of the covariate's standard deviation, to each side
MOST_AVERAGED = 256  # combinations of levels: further factors are averaged on the link's scale

Choices = list[tuple[np.ndarray, float]]  # values of one variable, each with its weight


@dataclass(frozen=True, kw_only=True)
class Blend:
    rows: np.ndarray  # parts x design columns
    shares: np.ndarray  # parts

    @staticmethod
    def of_one(row: np.ndarray) -> "Blend":
        return Blend(rows=row[None], shares=np.ones(1))

    @staticmethod
    def sum_of(weighted: list[tuple["Blend", float]]) -> "Blend":
        """Rows that recur are joined."""
        rows, position = np.unique(np.vstack([blend.rows for blend, _ in weighted]), axis=0, return_inverse=True)
        shares = np.concatenate([weight * blend.shares for blend, weight in weighted])
        return Blend(rows=rows, shares=np.bincount(position.ravel(), shares))


def blends_of(terms: list[Term], design: Design) -> dict[str, Blend]:
    """Factors that a term does not name are averaged equally over their levels, and numbers are held at their means."""
    levels = {variable.name: levels_of(variable, design) for variable in design.variables}
    fitted = design.values_at(covariates_alone(design.training))
    factors = [variable.name for variable in design.variables if variable.levels]
    blends = {}
    for term in terms:
        choices: dict[str, Choices] = {name: [(levels[name][level], 1.0)] for name, level in term.given.items()}
        for effect in term.effects:
            name = effect.variable
            if effect.is_slope:
                step = SLOPE_STEP * fitted[name].std()
                choices[name] = [(design.typical[name] + side * step, side / (2 * step)) for side in (1, -1)]
            else:
                choices[name] = [(levels[name][str(effect.high)], 1.0), (levels[name][str(effect.low)], -1.0)]
        n_averaged = 1
        for name in factors:
            n_levels = len(levels[name])
            if name not in choices and n_averaged * n_levels <= MOST_AVERAGED:
                choices[name] = [(value, 1 / n_levels) for value in levels[name].values()]
                n_averaged *= n_levels
        blends[term.name] = _blend(choices, design)
    return blends


def _blend(choices: dict[str, Choices], design: Design) -> Blend:
    rows = []
    shares = []
    for combination in product(*choices.values()):
        rows.append(design.weights_at({name: value for name, (value, _) in zip(choices, combination)}))
        shares.append(np.prod([weight for _, weight in combination]))
    return Blend(rows=np.array(rows), shares=np.array(shares))
