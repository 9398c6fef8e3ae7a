"""The public function that plans a study."""

from typing import Any

from funcreg.api.running import Destination, opened
from funcreg.assess.power.plan import Plan, plan_of
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.curve.study import read_curve_study
from funcreg.options.power import Power


def power(data: Source, formula: str | None = None, **options: Any) -> Plan:
    """How many subjects a study needs to find an `effect` that lies `effect_between` two points, from pilot curves.

    The keywords are the options of `funcreg power`; `method` is "laplace" unless stated.
    """
    chosen = Power.of(options | {"formula": formula, "method": options.get("method") or "laplace"})
    destination = Destination(Plan.folder_kind, chosen.output, data, chosen.reading)
    journal = Journal()
    study = read_curve_study(opened(data), formula, chosen.reading, chosen.grouping, chosen.preparation, journal)
    plan = plan_of(study, chosen.plan, chosen.inference, journal)
    destination.save(plan)
    return plan
