"""Groups that are numbered 1, 2, 3, and would be fitted as a line."""

import numpy as np

from funcreg.errors import InputError, listing
from funcreg.formula.codes import parse_code
from funcreg.formula.groupings.evidence import Evidence
from funcreg.formula.groupings.grouping import Grouping
from funcreg.formula.groupings.likeness import likeness
from funcreg.numerics.arithmetic import written_name

FEWEST_NUMBERS = 3  # two lie on a line
MOST_NUMBERS = 8
STRICT_TEST_SIZE = 1e-4  # a refusal must hardly ever be chance
NOTICEABLE_SHARE = 0.05  # of the variance: a slight bend in a large study does not mislead


def refuse_numbered_groups(evidence: Evidence, groupings: list[Grouping]) -> None:
    """A column of a few whole numbers, written as it is, whose means plainly lie on no line."""
    for variable in evidence.variables:
        if variable.levels or written_name(parse_code(variable.code)) is None:
            continue
        number = evidence.values[variable.name][:, 0]
        distinct, level = np.unique(number, return_inverse=True)
        if not (FEWEST_NUMBERS <= len(distinct) <= MOST_NUMBERS and (distinct % 1 == 0).all()):
            continue
        misfit = likeness(evidence.residuals, level, [grouping.level for grouping in groupings], number)
        if misfit.p < STRICT_TEST_SIZE and misfit.share > NOTICEABLE_SHARE:
            raise InputError(
                f"'{variable.name}' holds numbers ({listing(f'{value:g}' for value in distinct)}), so it would get a "
                f"slope, but its means lie on no line. Write C({variable.code}) to compare its values as groups, "
                f"or I({variable.code}) to have the slope all the same."
            )
