"""An axis that closes on itself."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from funcreg.curves.resampling import PERIOD_ROUNDING
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

MOST_INSPECTED_CURVES = 2000
STEEPEST_CLOSING = 3  # times the mean's steepest slope, between its end and its start
VALUE_ROUNDING = 1e-9


@dataclass(frozen=True)
class CloseCycle(OptionStep):
    name = "cycle"
    period: float
    origin: float = 0.0

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        # Windows of a cycle do not close.
        if not options.period or options.between:
            return None
        return cls(1.0 if options.is_normalised else float(options.period))

    def learn(self, curves: Trajectories, context: Context) -> Self:
        check_period(curves.t, self.period)
        if curves.is_sparse:
            return replace(self, origin=float(curves.t[0]))
        mean = np.nanmean(curves.values[:MOST_INSPECTED_CURVES], axis=0)
        if not _closes(curves.t, mean, self.period):
            context.journal.warn(
                "The mean ends far from where it starts, so these curves may not be cycles. Check --period."
            )
        return replace(self, origin=_crest(curves.t, mean[0], self.period))

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        return replace(curves, period=self.period, origin=self.origin)

    def state(self) -> State:
        return {"period": self.period, "origin": self.origin}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "period", float), entry(state, "origin", float))


def check_period(t: np.ndarray, period: float | None) -> None:
    if period and t[-1] - t[0] > period * (1 + PERIOD_ROUNDING):
        raise InputError(
            f"--period is {period:g}, but the axis runs from {t[0]:g} to {t[-1]:g}. Give the length of a whole cycle, "
            "and make each cycle a curve of its own."
        )


def _crest(t: np.ndarray, mean: np.ndarray, period: float) -> float:
    """The time nearest the top of the mean's first harmonic, which moves with the data when the origin is shifted."""
    wave = np.exp(2j * np.pi * t / period)
    amplitude = np.nansum((mean - np.nanmean(mean)) * wave)
    return float(t[(wave * np.conj(amplitude)).real.argmax()])


def _closes(t: np.ndarray, mean: np.ndarray, period: float) -> bool:
    """`mean` is channels x points."""
    steepest = np.abs(np.diff(mean) / np.diff(t)).max(1)
    room = max(period - (t[-1] - t[0]), np.diff(t).max())
    allowed = STEEPEST_CLOSING * steepest * room + VALUE_ROUNDING * np.abs(mean).max(1)
    return not (np.abs(mean[:, -1] - mean[:, 0]) > allowed).any()
