"""Which curves repeat one measurement."""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import counted, listing
from funcreg.formula.coding import coding_of
from funcreg.formula.design import Design
from funcreg.formula.groupings.grouping import cells_of
from funcreg.formula.units import row_codes
from funcreg.formula.variables import values_of
from funcreg.journal import Journal
from funcreg.models.components.layout import FEWEST_REPEATING, Layout, layout_of
from funcreg.models.curve.study import CurveStudy

MOST_NUMBERED_CONDITIONS = 6  # values of a number, such as three set speeds
LEAST_KEPT_DOF = 0.5  # of the degrees of freedom within subjects: what must be left within single conditions


@dataclass(frozen=True, kw_only=True)
class Repeats:
    layout: Layout
    in_words: str = ""  # for the methods paragraph
    why_none: str = ""  # where there are no repeats


def repeats_in(study: CurveStudy, design: Design, order: np.ndarray, journal: Journal) -> Repeats:
    """The layout is of the curves in this `order`."""
    values = values_of(design.variables, design.training, study.dataset)
    terms = [tuple(term) for term in design.terms]
    rows = coding_of(terms, True, design.variables, values).rows(values, len(order))[order]
    subject = design.subjects.unit[order]
    name = design.subjects.name
    _note_other_groupings(design, journal)

    layout = layout_of(rows, subject, subject)
    if not layout.has_enough_repeats:
        why_none = "No subjects with several curves were found. If a column names them, give it to --subject."
        if layout.has_repeats:
            why_none = (
                f"Too few curves repeat a measurement: at least {FEWEST_REPEATING} levels of '{name}' need two each."
            )
            journal.warn(f"{why_none} So the variation is not split into between and within.")
        return Repeats(layout=layout_of(rows, subject, np.arange(len(order))), why_none=why_none)

    split = f"Variation was split into that between the {counted(layout.n_subjects, 'level')} of {name} and that within"
    codes = {variable.name: row_codes(values[variable.name])[order] for variable in design.variables}
    factors = {variable.name for variable in design.variables if variable.levels}
    conditions = [
        own for own in design.subjects.slopes if own in factors or codes[own].max() < MOST_NUMBERED_CONDITIONS
    ]
    if not conditions:
        return Repeats(layout=layout, in_words=f"{split} them.")
    # A subject's own response to a condition is no error of measurement. Repeats in a condition tell them apart.
    finer = layout_of(rows, subject, cells_of([subject, *(codes[own] for own in conditions)], len(order)))
    named = " and ".join(conditions)
    if finer.has_enough_repeats and finer.within_dof.sum() >= LEAST_KEPT_DOF * layout.within_dof.sum():
        journal.note(f"Repeats are the curves of one {name} with the same {named}.")
        return Repeats(layout=finer, in_words=f"{split} them, both at the same {named}.")
    journal.note(
        f"Few curves of one {name} have the same {named}, so the subjects' unequal responses to it count as "
        "variation within them."
    )
    return Repeats(layout=layout, in_words=f"{split} them, which includes their unequal responses to {named}.")


def _note_other_groupings(design: Design, journal: Journal) -> None:
    others = [f"'{other}'" for other in design.groupings if other != design.subjects.name]
    if others:
        journal.note(
            f"The curves are also grouped by {listing(others)}, which gets no level of its own here: what varies "
            "inside a subject counts as within, and the rest as between. Intervals take the subjects as independent."
        )
