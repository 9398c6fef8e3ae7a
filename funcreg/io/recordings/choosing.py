"""The channels that --value asks for, on one clock."""

from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from funcreg.curves.clocks import SAME_RATE
from funcreg.curves.names import plain
from funcreg.curves.resampling import SAME_TICK, read_between_samples
from funcreg.errors import InputError, counted, listing
from funcreg.io.recordings.recording import Channel, Recording, Section
from funcreg.journal import Journal

LENGTHS_AT_ONE_RATE = 1.5  # where rows are only counted, a faster section shows by having twice the rows, or more
CHANNELS_NAMED = 3  # of each section, in a message


def matching(name: str, recording: Recording) -> list[Channel]:
    """The channel, marker, device or section of that name; or all channels that fit it, if it has a `*`."""
    channels = recording.channels
    if "*" in name:
        return [channel for channel in channels if fnmatchcase(channel.name.lower(), name.lower())]
    for simplify in (str, plain):
        wanted = simplify(name)
        named = [channel for channel in channels if simplify(channel.name) == wanted]
        owned = [channel for channel in channels if simplify(channel.owner) == wanted]
        sections = [section for section in recording.sections if simplify(section.name) == wanted]
        if found := named or owned or [channel for section in sections for channel in section.channels]:
            return found
    return []


def chosen(recording: Recording, names: tuple[str, ...], source: str) -> Recording:
    """Without names, all channels; which must then be of one rate."""
    if not names:
        _refuse_several_rates(recording, source)
        return recording
    wanted = {channel.name for name in names for channel in matching(name, recording)}
    kept = _with_channels(recording, wanted)
    if kept.sections and not (recording.axis_unit or _have_one_rate(kept)):
        raise InputError(
            f"{source}: {listing(section.name for section in kept.sections)} differ in rate, and the file gives no "
            "times. Choose one of them with --value, or export the times too."
        )
    return kept


def parted(recording: Recording, names: tuple[str, ...], triggers: tuple[str, ...]) -> tuple[Recording, Recording]:
    """The chosen channels in two recordings: those to fit, and those that are read only for --cut."""
    if not names:
        return recording, replace(recording, sections=[])
    fitted = {channel.name for name in names if name not in triggers for channel in matching(name, recording)}
    others = {channel.name for channel in recording.channels} - fitted
    return _with_channels(recording, fitted), _with_channels(recording, others)


def on_one_clock(recording: Recording, journal: Journal) -> Section:
    """Slower sections are interpolated at the times of the fastest, so that no detail is lost."""
    sections = recording.sections
    if _have_one_rate(recording):
        t = np.unique(np.concatenate([section.t for section in sections]))
    else:
        t = _up_to_the_last_frame(min(sections, key=_step).t, max(sections, key=_step))
    step = np.median(np.diff(t))
    channels = []
    for section in sections:
        if _step(section) > SAME_RATE * step:
            rate = 1 / _step(section)
            names = listing(channel.name for channel in section.channels)
            journal.note(f"Interpolated from {rate:g} to {1 / step:g} Hz, up to the last frame: {names}.")
            channels += [
                replace(own, values=read_between_samples(section.t, own.values, t), recorded_rate=rate)
                for own in section.channels
            ]
        else:
            channels += [replace(own, values=_placed(section.t, own.values, t)) for own in section.channels]
    return Section(name="", t=t, channels=channels)


def _with_channels(recording: Recording, names: set[str]) -> Recording:
    sections = []
    for section in recording.sections:
        # The copies let go of the rest of the file.
        kept = [replace(own, values=own.values.copy()) for own in section.channels if own.name in names]
        if kept:
            sections.append(replace(section, channels=kept))
    return replace(recording, sections=sections)


def _up_to_the_last_frame(t: np.ndarray, slowest: Section) -> np.ndarray:
    """Fast samples that outlast the slowest section by less than a frame are cut off, so that it ends in no gap."""
    frames_beyond = (t[-1] - slowest.t[-1]) / _step(slowest)
    return t[t <= slowest.t[-1] + SAME_TICK * _step(slowest)] if frames_beyond < 1 else t


def _step(section: Section) -> float:
    return float(np.median(np.diff(section.t)))


def _have_one_rate(recording: Recording) -> bool:
    if not recording.axis_unit:
        lengths = [len(section.t) for section in recording.sections]
        return max(lengths) < LENGTHS_AT_ONE_RATE * min(lengths)
    steps = [_step(section) for section in recording.sections]
    return max(steps) <= SAME_RATE * min(steps)


def _refuse_several_rates(recording: Recording, source: str) -> None:
    if _have_one_rate(recording):
        return
    described = []
    for section in recording.sections:
        rate = f"at {1 / _step(section):g} Hz" if recording.axis_unit else f"of {counted(len(section.t), 'row')}"
        names = listing((channel.name for channel in section.channels), CHANNELS_NAMED)
        described.append(f"'{section.name}' {rate} ({names})")
    raise InputError(
        f"{source} has sections of different rates: {'; '.join(described)}. "
        "Choose sections, markers or channels with --value."
    )


def _placed(own_t: np.ndarray, values: np.ndarray, t: np.ndarray) -> np.ndarray:
    """A section's values at the times `t`, with gaps where it has no sample."""
    if np.array_equal(own_t, t):
        return values
    placed = np.full(len(t), np.nan)
    is_within = own_t <= t[-1]
    placed[np.searchsorted(t, own_t[is_within])] = values[is_within]
    return placed
