"""The columns of a new table that hold a fit's groupings. `fitted` is the fit's own table of labels."""

import pandas as pd

from funcreg.curves.names import SUBJECT, plain, resolve, special
from funcreg.curves.subjects import says_none


def grouping_columns(grouping: str, fitted: pd.DataFrame) -> tuple[str, ...]:
    """The columns behind a grouping's name, as `clinic` and `patient` are behind `clinic:patient`."""
    return (grouping,) if grouping in fitted else tuple(grouping.split(":"))


def columns_given(grouping: str, fitted: pd.DataFrame, new: pd.DataFrame) -> tuple[str, ...]:
    """The same in the new table; none if any is lacking."""
    found = [special(new.columns, [plain(name)]) for name in grouping_columns(grouping, fitted)]
    return tuple(matches[0] for matches in found) if all(found) else ()


def subject_columns(
    subjects: str | None, fitted: pd.DataFrame, new: pd.DataFrame, stated: str | None
) -> tuple[str, ...]:
    """The stated column, else those of the fit's `subjects`, else one with a usual name."""
    if stated is not None:
        return () if says_none(stated) else (resolve(stated, new.columns),)
    as_fitted = columns_given(subjects, fitted, new) if subjects else ()
    return as_fitted or tuple(special(new.columns, SUBJECT)[:1])
