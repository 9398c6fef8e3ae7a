"""A fit as JSON and arrays. docs/saved-fits.md describes the format.

The format is the fields of the classes in CLASSES. To change one, raise FORMAT and add a migration that
rewrites the older JSON; the fits in tests/saved must keep opening.
"""

import hashlib
import json
import zipfile
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from funcreg.errors import InputError

FORMAT = 1
# For each older format, the step that turns its content into that of the next.
MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}
# All that a saved fit can name, by module. They are plain records, so building one runs nothing.
CLASSES = {
    "curves.trajectories": ["Trajectories"],
    "engine.priors": ["Prior"],
    "engine.verdict": ["Verdict"],
    "formula.coding": ["Coding"],
    "formula.design": ["Design"],
    "formula.functions": ["Step"],
    "numerics.splines": ["SplineBasis"],
    "formula.terms": ["Term"],
    "formula.variables": ["Variable"],
    "models.curve.adaptive.posterior": ["AdaptivePosterior"],
    "models.scalar.curve_space": ["Familiarity", "GapFiller"],
    "models.estimate": ["Estimate"],
    "families.response": ["Response"],
    "models.scalar.fields": ["Field"],
    "models.curve.kernel.posterior": ["KernelPosterior"],
    "models.outcome": ["Outcome"],
    "models.scalar.predictors": ["Predictors"],
    "models.scalar.posterior": ["HeldOut", "ScalarPosterior"],
    "models.curve.adaptive.unit_errors": ["UnitErrors"],
    "results.curve_fit": ["CurveFit"],
    "results.fit": ["Record"],
    "results.scalar_fit": ["ScalarFit"],
}


def write_fit(fit: Any, folder: Path) -> None:
    arrays: dict[int, tuple[str, np.ndarray]] = {}
    content = {"format": FORMAT, "fit": _encode(fit, arrays)}
    (folder / "fit.json").write_text(json.dumps(content), encoding="utf-8")
    stored: dict[str, Any] = {**dict(arrays.values()), "checksum": np.array(_checksum(content))}
    np.savez(folder / "arrays.npz", **stored)


def read_fit(folder: Path) -> Any:
    if not (folder / "fit.json").is_file():
        raise InputError(f"{folder} holds no saved fit (no fit.json). Name the folder that a fit wrote.")
    try:
        content = json.loads((folder / "fit.json").read_text(encoding="utf-8"))
        if content["format"] > FORMAT:
            raise InputError(
                f"{folder} was saved in format {content['format']}, which is newer than this funcreg reads "
                f"({FORMAT}). Upgrade funcreg."
            )
        with (folder / "arrays.npz").open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if str(arrays["checksum"]) != _checksum(content):
                raise ValueError("fit.json has changed, or belongs to other arrays")
            for older in range(content["format"], FORMAT):
                content = MIGRATIONS[older](content)
            return _decode(content["fit"], dict(arrays), _classes())
    except InputError:
        raise
    except (OSError, EOFError, ValueError, KeyError, TypeError, AttributeError, zipfile.BadZipFile) as error:
        raise InputError(f"The saved fit in {folder} is damaged ({error}). Copy it again, or refit.") from None


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _encode(value: Any, arrays: dict[int, tuple[str, np.ndarray]]) -> Any:
    if is_dataclass(value):
        return {
            "class": type(value).__name__,
            "fields": {f.name: _encode(getattr(value, f.name), arrays) for f in fields(value)},
        }
    if isinstance(value, pd.DataFrame):
        return {"table": {name: _encode_column(column, arrays) for name, column in value.items()}, "rows": len(value)}
    if isinstance(value, np.ndarray):
        return {"array": arrays.setdefault(id(value), (f"a{len(arrays)}", value))[0]}
    if isinstance(value, dict):
        return {"mapping": {name: _encode(item, arrays) for name, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _encode_column(column: pd.Series, arrays: dict[int, tuple[str, np.ndarray]]) -> Any:
    if column.dtype.kind == "O":
        return {"text": [None if pd.isna(cell) else str(cell) for cell in column]}
    return _encode(column.to_numpy(), arrays)


def _decode(value: Any, arrays: dict[str, np.ndarray], classes: dict[str, type]) -> Any:
    def decoded(items: dict[str, Any]) -> dict[str, Any]:
        return {name: _decode(item, arrays, classes) for name, item in items.items()}

    match value:
        case {"class": name, "fields": items}:
            return classes[name](**decoded(items))
        case {"table": columns, "rows": n_rows}:
            return pd.DataFrame(decoded(columns), index=range(n_rows))
        case {"text": cells}:
            return pd.array(cells, dtype="str")
        case {"array": name}:
            return arrays[name]
        case {"mapping": items}:
            return decoded(items)
        case list():
            return [_decode(item, arrays, classes) for item in value]
    return value


def _classes() -> dict[str, type]:
    return {name: getattr(import_module(f"funcreg.{home}"), name) for home, names in CLASSES.items() for name in names}
