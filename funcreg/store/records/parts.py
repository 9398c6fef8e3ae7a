"""The parts that the records of all fits share."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from funcreg.curves.preparation import FORMULA_STEPS, OPTION_STEPS
from funcreg.curves.steps.choose_channels import ChooseChannels
from funcreg.curves.steps.step import Step
from funcreg.curves.steps.where import Where
from funcreg.engine.priors import Prior
from funcreg.engine.verdict import Verdict
from funcreg.formula.coding import Coding
from funcreg.formula.terms import Effect, Term
from funcreg.formula.variables import Variable
from funcreg.models.estimate import Estimate
from funcreg.models.posterior import Account
from funcreg.numerics.stored import State, Stored
from funcreg.results.fit import Fit, Provenance
from funcreg.store.files import Record
from funcreg.store.records.kinds import Kind, from_record, to_record

_STEP_CLASSES: tuple[type[Step], ...] = (Where, ChooseChannels, *OPTION_STEPS, *FORMULA_STEPS)
_STEPS: list[Kind[Step]] = [Kind(own.name, own, own.state, own.restored) for own in _STEP_CLASSES]


def pairs(by_name: Mapping[str, Stored]) -> Stored:
    """Users' names are never keys of a record, where one could pass for a key of the format."""
    return [[name, value] for name, value in by_name.items()]


def write_steps(steps: Iterable[Step]) -> Stored:
    return [to_record(step, _STEPS) for step in steps]


def read_steps(records: list[Record]) -> list[Step]:
    return [from_record(record, _STEPS) for record in records]


def write_shared(fit: Fit) -> State:
    return {
        "provenance": write_provenance(fit.provenance),
        "terms": [_write_term(term, fit.estimate(term)) for term in fit.reported],
    }


def read_shared(record: Record) -> dict[str, Any]:
    """The keywords of every fit, but for its posterior."""
    return {
        "provenance": read_provenance(record["provenance"]),
        "reported": [_read_term(term) for term in record["terms"]],
        "estimates": {term["name"]: read_estimate(term["estimate"]) for term in record["terms"]},
    }


def write_provenance(provenance: Provenance) -> State:
    return {
        "command": provenance.kind,
        "source": provenance.source,
        "formula": provenance.formula,
        "subject": provenance.subject,
        "groupings": pairs(provenance.groupings),
        "n_curves": provenance.n_curves,
        "n_units": provenance.n_units,
        "level": provenance.level,
        "seed": provenance.seed,
        "prior_only": provenance.prior_only,
        "equivalent_within": provenance.equivalent_within,
        "against": provenance.against,
        "notes": provenance.notes,
        "warnings": provenance.warnings,
        "versions": pairs(provenance.versions),
    }


def read_provenance(record: Record) -> Provenance:
    return Provenance(
        kind=record["command"],
        source=record["source"],
        formula=record["formula"],
        subject=record["subject"],
        groupings=dict(record["groupings"]),
        n_curves=record["n_curves"],
        n_units=record["n_units"],
        level=record["level"],
        seed=record["seed"],
        prior_only=record["prior_only"],
        equivalent_within=record["equivalent_within"],
        against=record["against"],
        notes=record["notes"],
        warnings=record["warnings"],
        versions=dict(record["versions"]),
    )


def _write_term(term: Term, estimate: Estimate) -> State:
    return {
        "name": term.name,
        "role": term.kind,
        "family": term.family,
        "weights": term.weights,
        "effects": [[effect.variable, effect.high, effect.low] for effect in term.effects],
        "given": pairs(term.given),
        "estimate": write_estimate(estimate),
    }


def _read_term(record: Record) -> Term:
    return Term(
        name=record["name"],
        kind=record["role"],
        family=record["family"],
        weights=record["weights"],
        effects=tuple(Effect(variable, high=high, low=low) for variable, high, low in record["effects"]),
        given=dict(record["given"]),
    )


def write_estimate(estimate: Estimate) -> np.ndarray:
    return np.array(
        [estimate.mean, estimate.sd, estimate.lower, estimate.upper, estimate.band_lower, estimate.band_upper]
    )


def read_estimate(stacked: np.ndarray) -> Estimate:
    mean, sd, lower, upper, band_lower, band_upper = stacked
    return Estimate(mean=mean, sd=sd, lower=lower, upper=upper, band_lower=band_lower, band_upper=band_upper)


def write_account(account: Account) -> State:
    verdict = account.verdict
    return {
        "model": account.model,
        "description": account.description,
        "bands": account.bands,
        "parameters": pairs(account.parameters),
        "prints_parameters": account.prints_parameters,
        "priors": [
            {
                "name": name,
                "meaning": account.meanings[name],
                "distribution": prior.family,
                "arguments": [prior.first, prior.second],
            }
            for name, prior in account.priors.items()
        ],
        "sampler": {
            "method": verdict.method,
            "converged": verdict.converged,
            "rhat": verdict.rhat,
            "ess": verdict.ess,
            "divergences": verdict.divergences,
            "n_draws": verdict.n_draws,
            "n_chains": account.n_chains,
            "tries": verdict.tries,
            "stan_version": verdict.stan_version,
            "statistics": pairs(verdict.statistics),
        },
    }


def read_account(record: Record) -> Account:
    sampler = record["sampler"]
    return Account(
        model=record["model"],
        description=record["description"],
        bands=record["bands"],
        parameters=dict(record["parameters"]),
        prints_parameters=record["prints_parameters"],
        priors={prior["name"]: Prior(prior["distribution"], *prior["arguments"]) for prior in record["priors"]},
        meanings={prior["name"]: prior["meaning"] for prior in record["priors"]},
        n_chains=sampler["n_chains"],
        verdict=Verdict(
            method=sampler["method"],
            converged=sampler["converged"],
            rhat=sampler["rhat"],
            ess=sampler["ess"],
            divergences=sampler["divergences"],
            n_draws=sampler["n_draws"],
            tries=sampler["tries"],
            stan_version=sampler["stan_version"],
            statistics=dict(sampler["statistics"]),
        ),
    )


def write_variable(variable: Variable) -> State:
    return {"name": variable.name, "code": variable.code, "columns": variable.columns, "levels": variable.levels}


def read_variable(record: Record) -> Variable:
    return Variable(name=record["name"], code=record["code"], columns=record["columns"], levels=record["levels"])


def write_coding(coding: Coding) -> State:
    blocks = [pairs(block) for block in coding.blocks]
    return {"blocks": blocks, "names": coding.names, "standardiser": coding.standardiser}


def read_coding(record: Record) -> Coding:
    blocks = [dict(block) for block in record["blocks"]]
    return Coding(blocks=blocks, names=record["names"], standardiser=record["standardiser"])


def write_table(table: pd.DataFrame) -> State:
    return {"n_rows": len(table), "columns": pairs({name: _cells(column) for name, column in table.items()})}


def read_table(record: Record) -> pd.DataFrame:
    columns = {name: pd.array(cells, "str") if isinstance(cells, list) else cells for name, cells in record["columns"]}
    return pd.DataFrame(columns, index=range(record["n_rows"]))


def _cells(column: pd.Series) -> Stored:
    if column.dtype.kind == "O":
        return [None if pd.isna(cell) else str(cell) for cell in column]
    return column.to_numpy()
