"""The scales of a mixed model at their posterior medians, with one step size for each coefficient curve."""

from dataclasses import dataclass

import numpy as np

from funcreg.models.scalar.mixed.equations import Design, Solution
from funcreg.models.scalar.mixed.layout import Layout
from funcreg.models.scalar.mixed.scales import MEDIAN, Information, Scale
from funcreg.models.scalar.mixed.working import Outcome, WorkingResponse
from funcreg.numerics.linear import TINY

MOST_ROUNDS = 60
FIRST_SD = 0.4
LONGEST_LOG_STEP = 1.0
# Scales that explain the same variance would overshoot together, so each goes only a part of its way.
USUAL_PACE = 0.7
PACE_AFTER_TURNING = 0.5  # times the pace before
PACE_AFTER_KEEPING_ON = 1.2
# The fit has settled when no step is longer than this.
SETTLED_LOG_SD = 0.02
SETTLED_ETA = 0.02  # in errors of that eta
UNSETTLED = 0.5  # a last step of so many errors is worth a warning


@dataclass(frozen=True, kw_only=True)
class Settled:
    sds: np.ndarray  # the layout's scales, and then those of the noise
    information: list[Information]  # on each of them
    response: WorkingResponse
    solution: Solution
    n_in_layout: int
    last_step: float  # the longest of any eta, in its errors

    @property
    def layout_sds(self) -> np.ndarray:
        return self.sds[: self.n_in_layout]

    @property
    def noise_variance(self) -> np.ndarray:
        return self.response.variance(self.sds[self.n_in_layout :])

    def relative_precision(self, noise_sds: np.ndarray) -> np.ndarray:
        """For draws x the noise's scales: the rows' mean precision, as a multiple of the settled one."""
        return np.array([np.mean(self.noise_variance / self.response.variance(sds)) for sds in noise_sds])


class ScaleSearch:
    """A damped fixed-point iteration, in which each scale moves towards its posterior median given the others."""

    def __init__(self, scales: list[Scale], first_taus: tuple[float, ...] = ()) -> None:
        self._scales = scales
        self.sds = np.full(len(scales), FIRST_SD)
        self.sds[: len(first_taus)] = first_taus
        self._pace = np.full(len(scales), USUAL_PACE)
        self._last_steps = np.zeros(len(scales))

    def log_steps(self, information: list[Information]) -> np.ndarray:
        """To the medians, from the information at the present values."""
        medians = [scale.quantiles(sd, own, MEDIAN)[0] for scale, sd, own in zip(self._scales, self.sds, information)]
        return np.log(medians / self.sds).clip(-LONGEST_LOG_STEP, LONGEST_LOG_STEP)

    def move(self, log_steps: np.ndarray) -> None:
        self._pace = (self._pace * change_of_pace(log_steps, self._last_steps)).clip(None, 1)
        self._last_steps = log_steps
        self.sds = self.sds * np.exp(self._pace * log_steps)


def change_of_pace(step: np.ndarray | float, last_step: np.ndarray | float) -> np.ndarray:
    has_turned = step * last_step < 0
    return np.where(has_turned, PACE_AFTER_TURNING, PACE_AFTER_KEEPING_ON)


def settle(outcome: Outcome, layout: Layout, design: Design, search: ScaleSearch) -> Settled:
    """Each round solves the equations, and then updates the scales and the working response."""
    response = outcome.first()
    eta = response.values
    n_in_layout = len(search.sds) - len(response.profiles)
    for _ in range(MOST_ROUNDS):
        of_layout, of_noise = np.split(search.sds, [n_in_layout])
        solution = layout.solve(design.products(response.values, 1 / response.variance(of_noise)), of_layout)
        fitted, fitted_variance = solution.fitted(design)
        information = layout.information(solution, of_layout) + response.information(of_noise, fitted, fitted_variance)
        settled = Settled(
            sds=search.sds,
            information=information,
            response=response,
            solution=solution,
            n_in_layout=n_in_layout,
            last_step=float((np.abs(fitted - eta) / np.sqrt(fitted_variance).clip(TINY)).max()),
        )

        steps = search.log_steps(information)
        if np.abs(steps).max() < SETTLED_LOG_SD and settled.last_step < SETTLED_ETA:
            break
        search.move(steps)
        response = outcome.after(response, fitted, fitted_variance)
        eta = fitted
    return settled
