"""The log cumulative baseline hazard s, which is piecewise linear in log time; and the times that it is taken at."""

from dataclasses import dataclass

import numpy as np

from funcreg.families.family import LARGEST_ETA, Shape

MOST_PIECES = 8
EVENTS_A_PIECE = 15
KNOT_ROUNDING = 0.1  # of the gap to the next knot, at most: the knots are also the times that predictions are made for
WIDEST_LOG_TIME = 16  # from the median, that a quantile is looked for in
N_BISECTIONS = 18
TIED_SHARE = 0.02  # of the events: fewer at one time move an effect little
UNEXPOSED = -50  # a log cumulative hazard so far below another is as good as none


@dataclass(frozen=True, kw_only=True)
class Times:
    """Each row survived to its start. A tied event came between that and its end, and any other time is both.

    Taken as exact, times in whole years would shrink every effect.
    """

    start: np.ndarray  # the end, too, where the true start is zero
    end: np.ndarray
    widths: np.ndarray
    is_tied: np.ndarray
    log_exposure: np.ndarray  # UNEXPOSED where the true start is zero, and else 0

    @staticmethod
    def of(y: np.ndarray, shape: Shape) -> "Times":
        end = np.abs(y)
        is_tied = np.isin(y, shape["tied_times"][0])
        start = end.copy()
        start[is_tied] = shape["times_before"][0][np.searchsorted(shape["tied_times"][0], y[is_tied])]
        return Times(
            start=np.where(start > 0, start, end),
            end=end,
            widths=end - start,
            is_tied=is_tied,
            log_exposure=np.where(start > 0, 0, UNEXPOSED),
        )

    def log_cumulative(self, eta: np.ndarray, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        """The log cumulative hazard at the start and at the end: each rows x draws."""
        return eta + log_baseline(self.start, shape) + self.log_exposure[:, None], eta + log_baseline(self.end, shape)


def ties_of(y: np.ndarray) -> dict[str, np.ndarray]:
    """The times that many events share, and the recorded time before each."""
    times, counts = np.unique(y[y > 0], return_counts=True)
    tied = times[(counts > 1) & (counts >= TIED_SHARE * counts.sum())]
    recorded = np.unique(np.r_[0, np.abs(y)])
    return {"tied_times": tied, "times_before": recorded[np.searchsorted(recorded, tied) - 1]}


def log_baseline(times: np.ndarray, shape: Shape) -> np.ndarray:
    """s: times x draws."""
    return spans_of(times, shape) @ shape["slopes"].T


def survival(times: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
    """Of each row at its own time: rows x draws."""
    return np.exp(-hazard_of(eta + log_baseline(times, shape)))


def hazard_of(log_cumulative: np.ndarray) -> np.ndarray:
    """The cumulative one."""
    return np.exp(log_cumulative.clip(None, LARGEST_ETA))


def knots_of(y: np.ndarray) -> np.ndarray:
    """Each piece holds events before its end, or tied times there would send its slope to infinity."""
    times = np.sort(y[y > 0])
    n_pieces = int(np.clip(len(times) // EVENTS_A_PIECE, 1, MOST_PIECES))
    knots = np.unique(np.quantile(times, np.arange(1, n_pieces) / n_pieces, method="inverted_cdf"))
    room = np.minimum(np.diff(knots, prepend=0), np.diff(knots, append=np.inf))
    decimals = np.ceil(-np.log10(2 * KNOT_ROUNDING * room)).astype(int)
    rounded = np.array([round(knot, own) for knot, own in zip(knots, decimals)])
    return rounded[(rounded > times[0]) & (rounded < times[-1])]


def piece_of(times: np.ndarray, shape: Shape) -> np.ndarray:
    return np.searchsorted(shape["knots"][0], times)


def spans_of(times: np.ndarray, shape: Shape) -> np.ndarray:
    """Times x pieces: the log time from the origin to each time that lies in each piece."""
    edges = np.r_[-np.inf, np.log(shape["knots"][0]), np.inf]
    clipped = np.log(np.r_[times, shape["origin"][0]])[:, None].clip(edges[:-1], edges[1:])
    return clipped[:-1] - clipped[-1]


def quantile_of(share: float, eta: np.ndarray, shape: Shape) -> np.ndarray:
    """The time by which each row has had its event with this probability, by bisection."""
    times = np.full(len(eta), shape["origin"][0, 0])
    for step in WIDEST_LOG_TIME * 0.5 ** np.arange(1, N_BISECTIONS + 1):
        is_early = 1 - survival(times, eta, shape).mean(1) < share
        times = times * np.exp(np.where(is_early, step, -step))
    return times
