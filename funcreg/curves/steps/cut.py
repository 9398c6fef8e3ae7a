"""A recording cut into a curve for each stretch where a condition holds."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from funcreg.curves.conditions import Condition
from funcreg.curves.cutting import cycles_of, judged_by_the_curve
from funcreg.curves.excerpts import MOST_EXCERPT_POINTS, Excerpt
from funcreg.curves.names import split_unit
from funcreg.curves.signals import Signals, signals_of
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.steps.unwrap import FULL_TURN
from funcreg.curves.stretches import Fault, Stretch, Switch, kept, longest_chatter
from funcreg.curves.trajectories import Trajectories
from funcreg.curves.units import refuse_changed_unit, refuse_mixed_units, seconds_in
from funcreg.errors import InputError, counted, listing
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
    units: dict[str, str] = field(default_factory=dict)  # of the channels that it names, which its numbers are in
    brief: float = 0.0  # a change that lasts no longer is chatter
    axis_unit: str = ""
    tally: str = ""  # of the training recordings, in words
    excerpt: Excerpt | None = None
    marks: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # its stretches x (start, end, 1 if kept)
    thresholds: tuple[float, ...] = ()  # that the channel of the excerpt is compared with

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
        return self.learn_together([curves], context)

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        return self.apply_together([curves], context)[0]

    def learn_together(self, functions: list[Trajectories], context: Context) -> Self:
        """The functions hold the same recordings, each at its own times. The triggers are those of the first."""
        curves = functions[0]
        signals = signals_of(self.condition, functions, context.dataset, self.turn)
        switches = self._switches(signals)
        learned = replace(
            self,
            triggers=tuple(curves.triggers),
            units={name: split_unit(label)[1] for name, label in signals.labels.items()},
            brief=longest_chatter(switches),
            axis_unit=curves.axis_unit,
        )
        stretches = learned._stretches(switches, signals, functions)
        row = next(row for row, own in enumerate(stretches) if kept(own))
        excerpt, marks = _excerpt(signals, curves, row, stretches[row], context)
        thresholds = self._thresholds(signals, row)
        return replace(learned, tally=_tally(stretches), excerpt=excerpt, marks=marks, thresholds=thresholds)

    def apply_together(self, functions: list[Trajectories], context: Context) -> list[Trajectories]:
        """All are cut at the same events, and a stretch that one of them lacks is a cycle of none."""
        signals = signals_of(self.condition, functions, context.dataset, self.turn)
        for name, label in signals.labels.items():
            refuse_changed_unit(f"'{name}'", self.units.get(name, ""), split_unit(label)[1])
        switches = self._switches(signals)
        stretches = self._stretches(switches, signals, functions)
        context.journal.note(f"{self.condition.as_written} gives {_tally(stretches)}.{self._meaning()}")
        self._note_flickers(switches, functions[0].axis_unit, context)
        self._warn_of_losses(stretches, context)
        cycles = [cycles_of(curves, stretches) for curves in functions]
        _warn_of_odd_durations(cycles[0], stretches, context)
        return cycles

    def in_words(self) -> str:
        parts = "from the start of one stretch to that of the next" if self.whole_cycles else "into the stretches"
        brief = _length(self.brief, self.axis_unit)
        return (
            f"The recordings were cut {parts} where {self.text}, ignoring changes that lasted up to {brief}. "
            f"This gave {self.tally}.{self._meaning()}"
        )

    def state(self) -> State:
        assert self.excerpt is not None
        return {
            "text": self.text,
            "whole_cycles": self.whole_cycles,
            "turn": self.turn,
            "triggers": list(self.triggers),
            "units": [[name, unit] for name, unit in self.units.items()],
            "brief": self.brief,
            "axis_unit": self.axis_unit,
            "tally": self.tally,
            "excerpt": self.excerpt.state(),
            "marks": self.marks,
            "thresholds": list(self.thresholds),
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(
            text=entry(state, "text", str),
            whole_cycles=entry(state, "whole_cycles", bool),
            turn=entry(state, "turn", float),
            triggers=tuple(entry(state, "triggers", list)),
            units=dict(entry(state, "units", list)),
            brief=entry(state, "brief", float),
            axis_unit=entry(state, "axis_unit", str),
            tally=entry(state, "tally", str),
            excerpt=Excerpt.restored(entry(state, "excerpt", dict)),
            marks=entry(state, "marks", np.ndarray),
            thresholds=tuple(entry(state, "thresholds", list)),
        )

    def _meaning(self) -> str:
        """Of the first channel that the condition names, where an earlier step has divided or differentiated it."""
        name = next(iter(self.units), None)
        if name is None or self.excerpt is None or split_unit(self.excerpt.value_label)[0] == split_unit(name)[0]:
            return ""
        return f" In the condition, {name} stands for {self.excerpt.value_label}."

    def _note_flickers(self, switches: list[Switch], unit: str, context: Context) -> None:
        brief = self._brief_in(unit)
        if n_brief := sum(switch.n_brief(brief) for switch in switches):
            context.journal.note(
                f"At the threshold, {counted(n_brief, 'flicker')} of up to {_length(brief, unit)} "
                "had no effect on the cuts."
            )

    def _warn_of_losses(self, stretches: list[list[Stretch]], context: Context) -> None:
        without_cycles = np.flatnonzero([not kept(own) for own in stretches])
        if len(without_cycles):
            context.journal.warn(
                f"Left out {counted(len(without_cycles), 'recording')} in which {self.condition.as_written} finds no "
                f"whole cycle: {context.dataset.labels(without_cycles)}."
            )
        unseen = np.flatnonzero([any(own.fault is Fault.UNSEEN for own in recording) for recording in stretches])
        if len(unseen):
            context.journal.warn(f"Left out the cycles {Fault.UNSEEN.value}, in: {context.dataset.labels(unseen)}.")

    def _brief_in(self, unit: str) -> float:
        fitted = seconds_in(self.axis_unit)
        new = seconds_in(unit)
        return self.brief * fitted / new if fitted and new else self.brief

    def _switches(self, signals: Signals) -> list[Switch]:
        truth = self.condition.truth(signals.columns)
        if truth.shape != signals.times.shape:
            raise self.condition.error("it names nothing that changes along a curve. To choose curves, use --where.")
        return [Switch.of(t, own) for t, own in zip(signals.times, truth)]

    def _stretches(
        self, switches: list[Switch], signals: Signals, functions: list[Trajectories]
    ) -> list[list[Stretch]]:
        """Those of each recording."""
        refuse_mixed_units("the axis", [(f"'{curves.channels[0]}'", curves.axis_unit) for curves in functions])
        brief = self._brief_in(functions[0].axis_unit)
        stretches = [switch.stretches(brief, self.whole_cycles) for switch in switches]
        for curves in functions:
            stretches = [judged_by_the_curve(own, curves, row) for row, own in enumerate(stretches)]
        if any(map(kept, stretches)):
            return stretches
        label, values = _shown_channel(signals, functions[0])
        found = f"it gives {_tally(stretches)}" if any(stretches) else "it never holds"
        name, unit = split_unit(label)
        reach = f"from {np.nanmin(values):.4g} to {np.nanmax(values):.4g} {unit}".strip()
        raise self.condition.error(f"{found}. {name} runs {reach}.")

    def _thresholds(self, signals: Signals, row: int) -> tuple[float, ...]:
        if not signals.labels:
            return ()
        numbers = {name: column[row] for name, column in signals.columns.items()}
        return self.condition.thresholds(next(iter(signals.labels)), numbers)


def _shown_channel(signals: Signals, curves: Trajectories) -> tuple[str, np.ndarray]:
    """The first that the condition names, with its label."""
    if not signals.labels:
        return curves.channel_labels[0], curves.values[:, 0]
    name = next(iter(signals.labels))
    return signals.labels[name], signals.columns[name]


def _excerpt(
    signals: Signals, curves: Trajectories, row: int, stretches: list[Stretch], context: Context
) -> tuple[Excerpt, np.ndarray]:
    t = signals.times[row]
    label, values = _shown_channel(signals, curves)
    shown = stretches[:MOST_SHOWN_STRETCHES]
    stop = stretches[len(shown)].start if len(stretches) > len(shown) else np.inf
    seen = np.flatnonzero(t < stop)
    points = seen[evenly(len(seen), MOST_EXCERPT_POINTS)]
    excerpt = Excerpt(
        recording=context.dataset.label(row),
        axis_label=curves.axis_label,
        value_label=label,
        t=t[points],
        values=values[[row]][:, points],
    )
    return excerpt, np.array([[own.start, own.end, own.fault is None] for own in shown])


def _length(duration: float, unit: str) -> str:
    return f"{duration:.3g} {unit}".strip()


def _tally(stretches: list[list[Stretch]]) -> str:
    counts = Counter(own.fault for recording in stretches for own in recording)
    tally = f"{counted(counts[None], 'cycle')} from {counted(len(stretches), 'recording')}"
    faults = [f"{counts[fault]:,} {fault.value}" for fault in Fault if counts[fault]]
    return f"{tally}; left out were {' and '.join(faults)}" if faults else tally


def _warn_of_odd_durations(cycles: Trajectories, stretches: list[list[Stretch]], context: Context) -> None:
    assert cycles.spans is not None and cycles.cycles is not None
    unit = cycles.axis_unit
    durations = cycles.spans[:, 1]
    rows = np.repeat(np.arange(len(stretches)), [len(kept(own)) for own in stretches])
    ratio = durations / pd.Series(durations).groupby(rows).transform("median").to_numpy()
    odd = np.flatnonzero((ratio > ODD_DURATION) | (ratio < 1 / ODD_DURATION))
    if len(odd):
        places = [
            f"cycle {cycles.cycles[own]} of {context.dataset.places[rows[own]]}, {_length(durations[own], unit)}"
            for own in odd
        ]
        context.journal.warn(
            f"{counted(len(odd), 'cycle')} far longer or shorter than the others of the recording may be no true "
            f"cycle, and stays in: {listing(places)}. Check the threshold, or trim the recording."
        )
