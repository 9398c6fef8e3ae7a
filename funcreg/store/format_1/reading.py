"""Format 1's values, and the parts that all its fits share."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from funcreg.store.files import Record, read_arrays, sha256_of

N_CHAINS = 4
BANDS_FROM_DRAWS = "bands hold the whole curve at once, from the largest standardised deviation of the draws"
MEANINGS = {
    "a": "spline coefficients of the mean",
    "alpha": "size of the smooth variation between curves",
    "rho": "distance along the axis over which that variation stays alike",
    "sigma": "standard deviation of the noise",
    "delta": "weight of the kernel against the curves' own covariance, in curves",
    "tau": "size of a fitted curve's departure from a straight line",
    "subject_sd": "standard deviation between subjects",
}


def read_fields(content: Record, folder: Path) -> Record:
    # NumPy stops reading where an array's header says, and so may never reach its checksum.
    with zipfile.ZipFile(folder / "arrays.npz") as archive:
        if archive.testzip() is not None:
            raise ValueError("arrays.npz has changed")
    arrays = read_arrays(folder)
    if str(arrays["checksum"]) != sha256_of(content):
        raise ValueError("fit.json has changed, or belongs to other arrays")
    return _decoded(content["fit"], arrays)


def _decoded(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """A class becomes a record of its fields; mappings and tables take the form that they have in format 2."""
    match value:
        case {"class": _, "fields": fields}:
            return {name: _decoded(item, arrays) for name, item in fields.items()}
        case {"mapping": items}:
            return [[name, _decoded(item, arrays)] for name, item in items.items()]
        case {"table": columns, "rows": n_rows}:
            return {"n_rows": n_rows, "columns": _decoded({"mapping": columns}, arrays)}
        case {"text": cells}:
            return cells
        case {"array": name}:
            return arrays[name]
        case list():
            return [_decoded(item, arrays) for item in value]
    return value


def shared_record(fit: Record) -> Record:
    estimates = dict(fit["estimates"])
    provenance = fit["record"]
    groupings = [[provenance["subject"], provenance["n_units"]]] if provenance["subject"] else []
    return {
        "provenance": provenance | {"command": provenance["kind"], "groupings": groupings, "against": None},
        "terms": [_term(term, estimates[term["name"]]) for term in fit["reported"]],
    }


def _term(term: Record, estimate: Record) -> Record:
    return term | {
        "role": term["kind"],
        "weights": np.empty(0) if term["weights"] is None else term["weights"].ravel(),
        "effects": [_effect(*effect) for effect in term["effects"]],
        "estimate": np.array([estimate[name] for name in ("mean", "sd", "lower", "upper", "band_lower", "band_upper")]),
    }


def _effect(variable: str, high: str | None = None, low: str | None = None) -> list[str | None]:
    """A slope was stored without levels."""
    return [variable, high, low]


def account_record(outcome: Record, sentences: list[str], bands: str = BANDS_FROM_DRAWS) -> Record:
    priors = [
        {
            "name": name,
            "meaning": MEANINGS[name.partition("[")[0]],
            "distribution": prior["family"],
            "arguments": [prior["first"], prior["second"]],
        }
        for name, prior in outcome["priors"]
    ]
    return {
        "model": outcome["model"],
        "description": " ".join(sentences),
        "bands": bands,
        "parameters": outcome["parameters"],
        "prints_parameters": outcome["model"] != "adaptive",
        "priors": priors,
        "sampler": outcome["verdict"] | {"n_chains": N_CHAINS, "statistics": []},
    }
