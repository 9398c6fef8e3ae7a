"""The regression at one point of the response, given the surfaces' sizes, and the evidence for those sizes.

y = D c + e,    D = [design, each walk's scores],    c_f ~ Normal(0, tau_f^2 sigma^2),    e ~ Normal(0, sigma^2 V)
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcreg.engine.priors import Prior
from funcreg.models.surface.estimator import Estimator
from funcreg.models.surface.sharing import Sharing
from funcreg.models.surface.walks import Walk
from funcreg.numerics.linear import TINY, TINY_SD, column_space

TAU_PRIOR = Prior("cauchy", 0, 1)
MOST_COMPONENTS = 20
LEAST_INFORMATION = 1e-13  # of the largest
LEAST_REST = 1e-10  # of a component's sum of squares: the rest is found by subtraction
LOG_TAUS = np.linspace(-6, 14, 201)  # where a mode is looked for
N_SWEEPS = 3
NO_SCALES = np.empty((1, 0))  # the draws of a model with no surface


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """For one surface's tau, with the others' held. It is the restricted likelihood, as in stan/surface.stan."""

    weight: np.ndarray  # components
    information: np.ndarray  # directions
    squares: np.ndarray  # components x directions
    rest: np.ndarray  # components
    dof: int

    def log_likelihood(self, log_tau: np.ndarray) -> np.ndarray:
        gain = 1 + np.outer(self.information, np.exp(2 * log_tau))
        unexplained = self.rest[:, None] + self.squares @ (1 / gain)
        return -(self.weight.sum() * np.log(gain).sum(0) + self.dof * self.weight @ np.log(unexplained)) / 2

    @property
    def best_log_tau(self) -> float:
        """Under the default prior."""
        log_prior = LOG_TAUS - np.logaddexp(0, 2 * LOG_TAUS)  # of log tau, where tau is half-Cauchy
        return float(LOG_TAUS[(self.log_likelihood(LOG_TAUS) + log_prior).argmax()])


@dataclass(frozen=True, kw_only=True)
class Ridge:
    fixed: np.ndarray  # rows x columns of the design
    walks: list[Walk]
    sharing: Sharing

    @cached_property
    def columns(self) -> np.ndarray:
        """D."""
        return np.hstack([self.fixed, *(walk.scores for walk in self.walks)])

    @cached_property
    def owner(self) -> np.ndarray:
        """Each column's surface, or -1 for the design."""
        sizes = [self.fixed.shape[1], *(walk.scores.shape[1] for walk in self.walks)]
        return np.arange(-1, len(self.walks)).repeat(sizes)

    def weights(self, log_taus: np.ndarray) -> np.ndarray:
        """Columns x rows: M, where M y is the posterior mean of c, averaged over these draws x surfaces."""
        inverses = (np.linalg.inv(self._precision(log_tau)) for log_tau in log_taus)
        return sum(inverses) / len(log_taus) @ self._weighted.T

    def estimator(self, log_taus: np.ndarray, same: np.ndarray) -> Estimator:
        return Estimator.of(self.columns, self.weights(log_taus), same, self.sharing)

    def coefficients(self, on_columns: np.ndarray) -> np.ndarray:
        """From rows for the columns of D, to rows for the design's columns and the predictors' points."""
        surfaces = [walk.shapes @ on_columns[self.owner == number] for number, walk in enumerate(self.walks)]
        return np.vstack([on_columns[self.owner < 0], *surfaces])

    def evidence(self, values: np.ndarray) -> list[Evidence]:
        """For each surface, with the others at their joint mode. `values` is rows x points."""
        components, weight = self._components(values)
        log_tau = np.zeros(len(self.walks))
        found: dict[int, Evidence] = {}
        for _ in range(N_SWEEPS if len(self.walks) > 1 else 1):
            for surface in range(len(self.walks)):
                found[surface] = self._evidence_for(surface, log_tau, components, weight)
                log_tau[surface] = found[surface].best_log_tau
        return list(found.values())

    @cached_property
    def _weighted(self) -> np.ndarray:
        return self.sharing.solve(self.columns)

    @cached_property
    def _gram(self) -> np.ndarray:
        return self.columns.T @ self._weighted

    def _precision(self, log_tau: np.ndarray) -> np.ndarray:
        return self._gram + np.diag(np.r_[np.exp(-2 * log_tau), 0][self.owner])

    def _components(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the design leaves, as principal components of unit size; and each one's variance over the first's."""
        weighted = self.sharing.solve(self.fixed)
        left = values - self.fixed @ np.linalg.solve(self.fixed.T @ weighted, weighted.T @ values)
        components = column_space(left)[:, :MOST_COMPONENTS]
        variances = ((components.T @ left) ** 2).sum(1)
        return components, variances / variances.max(initial=TINY)

    def _evidence_for(self, surface: int, log_tau: np.ndarray, components: np.ndarray, weight: np.ndarray) -> Evidence:
        own = self.owner == surface
        moments = self._weighted.T @ components
        # The other columns' coefficients are integrated out.
        crossed = self._gram[~own][:, own]
        precision = self._precision(log_tau)[~own][:, ~own]
        on_others = np.linalg.solve(precision, moments[~own])
        gram = self._gram[own][:, own] - crossed.T @ np.linalg.solve(precision, crossed)
        scores = moments[own] - crossed.T @ on_others
        total = (components * self.sharing.solve(components)).sum(0) - (moments[~own] * on_others).sum(0)

        information, directions = np.linalg.eigh(gram)
        is_informed = information > LEAST_INFORMATION * self._gram[own][:, own].max()
        squares = (scores.T @ directions[:, is_informed]) ** 2 / information[is_informed]
        return Evidence(
            weight=weight,
            information=information[is_informed],
            squares=squares,
            rest=np.maximum(total - squares.sum(1), LEAST_REST * total + TINY_SD),
            dof=len(components) - self.fixed.shape[1],
        )
