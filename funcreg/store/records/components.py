"""The record of the modes of variation, and of the reliability."""

from funcreg.curves.holes import Continuity
from funcreg.models.components.modes import Modes
from funcreg.models.components.reliability import Reliability
from funcreg.models.components.variation import Variation
from funcreg.numerics.stored import State
from funcreg.results.components import Components
from funcreg.results.fit import TermAxes
from funcreg.store.files import Record
from funcreg.store.records import parts
from funcreg.store.records.kinds import Kind


def _write(result: Components) -> State:
    variation = result.variation
    return {
        "provenance": parts.write_provenance(result.provenance),
        "axes": _write_axes(result.axes),
        "labels": parts.write_table(result.labels),
        "preparation": result.preparation,
        "target_icc": result.target_icc,
        "mean": variation.mean,
        "scales": variation.scales,
        "levels": [_write_modes(modes) for modes in variation.levels],
        "noise_share": variation.noise_share,
        "reliability": _write_reliability(variation.reliability) if variation.reliability else None,
        "why_no_reliability": variation.why_no_reliability,
        "conditions": parts.pairs(variation.conditions),
        "description": variation.in_words,
    }


def _read(record: Record) -> Components:
    provenance = parts.read_provenance(record["provenance"])
    return Components(
        provenance=provenance,
        axes=_read_axes(record["axes"]),
        labels=parts.read_table(record["labels"]),
        preparation=record["preparation"],
        target_icc=record["target_icc"],
        variation=Variation(
            mean=record["mean"],
            scales=record["scales"],
            levels=[_read_modes(modes) for modes in record["levels"]],
            noise_share=record["noise_share"],
            reliability=_read_reliability(record["reliability"]) if record["reliability"] else None,
            why_no_reliability=record["why_no_reliability"],
            conditions=dict(record["conditions"]),
            groupings=provenance.groupings,
            n_units=provenance.n_units,
            in_words=record["description"],
        ),
    )


def _write_axes(axes: TermAxes) -> State:
    return {
        "t": axes.t,
        "axis_label": axes.axis_label,
        "channels": axes.channels,
        "channel_labels": axes.channel_labels,
        "holes": axes.continuity.holes,
        "is_closed": axes.continuity.is_closed,
    }


def _read_axes(record: Record) -> TermAxes:
    return TermAxes(
        t=record["t"],
        axis_label=record["axis_label"],
        channels=record["channels"],
        channel_labels=record["channel_labels"],
        continuity=Continuity(tuple((start, end) for start, end in record["holes"]), record["is_closed"]),
    )


def _write_modes(modes: Modes) -> State:
    return {
        "level": modes.level,
        "level_share": modes.level_share,
        "share": modes.share,
        "share_of_level": modes.share_of_level,
        "sd": modes.sd,
        "curves": modes.curves,
        "scores": modes.scores,
    }


def _read_modes(record: Record) -> Modes:
    return Modes(
        level=record["level"],
        level_share=record["level_share"],
        share=record["share"],
        share_of_level=record["share_of_level"],
        sd=record["sd"],
        curves=record["curves"],
        scores=record["scores"],
    )


def _write_reliability(reliability: Reliability) -> State:
    return {
        "icc": reliability.icc,
        "between_sd": reliability.between_sd,
        "within_sd": reliability.within_sd,
        "session_sd": reliability.session_sd,
    }


def _read_reliability(record: Record) -> Reliability:
    return Reliability(
        icc=record["icc"],
        between_sd=record["between_sd"],
        within_sd=record["within_sd"],
        session_sd=record["session_sd"],
    )


COMPONENTS = Kind("components", Components, _write, _read)
