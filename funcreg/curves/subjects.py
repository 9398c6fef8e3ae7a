"""Which column names the subjects."""

from dataclasses import replace

import numpy as np
import pandas as pd

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import SUBJECT, resolve, special
from funcreg.errors import InputError
from funcreg.journal import Journal


def subject_column(dataset: Dataset, stated: str | None, used: set[str], journal: Journal) -> str | None:
    """The subjects' column, if any subject has more than one curve. `used` holds the formula's columns."""
    covariates = dataset.covariates
    if stated is not None and stated.lower() == "none":
        return None
    if stated is not None:
        candidates = [resolve(stated, covariates.columns)]
    else:
        candidates = special(covariates.columns, (*SUBJECT, "id"))
        # Files that each hold several curves are subjects, unless the formula says that they are conditions.
        if not candidates and "file" in covariates and "file" not in used and covariates["file"].nunique() >= 3:
            candidates = ["file"]
    column = next((name for name in candidates if covariates[name].dropna().duplicated().any()), None)
    if column is None:
        return None
    if column in used:
        raise InputError(
            f"'{column}' names the subjects, who get their own effects without being in the formula. "
            "Take it out of the formula, or use --subject none."
        )
    n_subjects = covariates[column].nunique()
    if n_subjects == 1 and stated is None:
        journal.warn(f"All curves are from one {column}, so the result describes that one alone.")
        return None
    for row in np.flatnonzero(covariates[column].isna())[:1]:
        raise InputError(
            f"{dataset.source}, {dataset.label(row)}: '{column}' is empty. Fill it in, or use --subject none."
        )
    refuse_case_twins(covariates[column], column)
    journal.note(f"'{column}' names {n_subjects:,} subjects, who are the independent units.")
    return column


def is_constant_within(dataset: Dataset, subject: str, columns: list[str]) -> bool:
    return bool((dataset.covariates.groupby(subject, observed=True)[columns].nunique() <= 1).all(axis=None))


def subject_means(dataset: Dataset, subject: str, needed: list[str]) -> Dataset:
    """A row for each subject, with their mean curves and the covariates that they have one value of."""
    covariates = dataset.covariates
    constant = [name for name in covariates if name == subject or is_constant_within(dataset, subject, [name])]
    if set(needed) - set(constant) or not dataset.series or any(own.t.ndim > 1 for own in dataset.series.values()):
        raise InputError(
            f"The response has one value for each {subject}, but their rows cannot be averaged, since they differ in "
            "a covariate or in their axis. Give each one a single row."
        )
    unit = pd.factorize(covariates[subject])[0]
    first = dataset.take(np.unique(unit, return_index=True)[1])
    series = {
        name: replace(first.series[name], values=pd.DataFrame(own.values).groupby(unit).mean().to_numpy())
        for name, own in dataset.series.items()
    }
    return replace(first, series=series, covariates=first.covariates[constant])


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
