"""The record of aligned curves."""

import numpy as np

from funcreg.curves.aligned import Aligned
from funcreg.curves.cycles import CycleColumns
from funcreg.curves.dataset import Dataset
from funcreg.numerics.stored import State
from funcreg.results.alignment import Alignment
from funcreg.store.files import Record
from funcreg.store.records import parts
from funcreg.store.records.curve_fit import read_curves, write_curves
from funcreg.store.records.kinds import Kind


def _write(alignment: Alignment) -> State:
    aligned = alignment.aligned
    cycles = aligned.cycles
    rows = alignment.rows
    return {
        "curves": write_curves(aligned.curves),
        "steps": parts.write_steps(aligned.steps),
        "options": parts.pairs(aligned.options),
        "cycles": {"recording": cycles.recording, "cycle": cycles.cycle} if cycles else None,
        "source": rows.source,
        "covariates": parts.write_table(rows.covariates),
        "places": [str(place) for place in rows.places],
        "naming": list(rows.naming),
        "units": parts.pairs(rows.units),
        "notes": alignment.notes,
        "warnings": alignment.warnings,
    }


def _read(record: Record) -> Alignment:
    cycles = record["cycles"]
    aligned = Aligned(
        curves=read_curves(record["curves"]),
        steps=parts.read_steps(record["steps"]),
        options=dict(record["options"]),
        cycles=CycleColumns(recording=cycles["recording"], cycle=cycles["cycle"]) if cycles else None,
    )
    rows = Dataset(
        source=record["source"],
        series={},
        covariates=parts.read_table(record["covariates"]),
        places=np.array(record["places"], object),
        naming=tuple(record["naming"]),
        units=dict(record["units"]),
    )
    return Alignment(aligned=aligned, rows=rows, notes=record["notes"], warnings=record["warnings"])


ALIGNMENT = Kind("alignment", Alignment, _write, _read)
