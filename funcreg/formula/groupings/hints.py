"""The few names that settle what the data cannot. No name is needed for a grouping to be found."""

import re

# Equal amounts make no group.
_AMOUNTS = "age|mass|weight|height|bmi|dose|speed|score|rating|rate|count|duration|rt|latency"
# Each subject's third visit is one condition, and no sample of visits.
_OCCASIONS = "visit|trial|rep|repetition|block|run|session|day|week|month|time|order|cycle|stride|wave"
# The levels were chosen, and stand for no others.
_CONDITIONS = "condition|cond|treatment|diagnosis|task"
_KINDS = "grade|stage|severity|side|type|category|status"
# These matter where there are three or four levels, which could be either.
_ARMS = "group|grp|arm|cohort"
_INDIVIDUALS = "mouse|rat|monkey|bird|fish|horse|dog|speaker|observer|listener|donor|volunteer"


def names_an_amount(column: str) -> bool:
    return _holds_word(column, _AMOUNTS)


def names_occasions(column: str) -> bool:
    return _holds_word(column, _OCCASIONS)


def names_conditions(column: str) -> bool:
    return re.fullmatch(f"(?i)({_CONDITIONS})s?", column) is not None or _holds_word(column, _KINDS)


def names_arms(column: str) -> bool:
    return _holds_word(column, _ARMS)


def names_individuals(column: str) -> bool:
    return re.fullmatch(rf"(?i)({_INDIVIDUALS})[\W_]?(id|no|nr|number|code|name)?", column) is not None


def _holds_word(column: str, words: str) -> bool:
    """But `visit_id` and `trial name` name single things."""
    is_a_label = re.search(r"(?i)[\W_](id|name|label|code)$", column)
    return not is_a_label and re.search(rf"(?i)(^|[\W_])({words})s?($|[\W_])", column) is not None
