"""The record of a fit with curves as the response."""

from typing import Any

from funcreg.curves.trajectories import Trajectories
from funcreg.formula.design import Design
from funcreg.formula.strata import Stratum
from funcreg.numerics.stored import State
from funcreg.results.curve_fit import CurveFit
from funcreg.results.per_curve.analysis import PerCurve
from funcreg.store.files import Record
from funcreg.store.records import parts
from funcreg.store.records.curve_posteriors import CURVE_POSTERIORS
from funcreg.store.records.kinds import Kind, from_record, to_record


def _write(fit: CurveFit) -> State:
    return {**write_curve_parts(fit), "posterior": to_record(fit.posterior, CURVE_POSTERIORS)}


def _read(record: Record) -> CurveFit:
    return CurveFit(**read_curve_parts(record), posterior=from_record(record["posterior"], CURVE_POSTERIORS))


def write_curve_parts(fit: CurveFit) -> State:
    """All but the posterior."""
    tests = fit.tests()
    return {
        **parts.write_shared(fit),
        "curves": write_curves(fit.trajectories),
        "steps": parts.write_steps(fit.steps),
        "labels": parts.write_table(fit.labels),
        "per_curve": [_write_per_curve(own) for own in fit.curve_features],
        "design": write_design(fit.design),
        "tests": {"terms": tests["term"].tolist(), "p": tests["p"].to_numpy(float)},
    }


def read_curve_parts(record: Record) -> dict[str, Any]:
    return dict(
        **parts.read_shared(record),
        trajectories=read_curves(record["curves"]),
        steps=parts.read_steps(record["steps"]),
        labels=parts.read_table(record["labels"]),
        curve_features=[_read_per_curve(own) for own in record["per_curve"]],
        design=read_design(record["design"]),
        p_values=dict(zip(record["tests"]["terms"], record["tests"]["p"], strict=True)),
    )


def write_curves(curves: Trajectories) -> State:
    return {
        "stamps": curves.stamps,
        "values": curves.values,
        "sparse_axis": curves.sparse_axis,
        "axis_label": curves.axis_label,
        "channels": curves.channels,
        "channel_labels": curves.channel_labels,
        "n_rotation_channels": curves.n_rotation_channels,
        "extents": parts.pairs(curves.extents),
        "omitted": [list(hole) for hole in curves.omitted],
        "period": curves.period,
        "origin": curves.origin,
        "has_timing": curves.has_timing,
    }


def read_curves(record: Record) -> Trajectories:
    return Trajectories(
        stamps=record["stamps"],
        values=record["values"],
        sparse_axis=record["sparse_axis"],
        axis_label=record["axis_label"],
        channels=record["channels"],
        channel_labels=record["channel_labels"],
        n_rotation_channels=record["n_rotation_channels"],
        extents=dict(record["extents"]),
        omitted=tuple((low, high) for low, high in record["omitted"]),
        period=record["period"],
        origin=record["origin"],
        has_timing=record["has_timing"],
    )


def _write_per_curve(own: PerCurve) -> State:
    return {"feature": own.feature, "channel": own.channel, "values": own.values, "intervals": own.intervals}


def _read_per_curve(record: Record) -> PerCurve:
    return PerCurve(
        feature=record["feature"], channel=record["channel"], values=record["values"], intervals=record["intervals"]
    )


def write_design(design: Design) -> State:
    return {
        "variables": [parts.write_variable(variable) for variable in design.variables],
        "terms": design.terms,
        "training": parts.write_table(design.training),
        "coding": parts.write_coding(design.coding),
        "rows": design.rows,
        "typical": parts.pairs(design.typical),
        "origins": parts.pairs(design.origins),
        "cell": design.cell,
        "strata": [_write_stratum(stratum) for stratum in design.strata],
    }


def read_design(record: Record) -> Design:
    return Design(
        variables=[parts.read_variable(variable) for variable in record["variables"]],
        terms=record["terms"],
        training=parts.read_table(record["training"]),
        coding=parts.read_coding(record["coding"]),
        rows=record["rows"],
        typical=dict(record["typical"]),
        origins=dict(record["origins"]),
        cell=record["cell"],
        strata=[_read_stratum(stratum) for stratum in record["strata"]],
    )


def _write_stratum(stratum: Stratum) -> State:
    return {
        "name": stratum.name,
        "unit": stratum.unit,
        "group": stratum.group,
        "n_between": stratum.n_between,
        "slopes": stratum.slopes,
        "coding": parts.write_coding(stratum.coding),
        "rows": stratum.rows,
    }


def _read_stratum(record: Record) -> Stratum:
    return Stratum(
        name=record["name"],
        unit=record["unit"],
        group=record["group"],
        n_between=record["n_between"],
        slopes=record["slopes"],
        coding=parts.read_coding(record["coding"]),
        rows=record["rows"],
    )


CURVE_FIT = Kind("curve response", CurveFit, _write, _read)
