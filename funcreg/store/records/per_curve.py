"""The record of a feature of single curves."""

from funcreg.numerics.stored import State
from funcreg.results.per_curve.analysis import PerCurve
from funcreg.store.files import Record


def write_per_curve(own: PerCurve) -> State:
    return {"feature": own.feature, "channel": own.channel, "values": own.values, "intervals": own.intervals}


def read_per_curve(record: Record) -> PerCurve:
    return PerCurve(
        feature=record["feature"], channel=record["channel"], values=record["values"], intervals=record["intervals"]
    )
