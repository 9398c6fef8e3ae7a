"""Holding new curves against a norm. It needs no Stan."""

from typing import Any

from funcreg.api.running import Destination, opened
from funcreg.api.saved import as_fit
from funcreg.assess.norms.comparison import Comparison, as_a_norm, comparison_of
from funcreg.assess.norms.new_curves import read_new_curves
from funcreg.io.reading import Location, Source
from funcreg.journal import Journal
from funcreg.options.norms import Compare
from funcreg.results.fit import Fit


def compare(fit: Fit | Location, new: Source, **options: Any) -> Comparison:
    """Whether, and where, new patients' curves leave a norm: a fit of curves, or its folder.

    The keywords are the options of `funcreg compare`.
    """
    chosen = Compare.of(options)
    destination = Destination(Comparison.folder_kind, chosen.output, new, chosen.reading)
    norm = as_a_norm(as_fit(fit))
    journal = Journal()
    curves = read_new_curves(norm, opened(new), chosen.reading, journal)
    comparison = comparison_of(norm, curves, chosen.reading.subject, journal)
    destination.save(comparison)
    return comparison
