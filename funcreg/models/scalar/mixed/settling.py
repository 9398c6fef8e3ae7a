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


@dataclass(frozen=True, kw_only=True)
class Settled:
    sds: np.ndarray  # the layout's scales, and then those of the noise
    information: list[Information]  # on each of them
    response: WorkingResponse
    solution: Solution
    n_in_layout: int
    last_step: float  # the longest of any eta, in its errors

    @property
    def noise_variance(self) -> np.ndarray:
        return self.response.variance(self.sds[self.n_in_layout :])


def settle(
    outcome: Outcome, layout: Layout, design: Design, scales: list[Scale], first_taus: tuple[float, ...] = ()
) -> Settled:
    response = outcome.first()
    eta = response.values
    n_in_layout = len(scales) - len(response.profiles)
    sds = np.full(len(scales), FIRST_SD)
    sds[: len(first_taus)] = first_taus
    pace = np.full(len(scales), USUAL_PACE)
    last_steps = np.zeros(len(scales))
    for _ in range(MOST_ROUNDS):
        of_layout, of_noise = np.split(sds, [n_in_layout])
        shared_sd, own_sd = layout.prior_sds(of_layout)
        products = design.products(response.values, 1 / response.variance(of_noise))
        solution = Solution(products, np.diag(shared_sd**-2.0), own_sd)
        fitted, fitted_variance = solution.fitted(design)
        settled = Settled(
            sds=sds,
            information=layout.information(solution, of_layout)
            + response.information(of_noise, fitted, fitted_variance),
            response=response,
            solution=solution,
            n_in_layout=n_in_layout,
            last_step=float((np.abs(fitted - eta) / np.sqrt(fitted_variance).clip(TINY)).max()),
        )

        medians = [scale.quantiles(sd, own, MEDIAN)[0] for scale, sd, own in zip(scales, sds, settled.information)]
        steps = np.log(medians / sds).clip(-LONGEST_LOG_STEP, LONGEST_LOG_STEP)
        if np.abs(steps).max() < SETTLED_LOG_SD and settled.last_step < SETTLED_ETA:
            break
        has_turned = steps * last_steps < 0
        pace = (pace * np.where(has_turned, PACE_AFTER_TURNING, PACE_AFTER_KEEPING_ON)).clip(None, 1)
        last_steps = steps
        sds = sds * np.exp(pace * steps)
        response = outcome.after(response, fitted, fitted_variance)
        eta = fitted
    return settled
