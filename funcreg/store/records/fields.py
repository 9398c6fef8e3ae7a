"""The record of each kind of functional predictor."""

from typing import Any

from funcreg.models.scalar.curve_space import Components, Familiarity, GapFiller
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.measured import MeasuredField
from funcreg.models.scalar.recorded import RecordedField
from funcreg.numerics.domains import DOMAINS, Domain
from funcreg.numerics.stored import State
from funcreg.store.files import Record
from funcreg.store.records.kinds import Kind, from_record, to_record
from funcreg.store.records.parts import STEPS

_DOMAINS: list[Kind[Domain]] = [Kind(own.name, own, own.state, own.restored) for own in DOMAINS]


def _write_shared(field: Field) -> State:
    return {
        "name": field.name,
        "function": field.function,
        "measure": field.measure,
        "domain": to_record(field.domain, _DOMAINS),
        "axis_label": field.axis_label,
        "value_label": field.value_label,
    }


def _read_shared(record: Record) -> dict[str, Any]:
    return {
        "name": record["name"],
        "function": record["function"],
        "measure": record["measure"],
        "domain": from_record(record["domain"], _DOMAINS),
        "axis_label": record["axis_label"],
        "value_label": record["value_label"],
    }


def _write_measured(field: MeasuredField) -> State:
    return {**_write_shared(field), "period": field.period}


def _read_measured(record: Record) -> MeasuredField:
    return MeasuredField(**_read_shared(record), period=record["period"])


def _write_recorded(field: RecordedField) -> State:
    filler = field.filler
    return {
        **_write_shared(field),
        "axis_unit": field.axis_unit,
        "unit": field.unit,
        "weights": field.weights,
        "steps": [to_record(step, STEPS) for step in field.steps],
        "gaps": {
            "mean": filler.mean,
            "components": filler.components,
            "remainder": filler.remainder,
            "n_curves": filler.n_curves,
            "reach": filler.reach,
        },
        "familiarity": None if field.familiarity is None else _write_familiarity(field.familiarity),
    }


def _read_recorded(record: Record) -> RecordedField:
    gaps = record["gaps"]
    return RecordedField(
        **_read_shared(record),
        axis_unit=record["axis_unit"],
        unit=record["unit"],
        weights=record["weights"],
        steps=[from_record(step, STEPS) for step in record["steps"]],
        filler=GapFiller(
            mean=gaps["mean"],
            components=gaps["components"],
            remainder=gaps["remainder"],
            n_curves=gaps["n_curves"],
            reach=gaps["reach"],
        ),
        familiarity=None if record["familiarity"] is None else _read_familiarity(record["familiarity"]),
    )


def _write_familiarity(familiarity: Familiarity) -> State:
    return {
        "mean": familiarity.components.mean,
        "directions": familiarity.components.directions,
        "sd": familiarity.components.sd,
        "residual_limit": familiarity.residual_limit,
        "distance_limit": familiarity.distance_limit,
    }


def _read_familiarity(record: Record) -> Familiarity:
    return Familiarity(
        components=Components(mean=record["mean"], directions=record["directions"], sd=record["sd"]),
        residual_limit=record["residual_limit"],
        distance_limit=record["distance_limit"],
    )


FIELDS: list[Kind[Field]] = [
    Kind("recorded", RecordedField, _write_recorded, _read_recorded),
    Kind("measured", MeasuredField, _write_measured, _read_measured),
]
