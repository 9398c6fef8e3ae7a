"""A recording cut into a curve for each stretch where a condition holds."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from funcreg.curves.conditions import Columns, Condition, cells_of
from funcreg.curves.excerpts import MOST_EXCERPT_POINTS, Excerpt
from funcreg.curves.names import resolve, split_unit
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.steps.unwrap import FULL_TURN
from funcreg.curves.stretches import Fault, Stretch, Switch, longest_chatter
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import seconds_in
from funcreg.errors import InputError, counted, listing
from funcreg.limits import check_size
from funcreg.numerics.linear import evenly
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

ODD_DURATION = 1.8  # times longer or shorter than the median cycle of its recording: nearly two in one, or half of one
MOST_SHOWN_STRETCHES = 10


@dataclass(frozen=True, kw_only=True)
class Cut(OptionStep):
    name = "cut"
    takes_recordings = True
    text: str
    whole_cycles: bool
    turn: float = 0.0  # of the channels that are angles
    triggers: tuple[str, ...] = ()  # the channels that it reads, and that are not fitted
    brief: float = 0.0  # a change that lasts no longer is chatter
    axis_unit: str = ""
    tally: str = ""  # of the training recordings, in words
    excerpt: Excerpt | None = None
    marks: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # its stretches x (start, end, 1 if kept)

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        if options.cut is None:
            if options.whole_cycles:
                raise InputError('--whole-cycles needs a condition that starts each cycle, as in --cut "Fz > 20".')
            return None
        return cls(
            text=options.cut, whole_cycles=bool(options.whole_cycles), turn=FULL_TURN.get(str(options.angle), 0.0)
        )

    @property
    def condition(self) -> Condition:
        return Condition("--cut", self.text)

    def learn(self, curves: Trajectories, context: Context) -> Self:
        switches = self._switches(curves, context)
        learned = replace(
            self, triggers=tuple(curves.triggers), brief=longest_chatter(switches), axis_unit=curves.axis_unit
        )
        stretches = learned._stretches(switches, curves, context)
        row = next(row for row, own in enumerate(stretches) if _kept(own))
        excerpt, marks = self._excerpt(curves, row, stretches[row], context)
        return replace(learned, tally=_tally(stretches), excerpt=excerpt, marks=marks)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        switches = self._switches(curves, context)
        stretches = self._stretches(switches, curves, context)
        journal = context.journal
        journal.note(f"{self.condition.as_written} gives {_tally(stretches)}.")
        brief = self._brief_in(curves.axis_unit)
        if n_brief := sum(switch.n_brief(brief) for switch in switches):
            journal.note(
                f"At the threshold, {counted(n_brief, 'flicker')} of up to {_length(brief, curves)} "
                "had no effect on the cuts."
            )
        barren = np.flatnonzero([not _kept(own) for own in stretches])
        if len(barren):
            journal.warn(
                f"Left out {counted(len(barren), 'recording')} in which {self.condition.as_written} finds no whole "
                f"cycle: {context.dataset.labels(barren)}."
            )
        cycles = _cycles(curves, stretches)
        _warn_of_odd_durations(cycles, curves, stretches, context)
        return cycles

    def in_words(self) -> str:
        parts = "from the start of one stretch to that of the next" if self.whole_cycles else "into the stretches"
        brief = f"{self.brief:.3g} {self.axis_unit}".strip()
        return (
            f"The recordings were cut {parts} where {self.text}, ignoring changes that lasted up to {brief}. "
            f"This gave {self.tally}."
        )

    def state(self) -> State:
        assert self.excerpt is not None
        return {
            "text": self.text,
            "whole_cycles": self.whole_cycles,
            "turn": self.turn,
            "triggers": list(self.triggers),
            "brief": self.brief,
            "axis_unit": self.axis_unit,
            "tally": self.tally,
            "excerpt": self.excerpt.state(),
            "marks": self.marks,
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(
            text=entry(state, "text", str),
            whole_cycles=entry(state, "whole_cycles", bool),
            turn=entry(state, "turn", float),
            triggers=tuple(entry(state, "triggers", list)),
            brief=entry(state, "brief", float),
            axis_unit=entry(state, "axis_unit", str),
            tally=entry(state, "tally", str),
            excerpt=Excerpt.restored(entry(state, "excerpt", dict)),
            marks=entry(state, "marks", np.ndarray),
        )

    def _brief_in(self, unit: str) -> float:
        fitted = seconds_in(self.axis_unit)
        new = seconds_in(unit)
        return self.brief * fitted / new if fitted and new else self.brief

    def _channels(self, curves: Trajectories) -> dict[str, np.ndarray]:
        """An angle that goes round and round, as a crank's does, is seen within the turn that it was recorded in."""
        channels = dict(zip(curves.channels, curves.values.swapaxes(0, 1)))
        for channel, least in curves.least_angles.items():
            angles = curves.values[:, channel]
            if np.nanmax(angles) - np.nanmin(angles) > self.turn:
                lowest = -self.turn / 2 if least < 0 else 0
                channels[curves.channels[channel]] = lowest + (angles - lowest) % self.turn
        return channels | curves.triggers

    def _columns(self, curves: Trajectories, context: Context) -> Columns:
        """Channels, the axis and covariates, each as curves x points or what broadcasts to that."""
        known = {name: cells_of(column)[:, None] for name, column in context.dataset.covariates.items()}
        known[split_unit(curves.axis_label)[0]] = curves.times
        known |= self._channels(curves)
        try:
            return {name: known[resolve(name, known)] for name in self.condition.names}
        except InputError as error:
            raise self.condition.error(error) from None

    def _switches(self, curves: Trajectories, context: Context) -> list[Switch]:
        truth = self.condition.truth(self._columns(curves, context))
        if truth.shape != curves.times.shape:
            raise self.condition.error("it names nothing that changes along a curve. To choose curves, use --where.")
        return [Switch.of(t, own) for t, own in zip(curves.times, truth)]

    def _stretches(self, switches: list[Switch], curves: Trajectories, context: Context) -> list[list[Stretch]]:
        """Those of each recording."""
        stretches = [switch.stretches(self._brief_in(curves.axis_unit), self.whole_cycles) for switch in switches]
        if any(map(_kept, stretches)):
            return stretches
        label, values = self._shown_channel(curves, context)
        found = f"it gives {_tally(stretches)}" if any(stretches) else "it never holds"
        raise self.condition.error(f"{found}. {label} runs from {np.nanmin(values):.4g} to {np.nanmax(values):.4g}.")

    def _shown_channel(self, curves: Trajectories, context: Context) -> tuple[str, np.ndarray]:
        """The first that the condition names, with its label."""
        channels = self._channels(curves)
        labels = {name: name for name in channels} | dict(zip(curves.channels, curves.channel_labels))
        known = [*channels, *context.dataset.covariates, split_unit(curves.axis_label)[0]]
        named = [resolve(name, dict.fromkeys(known)) for name in self.condition.names]
        name = next(name for name in [*named, *channels] if name in channels)
        return labels[name], channels[name]

    def _excerpt(
        self, curves: Trajectories, row: int, stretches: list[Stretch], context: Context
    ) -> tuple[Excerpt, np.ndarray]:
        t = curves.times[row]
        label, values = self._shown_channel(curves, context)
        shown = stretches[:MOST_SHOWN_STRETCHES]
        stop = stretches[len(shown)].first if len(stretches) > len(shown) else len(t)
        seen = np.flatnonzero(~np.isnan(t[:stop]))
        points = seen[evenly(len(seen), MOST_EXCERPT_POINTS)]
        excerpt = Excerpt(
            recording=context.dataset.label(row),
            axis_label=curves.axis_label,
            value_label=label,
            t=t[points],
            values=values[[row]][:, points],
        )
        return excerpt, np.array([[t[own.first], t[own.last], own.fault is None] for own in shown])


def _kept(stretches: list[Stretch]) -> list[Stretch]:
    return [own for own in stretches if own.fault is None]


def _length(duration: float, curves: Trajectories) -> str:
    return f"{duration:.3g} {curves.axis_unit}".strip()


def _tally(stretches: list[list[Stretch]]) -> str:
    counts = Counter(own.fault for recording in stretches for own in recording)
    tally = f"{counted(counts[None], 'cycle')} from {counted(len(stretches), 'recording')}"
    faults = [f"{counts[fault]:,} {fault.value}" for fault in Fault if counts[fault]]
    return f"{tally}; left out were {' and '.join(faults)}" if faults else tally


def _cycles(curves: Trajectories, stretches: list[list[Stretch]]) -> Trajectories:
    """Each on its own clock, which starts at 0."""
    kept = [(row, own) for row, recording in enumerate(stretches) for own in _kept(recording)]
    n_points = max(own.last - own.first + 1 for _, own in kept)
    check_size(len(kept), n_points, len(curves.channels))
    stamps = np.full((len(kept), n_points), np.nan)
    values = np.full((len(kept), len(curves.channels), n_points), np.nan)
    for number, (row, own) in enumerate(kept):
        t = curves.times[row, own.first : own.last + 1]
        stamps[number, : len(t)] = t - t[0]
        values[number, :, : len(t)] = curves.values[row, :, own.first : own.last + 1]
    rows = np.array([row for row, _ in kept])
    return replace(
        curves,
        stamps=stamps,
        values=values,
        spans=np.c_[stamps[:, 0], np.nanmax(stamps, axis=1)],
        triggers={},
        rows=curves.rows_read[rows],
        cycles=np.concatenate([1 + np.arange(len(_kept(recording))) for recording in stretches]),
    )


def _warn_of_odd_durations(
    cycles: Trajectories, curves: Trajectories, stretches: list[list[Stretch]], context: Context
) -> None:
    assert cycles.spans is not None and cycles.cycles is not None
    durations = cycles.spans[:, 1]
    rows = np.repeat(np.arange(len(stretches)), [len(_kept(own)) for own in stretches])
    ratio = durations / pd.Series(durations).groupby(rows).transform("median").to_numpy()
    odd = np.flatnonzero((ratio > ODD_DURATION) | (ratio < 1 / ODD_DURATION))
    if len(odd):
        places = [
            f"cycle {cycles.cycles[own]} of {context.dataset.places[rows[own]]}, {_length(durations[own], curves)}"
            for own in odd
        ]
        context.journal.warn(
            f"{counted(len(odd), 'cycle')} far longer or shorter than the others of the recording may be no true "
            f"cycle, and stays in: {listing(places)}. Check the threshold, or trim the recording."
        )
