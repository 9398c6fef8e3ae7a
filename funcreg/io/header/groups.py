"""A header of two rows, where each cell of the upper one stands over several columns, as merged cells do."""

import re
from collections import Counter

from funcreg.curves.names import TIME, special
from funcreg.io.header.rows import Row, could_be_curve, has_numbers, is_known_units, padded

MOST_ROWS_ABOVE_GROUPS = 10
FEWEST_GROUPS = 2  # a single one is a title
FEWEST_COLUMNS_A_GROUP = 2
GROUP_MARK = ": "  # between a group's name and a column's: `patients: trial 3`

_COORDINATE = re.compile(r"(?i)[wxyz]")


def find_groups(rows: list[Row]) -> tuple[int, Row] | None:
    """Where the lower row of such a header stands, and the names that the two give together."""
    for position, upper in enumerate(rows[: min(MOST_ROWS_ABOVE_GROUPS, len(rows) - 2)]):
        if could_be_curve(upper):
            return None
        if names := _joined(upper, rows[position + 1]):
            return position + 1, names
    return None


def _joined(upper: Row, lower: Row) -> Row | None:
    """A name for each column, if the two rows are such a header."""
    if has_numbers(upper) or len(upper) > len(lower) or "" not in upper or is_known_units(lower):
        return None
    groups = _groups(upper, lower)
    # A cell that was merged downwards names its column from above.
    names = [cell or above for cell, above in zip(lower, padded(upper, len(lower)))]
    alike = _that_start_alike(groups, lower)
    if not alike and not _are_groups_of_curves(names, groups):
        return None
    n_with_name = Counter(names)
    for span in alike or groups:
        for column in span:
            # A covariate may follow the last group.
            if lower[column] and (n_with_name[lower[column]] > 1 or re.search(r"\d", lower[column])):
                mark = " " if _COORDINATE.fullmatch(lower[column]) else GROUP_MARK
                names[column] = f"{upper[span[0]]}{mark}{lower[column]}"
    named = [name for name in names if name]
    return names if len(set(named)) == len(named) else None


def _groups(upper: Row, lower: Row) -> list[range]:
    """The columns under each cell of the upper row, where they are several and the first two have names."""
    starts = [column for column, cell in enumerate(upper) if cell]
    spans = [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(lower)])]
    return [span for span in spans if len(span) >= FEWEST_COLUMNS_A_GROUP and lower[span[0]] and lower[span[1]]]


def _that_start_alike(groups: list[range], lower: Row) -> list[range]:
    """The groups whose first two names recur in another, as 0, 10 or X, Y do."""
    starts = [(lower[span[0]], lower[span[1]]) for span in groups]
    n_with_start = Counter(starts)
    return [span for span, start in zip(groups, starts) if n_with_start[start] >= FEWEST_GROUPS]


def _are_groups_of_curves(names: Row, groups: list[range]) -> bool:
    """Numbered columns beside a time, such as `s1` to `s5` under `controls` and `s6` to `s9` under `patients`."""
    grouped = [column for span in groups for column in span]
    covers_the_rest = len(groups) >= FEWEST_GROUPS and grouped == list(range(1, len(names)))
    return covers_the_rest and bool(special(names[:1], TIME)) and all(re.search(r"\d", name) for name in names[1:])
