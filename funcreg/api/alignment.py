"""Aligning curves without fitting them. It needs no Stan."""

from pathlib import Path
from typing import Any

from funcreg.api.running import Destination, opened
from funcreg.errors import InputError
from funcreg.io.reading import Location, Source
from funcreg.io.sources import names_in
from funcreg.journal import Journal
from funcreg.options.alignment import AlignCommand
from funcreg.results.aligning import aligned_like, alignment_of
from funcreg.results.alignment import Alignment


def align(data: Source, *, like: Alignment | Location | None = None, **options: Any) -> Alignment:
    """The curves with their timing taken out, and that timing. Any fit takes the result as its data.

    With `like`, an earlier result or its folder, these curves are prepared as those were and aligned to their mean
    shape. The keywords are the options of `funcreg align`; `align` is "warp" unless stated.
    """
    chosen = AlignCommand.of(options)
    # The earlier alignment is an input too, which the results must not replace.
    inputs = [*names_in(data), *(Path(folder, "fit.json") for folder in names_in(like))]
    destination = Destination(Alignment.folder_kind, chosen.output, inputs, chosen.reading)
    journal = Journal()
    if isinstance(opened(data), Alignment):
        raise InputError("These curves went through align already. Give it the recorded ones.")
    if like is None:
        alignment = alignment_of(data, chosen.reading, chosen.preparation, journal)
    else:
        earlier = opened(like)
        if not isinstance(earlier, Alignment):
            raise InputError("--like must be the folder that align wrote, or its result.")
        alignment = aligned_like(earlier.aligned, data, chosen.reading, chosen.preparation, journal)
    destination.save(alignment)
    return alignment
