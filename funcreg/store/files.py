"""A record as fit.json and arrays.npz, with checksums that show any damage to either."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from funcreg.numerics.stored import State
from funcreg.results.result import FORMAT

Record = dict[str, Any]  # as it was read: plain values, lists, further records and arrays

BLOCK_BYTES = 2**24  # read at a time for a checksum, so that a large file need not fit in memory


def write_record(record: State, folder: Path) -> None:
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}  # by identity, so that an array which two parts share is written once

    def as_json(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a record cannot hold {value!r}")
        name = names.setdefault(id(value), f"a{len(names)}")
        arrays[name] = value
        return {"array": name}

    fit = json.loads(json.dumps(record, default=as_json))
    np.savez(folder / "arrays.npz", **arrays)
    checksums = {"fit": sha256_of(fit), "arrays": _crc32_of(folder / "arrays.npz")}
    content = {"format": FORMAT, "checksums": checksums, "fit": fit}
    (folder / "fit.json").write_text(json.dumps(content), encoding="utf-8")


def read_content(folder: Path) -> Record:
    return json.loads((folder / "fit.json").read_text(encoding="utf-8"))


def read_record(content: Record, folder: Path) -> Record:
    if content["format"] != FORMAT or content["checksums"]["fit"] != sha256_of(content["fit"]):
        raise ValueError("fit.json has changed")
    if content["checksums"]["arrays"] != _crc32_of(folder / "arrays.npz"):
        raise ValueError("arrays.npz has changed, or belongs to another fit")
    return _with_arrays(content["fit"], read_arrays(folder))


def read_arrays(folder: Path) -> dict[str, np.ndarray]:
    with (folder / "arrays.npz").open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return dict(arrays)


def sha256_of(content: Record) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _crc32_of(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def _with_arrays(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match value:
        case {"array": name}:
            return arrays[name]
        case dict():
            return {key: _with_arrays(item, arrays) for key, item in value.items()}
        case list():
            return [_with_arrays(item, arrays) for item in value]
    return value
