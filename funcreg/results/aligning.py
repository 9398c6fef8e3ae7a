"""From recorded curves to their alignment."""

from dataclasses import replace

from funcreg.curves.aligned import Aligned, stated
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.curve.recorded import PreparedCurves, prepared_curves, read_curves
from funcreg.models.curve.replayed import Precedent, read_like
from funcreg.options.curves import PreparationOptions
from funcreg.options.reading import ReadOptions
from funcreg.results.alignment import Alignment
from funcreg.results.tables import note_if_too_long


def alignment_of(data: Source, reading: ReadOptions, options: PreparationOptions, journal: Journal) -> Alignment:
    options = replace(options, align=options.align or "warp")
    prepared = prepared_curves(read_curves(data, reading, options, journal), journal)
    return _result(prepared, stated(options), journal)


def aligned_like(
    earlier: Aligned, data: Source, reading: ReadOptions, options: PreparationOptions, journal: Journal
) -> Alignment:
    earlier.refuse_other_options(options)
    precedent = Precedent(name="earlier alignment", trajectories=earlier.curves, steps=earlier.steps)
    return _result(read_like(precedent, data, reading, journal), earlier.options, journal)


def _result(prepared: PreparedCurves, options: dict[str, str], journal: Journal) -> Alignment:
    curves = prepared.trajectories
    note_if_too_long(curves.values.size, "aligned.csv", ".curves()", journal)
    return Alignment(
        aligned=Aligned(curves=curves, steps=prepared.steps, options=options, cycles=prepared.cycles),
        rows=replace(prepared.dataset, series={}),
        notes=journal.notes,
        warnings=journal.warnings,
    )
