"""The record of each kind of functional predictor."""

from typing import Any

from funcreg.formula.functions import Lags
from funcreg.models.scalar.curve_space import Components, Familiarity, GapFiller
from funcreg.models.scalar.fields import Field, Group
from funcreg.models.scalar.images.detail import Detail
from funcreg.models.scalar.images.field import ImageField
from funcreg.models.scalar.lags.histories import LagField, Lagging
from funcreg.models.scalar.measured import MeasuredField
from funcreg.models.scalar.recorded import RecordedField
from funcreg.numerics.domains import DOMAINS, Domain
from funcreg.numerics.stored import State
from funcreg.store.files import Record
from funcreg.store.records.kinds import Kind, from_record, to_record
from funcreg.store.records.parts import read_steps, write_steps

_DOMAINS: list[Kind[Domain]] = [Kind(own.name, own, own.state, own.restored) for own in DOMAINS]


def _write_shared(field: Field) -> State:
    return {
        "name": field.name,
        "function": field.function,
        "measure": field.measure,
        "domain": to_record(field.domain, _DOMAINS),
        "axis_label": field.axis_label,
        "value_label": field.value_label,
        "group": None if field.group is None else _write_group(field.group),
    }


def _read_shared(record: Record) -> dict[str, Any]:
    return {
        "name": record["name"],
        "function": record["function"],
        "measure": record["measure"],
        "domain": from_record(record["domain"], _DOMAINS),
        "axis_label": record["axis_label"],
        "value_label": record["value_label"],
        "group": None if record["group"] is None else _read_group(record["group"]),
    }


def _write_group(group: Group) -> State:
    return {"of": group.of, "factor": group.factor, "level": group.level, "centre": group.centre}


def _read_group(record: Record) -> Group:
    return Group(of=record["of"], factor=record["factor"], level=record["level"], centre=record["centre"])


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
        "steps": write_steps(field.steps),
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
        steps=read_steps(record["steps"]),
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


def _write_image(field: ImageField) -> State:
    assert field.detail is not None
    detail: State = {"blurred": field.detail.blurred, "shift": field.detail.shift, "spread": field.detail.spread}
    return {**_write_shared(field), "mean": field.mean, "distance_limit": field.distance_limit, "detail": detail}


def _read_image(record: Record) -> ImageField:
    own = record["detail"]
    detail = Detail(blurred=own["blurred"], shift=own["shift"], spread=own["spread"])
    return ImageField(
        **_read_shared(record), mean=record["mean"], distance_limit=record["distance_limit"], detail=detail
    )


def write_lagging(lagging: Lagging | None) -> State | None:
    if lagging is None:
        return None
    lags: list[State] = [{"column": own.column, "first": own.first, "last": own.last} for own in lagging.lags]
    return {"lags": lags, "keys": lagging.keys, "clock": lagging.clock, "step": lagging.step}


def read_lagging(record: Record | None) -> Lagging | None:
    if record is None:
        return None
    lags = [Lags(column=own["column"], first=own["first"], last=own["last"]) for own in record["lags"]]
    return Lagging(lags=lags, keys=record["keys"], clock=record["clock"], step=record["step"])


FIELDS: list[Kind[Field]] = [
    Kind("recorded", RecordedField, _write_recorded, _read_recorded),
    Kind("measured", MeasuredField, _write_measured, _read_measured),
    Kind("image", ImageField, _write_image, _read_image),
    Kind("lags", LagField, _write_shared, lambda record: LagField(**_read_shared(record))),
]
