"""The record of a scalar regression."""

from dataclasses import replace
from typing import Any

from funcreg.families import family_named
from funcreg.families.family import Family
from funcreg.families.response import Response
from funcreg.families.shaped import OutcomeFamily
from funcreg.models.scalar.effects import EffectColumns, Effects
from funcreg.models.scalar.leave_one_out import HeldOut
from funcreg.models.scalar.levels import Levels
from funcreg.models.scalar.posterior import Coefficients, ScalarPosterior
from funcreg.models.scalar.predictors import Predictors
from funcreg.models.scalar.preparing import Preparation, Prepared
from funcreg.models.scalar.shaped.posterior import OutcomePosterior
from funcreg.numerics.stored import State
from funcreg.results.outcome_fit import OutcomeFit
from funcreg.results.scalar_fit import ScalarFit
from funcreg.store.files import Record
from funcreg.store.records import parts
from funcreg.store.records.fields import FIELDS, read_lagging, write_lagging
from funcreg.store.records.kinds import Kind, from_record, to_record


def _write(fit: ScalarFit) -> State:
    return {
        **parts.write_shared(fit),
        "response": parts.write_variable(fit.response.variable),
        "family": fit.response.family.name,
        "event": fit.response.event,
        "smoothness": fit.smoothness,
        "preparation": write_preparation(fit.preparation),
        "predictors": _write_predictors(fit.predictors),
        "observations": fit.observations,
        "in_sample": parts.write_table(fit.in_sample),
        "directions": parts.pairs(fit.directions),
        "posterior": _write_posterior(fit.posterior),
    }


def _read(record: Record) -> ScalarFit:
    return ScalarFit(**read_scalar_parts(record))


def read_scalar_parts(record: Record) -> dict[str, Any]:
    """The keywords of a ScalarFit, and so of its subclasses."""
    family = family_named(record["family"])
    return dict(
        **parts.read_shared(record),
        response=Response(parts.read_variable(record["response"]), family, record["event"]),
        smoothness=record["smoothness"],
        preparation=read_preparation(record["preparation"]),
        predictors=_read_predictors(record["predictors"]),
        observations=record["observations"],
        in_sample=parts.read_table(record["in_sample"]),
        directions=dict(record["directions"]),
        posterior=_read_posterior(record["posterior"], family),
    )


def write_preparation(preparation: Preparation) -> State:
    return {
        "choosing": parts.write_steps(preparation.choosing),
        "lagging": write_lagging(preparation.lagging),
        "n_replicates": preparation.n_replicates,
        "parts": [
            {
                "functions": part.functions,
                "recorded_axis": part.recorded_axis,
                "steps": parts.write_steps(part.steps),
            }
            for part in preparation.parts
        ],
    }


def read_preparation(record: Record) -> Preparation:
    prepared = [
        Prepared(
            functions=part["functions"], steps=parts.read_steps(part["steps"]), recorded_axis=part["recorded_axis"]
        )
        for part in record["parts"]
    ]
    return Preparation(
        choosing=parts.read_steps(record["choosing"]),
        parts=prepared,
        lagging=read_lagging(record["lagging"]),
        n_replicates=record["n_replicates"],
    )


def _write_predictors(predictors: Predictors) -> State:
    return {
        "fields": [to_record(field, FIELDS) for field in predictors.fields],
        "variables": [parts.write_variable(variable) for variable in predictors.variables],
        "offsets": [parts.write_variable(variable) for variable in predictors.offsets],
        "coding": parts.write_coding(predictors.coding),
        "training": parts.write_table(predictors.training),
        "groupings": [{"columns": list(own.columns), "labels": own.labels} for own in predictors.groupings],
    }


def _read_predictors(record: Record) -> Predictors:
    return Predictors(
        fields=[from_record(field, FIELDS) for field in record["fields"]],
        variables=[parts.read_variable(variable) for variable in record["variables"]],
        offsets=[parts.read_variable(variable) for variable in record["offsets"]],
        coding=parts.read_coding(record["coding"]),
        training=parts.read_table(record["training"]),
        groupings=[Levels(columns=tuple(own["columns"]), labels=own["labels"]) for own in record["groupings"]],
    )


def _write_posterior(posterior: ScalarPosterior) -> State:
    return {
        "account": parts.write_account(posterior.account),
        **_write_coefficients(posterior.coefficients),
        "excess": parts.pairs(posterior.excess),
        "sigma": posterior.sigma,
        "held_out_density": posterior.held_out.log_density,
        "surprise": posterior.held_out.surprise,
    }


def _read_posterior(record: Record, family: Family) -> ScalarPosterior:
    return ScalarPosterior(
        account=parts.read_account(record["account"]),
        family=family,
        coefficients=_read_coefficients(record),
        excess=dict(record["excess"]),
        sigma=record["sigma"],
        held_out=HeldOut(log_density=record["held_out_density"], surprise=record["surprise"]),
    )


def _write_coefficients(coefficients: Coefficients) -> State:
    return {
        "betas": parts.pairs(coefficients.betas),
        "fixed": coefficients.fixed,
        "effects": [_write_effects(effects) for effects in coefficients.effects],
    }


def _read_coefficients(record: Record) -> Coefficients:
    effects = [_read_effects(own) for own in record["effects"]]
    return Coefficients(betas=dict(record["betas"]), fixed=record["fixed"], effects=effects)


def _write_effects(effects: Effects) -> State:
    return {
        "constant": effects.columns.constant,
        "on_fixed": effects.columns.on_fixed,
        "on_fields": effects.columns.on_fields,
        "draws": effects.draws,
        "sd": effects.sd,
    }


def _read_effects(record: Record) -> Effects:
    columns = EffectColumns(constant=record["constant"], on_fixed=record["on_fixed"], on_fields=record["on_fields"])
    return Effects(columns=columns, draws=record["draws"], sd=record["sd"])


def _write_outcomes(fit: OutcomeFit) -> State:
    status = fit.response.status
    return {
        **_write(fit),
        "status": None if status is None else parts.write_variable(status),
        "classes": list(fit.posterior.family.classes),
        "shape": parts.pairs(fit.posterior.shape),
        "others": [_write_coefficients(own) for own in fit.posterior.others],
    }


def _read_outcomes(record: Record) -> OutcomeFit:
    keywords = read_scalar_parts(record)
    response = keywords["response"]
    if not isinstance(response.family, OutcomeFamily):
        raise ValueError(f"the family {response.family.name} has no classes or times")
    family = response.family.with_classes(record["classes"])
    status = None if record["status"] is None else parts.read_variable(record["status"])
    keywords["response"] = replace(response, family=family, status=status)
    keywords["posterior"] = OutcomePosterior(
        **vars(replace(keywords["posterior"], family=family)),
        others=[_read_coefficients(own) for own in record["others"]],
        shape=dict(record["shape"]),
    )
    return OutcomeFit(**keywords)


SCALAR_FIT = Kind("scalar response", ScalarFit, _write, _read)
OUTCOME_FIT = Kind("classes or times", OutcomeFit, _write_outcomes, _read_outcomes)
