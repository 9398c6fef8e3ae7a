"""The few names that speak against a column being a grouping. No name is needed for one to be found."""

import re

# Equal amounts make no group.
_AMOUNTS = "age|mass|weight|height|bmi|dose|speed|score|rating|rate|count|duration|rt|latency"
# Each subject's third visit is one condition, and no sample of visits.
_OCCASIONS = "visit|trial|rep|repetition|block|run|session|day|week|month|time|order|cycle|stride|wave"
# The levels were chosen, and stand for no others.
_CONDITIONS = "condition|cond|treatment|diagnosis|task"


def names_an_amount(column: str) -> bool:
    return _holds_word(column, _AMOUNTS)


def names_occasions(column: str) -> bool:
    return _holds_word(column, _OCCASIONS)


def names_conditions(column: str) -> bool:
    return re.fullmatch(f"(?i)({_CONDITIONS})s?", column) is not None


def _holds_word(column: str, words: str) -> bool:
    """But `visit_id` and `trial name` name single things."""
    is_a_label = re.search(r"(?i)[\W_](id|name|label|code)$", column)
    return not is_a_label and re.search(rf"(?i)(^|[\W_])({words})s?($|[\W_])", column) is not None
