"""Conditions with no events, or with nothing else. The data bound their link from one side only."""

import numpy as np

from funcreg.errors import listing
from funcreg.formula.design import Design
from funcreg.journal import Journal
from funcreg.models.curve.counts.links import Link
from funcreg.models.curve.model import CurveProblem
from funcreg.numerics.linear import members

BLANKS_NAMED = 6  # in a warning


def blank_conditions(values: np.ndarray, design: Design, link: Link) -> list[str]:
    """In words, as in "no events for cue=off". `values` are one channel's, curves x points."""
    factors = [column for variable in design.variables if variable.levels for column in variable.columns]
    found = []
    for curves in members(design.cell):
        seen = values[curves][~np.isnan(values[curves])]
        if len(seen) and (seen.max() == 0 or seen.min() == link.largest):
            what = "no events" if seen.max() == 0 else "nothing but events"
            levels = " and ".join(f"{column}={design.training[column].iloc[curves[0]]}" for column in factors)
            found.append(f"{what} for {levels}" if levels else what)
    return found


def warn_of_blanks(problem: CurveProblem, link: Link, on_link_scale: bool, journal: Journal) -> None:
    channels = problem.trajectories.channels
    blanks = [
        blank if len(channels) == 1 else f"{blank} in '{name}'"
        for channel, name in enumerate(channels)
        for blank in blank_conditions(problem.trajectories.values[:, channel], problem.design, link)
    ]
    if not blanks:
        return
    if on_link_scale:
        advice = (
            f"The {link.linked_quantity} there may be infinite, so its size, and that of any difference from it, is "
            "the prior's. Read only a difference's limit nearer zero, or leave out --scale link."
        )
    else:
        advice = f"The data only bound the {link.quantity} there. Check that those curves were recorded."
    journal.warn(f"There are {listing(blanks, BLANKS_NAMED)}. {advice}")
