"""Censored times, by proportional hazards:  S(t) = exp(-exp(eta + s(log t))).

s is piecewise linear, and zero at the median time of the events. With one piece the times are Weibull. The shape is
the logs of the pieces' slopes. y is the time of an event, or minus that of censoring.
"""

from itertools import pairwise

import numpy as np

from funcreg.errors import InputError, counted
from funcreg.families.baseline_hazard import (
    Times,
    hazard_of,
    knots_of,
    log_baseline,
    piece_of,
    quantile_of,
    spans_of,
    survival,
    ties_of,
)
from funcreg.families.event_times import concordance, martingale_residuals, signed_times
from funcreg.families.family import Family, HeldOutRows, Outcomes, Predicted, Scores, Shape, Spread
from funcreg.families.shaped import Derivatives, OutcomeFamily, ShapePrior, some_draws
from funcreg.numerics.linear import TINY, tails

GUMBEL_SD = np.pi / np.sqrt(6)  # of log times whose slope is 1
COMMON_LOG_SD = 1.0  # of the slopes, about that which the spread of the log times gives
STEP_LOG_SD = 0.5  # from one slope to the next
PREDICTING_STRIDE = 5  # among the draws: a quantile costs many passes over them


class Survival(OutcomeFamily):
    name = "survival"
    stan_code = 4
    predicted_name = "median"

    def is_default_for(self, outcomes: Outcomes, noise_is_known: bool) -> bool:
        return outcomes.status is not None

    def level(self, y: np.ndarray, offset: np.ndarray) -> float:
        baseline = log_baseline(np.abs(y), self.shape(y, self.shape_prior(y).centre[None]))[:, 0]
        return np.log((y > 0).sum()) - np.logaddexp.reduce(offset + baseline)

    def shape_prior(self, y: np.ndarray) -> ShapePrior:
        if len(np.unique(y[y > 0])) < 2:
            raise InputError("The events must happen at two or more different times. For one time, fit a yes or no.")
        n_pieces = len(knots_of(y)) + 1
        steps = np.r_[COMMON_LOG_SD, np.full(n_pieces - 1, STEP_LOG_SD)]
        slope = GUMBEL_SD / np.log(y[y > 0]).std()
        return ShapePrior(centre=np.full(n_pieces, np.log(slope)), root=np.tri(n_pieces) * steps)

    def shape(self, y: np.ndarray, values: np.ndarray) -> Shape:
        """The times are the same in every draw."""
        times = {"knots": knots_of(y), "origin": np.median(y[y > 0]), "last_time": np.abs(y).max(), **ties_of(y)}
        return {"slopes": np.exp(values)} | {name: np.tile(own, (len(values), 1)) for name, own in times.items()}

    def parameters(self, shape: Shape) -> dict[str, np.ndarray]:
        ends = [0, *shape["knots"][0], shape["last_time"][0, 0]]
        return {f"shape[{low:g} to {high:g}]": draws for (low, high), draws in zip(pairwise(ends), shape["slopes"].T)}

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        """log S(start),  and for an event the log hazard too:  eta + s + log(slope / t).

        For a tied event, the hazard is the chance of one between the start and t, for each unit of that time.
        """
        times = Times.of(y, shape)
        start, end = times.log_cumulative(eta[0], shape)
        log_hazard = end + np.log(shape["slopes"].T[piece_of(times.end, shape)] / times.end[:, None])
        tied = times.is_tied
        chance = -np.expm1(hazard_of(start[tied]) - hazard_of(end[tied]))
        log_hazard[tied] = np.log(chance.clip(TINY) / times.widths[tied, None])
        return (y > 0)[:, None] * log_hazard - hazard_of(start)

    def tails(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        start, end = Times.of(y, shape).log_cumulative(eta[0], shape)
        return np.array([np.exp(-hazard_of(start)), np.where((y > 0)[:, None], -np.expm1(-hazard_of(end)), 1)])

    def derivatives(self, y: np.ndarray, eta: np.ndarray, values: np.ndarray) -> Derivatives:
        """Of two terms: surviving to the start, and the event. Curvature that vanishes at the mode is left out."""
        shape = self.shape(y, values[None])
        times = Times.of(y, shape)
        start, end = times.log_cumulative(eta[0], shape)
        expected = hazard_of(start).mean(1)
        # Each `moves` is rows x pieces: the slopes of a log hazard in the shape.
        start_moves = spans_of(times.start, shape) * np.exp(values)
        end_moves = spans_of(times.end, shape) * np.exp(values)

        event_slope = (y > 0).astype(float)
        event_information = np.zeros(len(y))
        bends = np.eye(len(values))[piece_of(times.end, shape)]
        event_moves = end_moves + bends

        # A tied event has the log probability  log(1 - exp(-x)),  where x = exp(end) - exp(start).
        tied = times.is_tied
        x = (hazard_of(end[tied]) - hazard_of(start[tied])).clip(TINY)
        slope = x * np.exp(-x) / -np.expm1(-x)
        event_slope[tied] = slope.mean(1)
        event_information[tied] = (slope * (slope + x - 1)).mean(1)
        ratio = np.exp(start[tied, :1] - end[tied, :1])
        between = (end_moves - start_moves)[tied] / (1 - ratio)
        event_moves[tied] = end_moves[tied] + ratio * between
        bends[tied] = np.sqrt(ratio) * between

        of_surviving = start_moves.T * expected @ start_moves
        of_events = event_moves.T * event_information @ event_moves
        return Derivatives(
            slope=(event_slope - expected)[:, None],
            information=(event_information + expected)[:, None, None],
            across=(event_information[:, None] * event_moves + expected[:, None] * start_moves)[:, None],
            shape_slope=event_slope @ event_moves - expected @ start_moves,
            shape_information=of_surviving + of_events + bends.T * event_slope @ bends,
        )

    def outcome_data(self, y: np.ndarray) -> dict[str, np.ndarray]:
        shape = self.shape(y, np.empty((1, 0)))
        times = Times.of(y, shape)
        spans = spans_of(times.start, shape)
        is_exact = (y > 0) & ~times.is_tied
        return {
            "y": is_exact.astype(int),
            "spans": spans,
            "log_exposure": times.log_exposure,
            "n_events": np.bincount(piece_of(y[is_exact], shape), minlength=spans.shape[1]),
            "n_tied": times.is_tied.sum(),
            "tied": np.flatnonzero(times.is_tied) + 1,
            "tied_spans": spans_of(y[times.is_tied], shape),
        }

    def as_numbers(self, y: np.ndarray) -> np.ndarray:
        return martingale_residuals(y)[:, None]

    def fitted(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        """The events that each row is expected to have had by its time."""
        return hazard_of(spread.eta[0] + log_baseline(np.abs(y), spread.shape)).mean(1)

    def precision_root(self, fitted: np.ndarray, sigma: float) -> np.ndarray:
        return np.sqrt(fitted)

    def observed(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"observed": np.abs(y), "censored": y < 0}

    def from_observed(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        return signed_times(columns["observed"], ~columns["censored"])

    def predict(self, spread: Spread, level: float) -> Predicted:
        """The median of a new time, and its interval."""
        some = slice(None, None, PREDICTING_STRIDE)
        eta = spread.drawn[0][:, some]
        shape = some_draws(spread.shape, some)
        lower, median, upper = (quantile_of(share, eta, shape) for share in sorted([0.5, *tails(level)]))
        further = {
            "extrapolated": median > shape["last_time"][0, 0],
            "log_hazard_ratio": spread.eta[0].mean(1) - spread.shape["mean_eta"].mean(),
        }
        for time in [*shape["knots"][0], shape["last_time"][0, 0]]:
            further[f"survival({time:g})"] = survival(np.full(len(eta), time), eta, shape).mean(1)
        return Predicted(mean=median, lower=lower, upper=upper, further=further)

    def scores(self, held_out: HeldOutRows) -> Scores:
        return {
            "concordance": concordance(held_out.y, held_out.predicted.further["log_hazard_ratio"]),
            "baseline": 0.5,
            "log_loss": -held_out.log_density.mean(),
            # A censored time cannot be held against an interval.
            "coverage": None,
        }

    def likelihood_in_words(self, event: str | None) -> str:
        return "a proportional-hazards likelihood for right-censored times"

    def shape_in_words(self, shape: Shape) -> str:
        of_ties = " Events that shared a time were taken to lie between it and the recorded time before."
        return (
            "The log cumulative baseline hazard was linear in log time within "
            f"{counted(shape['slopes'].shape[1], 'piece')} of about equally many events, with a random-walk prior on "
            f"the logs of the slopes.{of_ties if shape['tied_times'].size else ''}"
        )

    def facts(self, response: str, event: str | None) -> list[str]:
        return [f"Effects are on the log hazard: above zero, the event comes sooner and {response} is shorter."]

    def effect_in_words(self, response: str) -> str:
        return "the log hazard"

    def outcome_in_words(self, response: str, event: str | None) -> str:
        return "hazard"


FAMILY: Family = Survival()
