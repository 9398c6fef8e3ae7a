"""Which column names the subjects, and the mean curves of each subject."""

from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import SUBJECT, resolve, special
from funcreg.errors import InputError, listing
from funcreg.journal import Journal
from funcreg.numerics.linear import first_of_each

FEWEST_FILES_AS_SUBJECTS = 3  # two files are more likely two conditions


def says_none(stated: str | None) -> bool:
    """As `--subject none` and `--random none` do."""
    return stated is not None and stated.lower() == "none"


def subject_column(dataset: Dataset, stated: str | None, used: set[str], journal: Journal) -> str | None:
    """The subjects' column, if any subject has more than one curve. `used` holds the formula's columns."""
    covariates = dataset.covariates
    if says_none(stated):
        return None
    candidates = _candidates(covariates, stated, used)
    repeating = [name for name in candidates if covariates[name].dropna().duplicated().any()]
    if not repeating:
        return None
    column = repeating[0]
    if column in used:
        raise InputError(
            f"'{column}' names the subjects, who get their own effects without being in the formula. "
            "Take it out of the formula, or use --subject none."
        )
    n_subjects = covariates[column].nunique()
    if n_subjects == 1 and stated is None:
        journal.warn(f"All curves are from one {column}, so the result describes that one alone.")
        return None
    empty_rows = np.flatnonzero(covariates[column].isna())
    if len(empty_rows):
        raise dataset.error(f"'{column}' is empty. Fill it in, or use --subject none.", empty_rows[0])
    refuse_case_twins(covariates[column], column)
    journal.note(f"'{column}' names {n_subjects:,} subjects, who are the independent units.")
    return column


def rows_are_subjects(dataset: Dataset, stated: str | None) -> bool:
    """Whether a column of subjects gives each row a label of its own."""
    covariates = dataset.covariates
    if says_none(stated):
        return False
    columns = special(covariates.columns, SUBJECT) if stated is None else [resolve(stated, covariates.columns)]
    return bool(columns) and all(covariates[column].nunique() == len(dataset) for column in columns)


def level_means(dataset: Dataset, level: np.ndarray, unit: str, needed: list[str]) -> Dataset:
    """A row for each level 0, 1, ..., with its mean curves, the means of the `needed` numbers, and its own labels."""
    by_level = dataset.covariates.groupby(level)
    n_values = by_level.nunique().max()
    constant = [name for name in dataset.covariates if n_values[name] <= 1]
    changing = [name for name in needed if name not in constant]
    obstacles = [f"'{name}'" for name in changing if dataset.covariates[name].dtype.kind not in "if"]
    if not dataset.series or any(series.t.ndim > 1 for series in dataset.series.values()):
        obstacles.append("their axis")
    if obstacles:
        raise InputError(
            f"The response has one value for each {unit}, so the rows of each must be averaged, but they differ in "
            f"{listing(obstacles)}. Leave that out of the model, or give each {unit} a single row."
        )
    first = dataset.take(first_of_each(level))
    averaged = {}
    for name, series in dataset.series.items():
        # pandas leaves the gaps out of each mean.
        means = pd.DataFrame(series.values).groupby(level).mean().to_numpy()
        averaged[name] = replace(first.series[name], values=means)
    numbers = {name: by_level[name].mean().to_numpy() for name in changing}
    return replace(first, series=averaged, covariates=first.covariates[constant].assign(**numbers))


def refuse_case_twins(labels: pd.Series, column: str) -> None:
    """`Fast` beside `fast` is a slip more often than a second level."""
    distinct = pd.Series(labels.dropna().unique()).astype(str)
    folded = distinct.str.normalize("NFKC").str.casefold().str.rstrip(".")
    twins = folded[folded.duplicated(keep=False)]
    if len(twins):
        pair = distinct[folded == twins.iloc[0]]
        raise InputError(
            f"Column '{column}' has both '{pair.iloc[0]}' and '{pair.iloc[1]}', which differ only in case or form. "
            "Spell them alike, or give them different names."
        )


def _candidates(covariates: pd.DataFrame, stated: str | None, used: set[str]) -> list[str]:
    """The columns that may name the subjects, the likeliest first."""
    if stated is not None:
        return [resolve(stated, covariates.columns)]
    named = special(covariates.columns, (*SUBJECT, "id"))
    if named:
        return named
    # Files that each hold several curves are subjects, unless the formula says that they are conditions.
    if "file" in covariates and "file" not in used and covariates["file"].nunique() >= FEWEST_FILES_AS_SUBJECTS:
        return ["file"]
    return []
