"""Ordered classes, by proportional odds:  P(y <= j) = inv_logit(cut[j] - eta).

The cuts average zero, since eta has an intercept. The shape is the logs of the gaps between them.
"""

from itertools import pairwise

import numpy as np

from funcreg.families.classes import ClassFamily
from funcreg.families.family import Family, Outcomes, Shape
from funcreg.families.grades import grades_in_order
from funcreg.families.shaped import Derivatives, ShapePrior
from funcreg.journal import Journal
from funcreg.numerics.linear import TINY

# Of the logs of the gaps, about those that the shares of the classes give. Good predictors widen all gaps together.
COMMON_LOG_SD = 1.5
OWN_LOG_SD = 1.0


class Ordinal(ClassFamily):
    name = "ordinal"
    stan_code = 2
    scale_of_effects = "the log odds of a higher "

    def suited_to(self, outcomes: Outcomes, stated_event: str | None, journal: Journal) -> Family:
        classes = grades_in_order(outcomes, self.checked_classes(outcomes, stated_event))
        journal.note(f"The classes of '{outcomes.variable.name}' are ordered as {' < '.join(classes)}.")
        return self.with_classes(classes)

    def level(self, y: np.ndarray, offset: np.ndarray) -> float:
        return -self._marginal_cuts(y).mean() - offset.mean()

    def shape_prior(self, y: np.ndarray) -> ShapePrior:
        log_gaps = np.log(np.diff(self._marginal_cuts(y)))
        covariance = COMMON_LOG_SD**2 + OWN_LOG_SD**2 * np.eye(len(log_gaps))
        return ShapePrior(centre=log_gaps, root=np.linalg.cholesky(covariance))

    def shape(self, y: np.ndarray, values: np.ndarray) -> Shape:
        return {"cuts": np.exp(values) @ self._gaps_to_cuts.T}

    def parameters(self, shape: Shape) -> dict[str, np.ndarray]:
        return {f"cut[{low} | {high}]": draws for (low, high), draws in zip(pairwise(self.classes), shape["cuts"].T)}

    def probabilities(self, eta: np.ndarray, shape: Shape) -> np.ndarray:
        from scipy.special import expit

        return np.diff(expit(shape["cuts"].T[:, None] - eta), axis=0, prepend=0, append=1)

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        """p = inv_logit(upper - eta) inv_logit(eta - lower) (1 - exp(lower - upper)),  which stays exact far out."""
        from scipy.special import log_expit

        lower, upper = _cuts_around(y, shape)
        return log_expit(upper - eta[0]) + log_expit(eta[0] - lower) + np.log((-np.expm1(lower - upper)).clip(TINY))

    def tails(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        from scipy.special import expit

        lower, upper = _cuts_around(y, shape)
        return expit(np.array([upper - eta[0], eta[0] - lower]))

    def derivatives(self, y: np.ndarray, eta: np.ndarray, values: np.ndarray) -> Derivatives:
        """Of the three factors of p. The curvature of the cuts in the log gaps is left out."""
        above, below = 1 - self.tails(y, eta, self.shape(y, values[None]))
        at_upper = (above * (1 - above)).mean(1)
        at_lower = (below * (1 - below)).mean(1)

        # How each row's two cuts move with the log gaps. The infinite ones do not.
        gaps = np.exp(values)
        moves = np.pad(self._gaps_to_cuts * gaps, [(1, 1), (0, 0)])
        lower = moves[y.astype(int)]
        upper = moves[y.astype(int) + 1]
        counts = np.bincount(y.astype(int), minlength=len(self.classes))[1:-1]
        widening = gaps * np.exp(-gaps) / -np.expm1(-gaps)  # the slope of the last factor's log
        of_cuts = upper.T * at_upper @ upper + lower.T * at_lower @ lower
        return Derivatives(
            slope=(below - above).mean(1)[:, None],
            information=(at_upper + at_lower)[:, None, None],
            across=-(at_upper[:, None] * upper + at_lower[:, None] * lower)[:, None],
            shape_slope=above.mean(1) @ upper - below.mean(1) @ lower + counts * widening,
            shape_information=of_cuts + np.diag(counts * widening * (widening + gaps)),
        )

    def as_numbers(self, y: np.ndarray) -> np.ndarray:
        """The middle rank of each row's class."""
        shares = self.shares(y)
        return (shares.cumsum() - shares / 2)[y.astype(int), None]

    def precision_root(self, fitted: np.ndarray, sigma: float) -> np.ndarray:
        """The information is  (1 - sum of p^3) / 3,  and a row's own p^2 has that sum as its mean."""
        return np.sqrt((1 - fitted**2) / 3)

    def likelihood_in_words(self, event: str | None) -> str:
        return f"an ordinal likelihood ({' < '.join(self.classes)}) and a cumulative logit link (proportional odds)"

    def shape_in_words(self, shape: Shape) -> str:
        return "The gaps between the cuts had wide log-normal priors about those that the classes' shares give."

    def facts(self, response: str, event: str | None) -> list[str]:
        return [f"Effects are on the log odds of a higher {response}, in the order {' < '.join(self.classes)}."]

    @property
    def _gaps_to_cuts(self) -> np.ndarray:
        """Cuts x gaps."""
        sums = np.tri(len(self.classes) - 1, len(self.classes) - 2, k=-1)
        return sums - sums.mean(0)

    def _marginal_cuts(self, y: np.ndarray) -> np.ndarray:
        at_most = self.shares(y).cumsum()[:-1]
        return np.log(at_most / (1 - at_most))


def _cuts_around(y: np.ndarray, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """Each is rows x draws."""
    cuts = np.pad(shape["cuts"].T, [(1, 1), (0, 0)], constant_values=(-np.inf, np.inf))
    return cuts[y.astype(int)], cuts[y.astype(int) + 1]


FAMILY: Family = Ordinal()
