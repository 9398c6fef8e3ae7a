"""Censored times, by proportional hazards:  S(t) = exp(-exp(eta + s(log t))).

s is piecewise linear, and zero at the median time of the events. With one piece the times are Weibull. The shape is
the logs of the pieces' slopes. y is the time of an event, or minus that of censoring.
"""

from itertools import pairwise

import numpy as np

from funcreg.errors import InputError, counted
from funcreg.families.event_times import concordance, martingale_residuals, signed_times
from funcreg.families.family import LARGEST_ETA, Family, HeldOutRows, Outcomes, Predicted, Scores, Shape, Spread
from funcreg.families.shaped import Derivatives, OutcomeFamily, ShapePrior, some_draws
from funcreg.numerics.linear import tails

MOST_PIECES = 8
EVENTS_A_PIECE = 15
KNOT_ROUNDING = 0.1  # of the gap to the next knot, at most: the knots are also the times that predictions are made for
GUMBEL_SD = np.pi / np.sqrt(6)  # of log times whose slope is 1
COMMON_LOG_SD = 1.0  # of the slopes, about that which the spread of the log times gives
STEP_LOG_SD = 0.5  # from one slope to the next
PREDICTING_STRIDE = 5  # among the draws: a quantile costs many passes over them
WIDEST_LOG_TIME = 16  # from the median, that a quantile is looked for in
N_BISECTIONS = 18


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
        n_pieces = len(_knots(y)) + 1
        steps = np.r_[COMMON_LOG_SD, np.full(n_pieces - 1, STEP_LOG_SD)]
        slope = GUMBEL_SD / np.log(y[y > 0]).std()
        return ShapePrior(centre=np.full(n_pieces, np.log(slope)), root=np.tri(n_pieces) * steps)

    def shape(self, y: np.ndarray, values: np.ndarray) -> Shape:
        """The times are the same in every draw."""
        times = {"knots": _knots(y), "origin": np.median(y[y > 0]), "last_time": np.abs(y).max()}
        return {"slopes": np.exp(values)} | {name: np.tile(own, (len(values), 1)) for name, own in times.items()}

    def parameters(self, shape: Shape) -> dict[str, np.ndarray]:
        ends = [0, *shape["knots"][0], shape["last_time"][0, 0]]
        return {f"shape[{low:g} to {high:g}]": draws for (low, high), draws in zip(pairwise(ends), shape["slopes"].T)}

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        """log S(t),  and for an event the log hazard too:  eta + s + log(slope / t)."""
        times = np.abs(y)
        log_cumulative = eta[0] + log_baseline(times, shape)
        log_hazard = log_cumulative + np.log(shape["slopes"].T[_piece(times, shape)] / times[:, None])
        return (y > 0)[:, None] * log_hazard - _exp(log_cumulative)

    def tails(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        surviving = survival(np.abs(y), eta[0], shape)
        return np.array([surviving, np.where((y > 0)[:, None], 1 - surviving, 1)])

    def derivatives(self, y: np.ndarray, eta: np.ndarray, values: np.ndarray) -> Derivatives:
        """The curvature of the slopes in their logs is left out."""
        data = self.outcome_data(y)
        moves = data["spans"] * np.exp(values)
        expected = _exp(eta[0] + moves.sum(1, keepdims=True)).mean(1)
        residuals = data["y"] - expected
        return Derivatives(
            slope=residuals[:, None],
            information=expected[:, None, None],
            across=(expected[:, None] * moves)[:, None],
            shape_slope=residuals @ moves + data["n_events"],
            shape_information=moves.T * expected @ moves + np.diag(data["n_events"]),
        )

    def outcome_data(self, y: np.ndarray) -> dict[str, np.ndarray]:
        shape = self.shape(y, np.empty((1, 0)))
        spans = _spans(np.abs(y), shape)
        n_events = np.bincount(_piece(y[y > 0], shape), minlength=spans.shape[1])
        return {"y": (y > 0).astype(int), "spans": spans, "n_events": n_events}

    def as_numbers(self, y: np.ndarray) -> np.ndarray:
        return martingale_residuals(y)[:, None]

    def fitted(self, y: np.ndarray, spread: Spread) -> np.ndarray:
        """The events that each row is expected to have had by its time."""
        return _exp(spread.eta[0] + log_baseline(np.abs(y), spread.shape)).mean(1)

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
        lower, median, upper = (_quantile(share, eta, shape) for share in sorted([0.5, *tails(level)]))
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
        return (
            "The log cumulative baseline hazard was linear in log time within "
            f"{counted(shape['slopes'].shape[1], 'piece')} of about equally many events, with a random-walk prior on "
            "the logs of the slopes."
        )

    def facts(self, response: str, event: str | None) -> list[str]:
        return [f"Effects are on the log hazard: above zero, the event comes sooner and {response} is shorter."]

    def effect_in_words(self, response: str) -> str:
        return "the log hazard"

    def outcome_in_words(self, response: str, event: str | None) -> str:
        return "hazard"


def log_baseline(times: np.ndarray, shape: Shape) -> np.ndarray:
    """s: times x draws."""
    return _spans(times, shape) @ shape["slopes"].T


def survival(times: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
    """Of each row at its own time: rows x draws."""
    return np.exp(-_exp(eta + log_baseline(times, shape)))


def _exp(log_cumulative: np.ndarray) -> np.ndarray:
    return np.exp(log_cumulative.clip(None, LARGEST_ETA))


def _knots(y: np.ndarray) -> np.ndarray:
    """Each piece holds events before its end, or tied times there would send its slope to infinity."""
    times = np.sort(y[y > 0])
    n_pieces = int(np.clip(len(times) // EVENTS_A_PIECE, 1, MOST_PIECES))
    knots = np.unique(np.quantile(times, np.arange(1, n_pieces) / n_pieces, method="inverted_cdf"))
    room = np.minimum(np.diff(knots, prepend=0), np.diff(knots, append=np.inf))
    decimals = np.ceil(-np.log10(2 * KNOT_ROUNDING * room)).astype(int)
    rounded = np.array([round(knot, own) for knot, own in zip(knots, decimals)])
    return rounded[(rounded > times[0]) & (rounded < times[-1])]


def _piece(times: np.ndarray, shape: Shape) -> np.ndarray:
    return np.searchsorted(shape["knots"][0], times)


def _spans(times: np.ndarray, shape: Shape) -> np.ndarray:
    """Times x pieces: the log time from the origin to each time that lies in each piece."""
    edges = np.r_[-np.inf, np.log(shape["knots"][0]), np.inf]
    clipped = np.log(np.r_[times, shape["origin"][0]])[:, None].clip(edges[:-1], edges[1:])
    return clipped[:-1] - clipped[-1]


def _quantile(share: float, eta: np.ndarray, shape: Shape) -> np.ndarray:
    """The time by which each row has had its event with this probability, by bisection."""
    times = np.full(len(eta), shape["origin"][0, 0])
    for step in WIDEST_LOG_TIME * 0.5 ** np.arange(1, N_BISECTIONS + 1):
        is_early = 1 - survival(times, eta, shape).mean(1) < share
        times = times * np.exp(np.where(is_early, step, -step))
    return times


FAMILY: Family = Survival()
