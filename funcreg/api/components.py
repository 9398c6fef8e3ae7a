"""How curves vary. It needs no Stan."""

from typing import Any

from funcreg.api.running import Destination, opened
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.curve.study import read_curve_study
from funcreg.options.components import FindComponents
from funcreg.results.components import Components, components_of


def components(data: Source, formula: str | None = None, **options: Any) -> Components:
    """The main modes in which curves vary; with subjects, between and within them, and the reliability of a trial.

    The effects of a `formula` come off first. The keywords are the options of `funcreg components`.
    """
    chosen = FindComponents.of(options | {"formula": formula})
    destination = Destination(Components.folder_kind, chosen.output, data, chosen.reading)
    journal = Journal()
    study = read_curve_study(opened(data), formula, chosen.reading, chosen.grouping, chosen.preparation, journal)
    result = components_of(study, chosen.variation, journal)
    destination.save(result)
    return result
