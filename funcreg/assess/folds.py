"""Dealing rows out to folds, so that no subject is split."""

import numpy as np
import pandas as pd

from funcreg.curves.names import resolve
from funcreg.errors import InputError
from funcreg.models.scalar.study import ScalarStudy
from funcreg.numerics.linear import means_by
from funcreg.options.declaring import check, whole_number
from funcreg.options.scalars import FoldOptions

DEFAULT_FOLDS = 10


def folds_of(study: ScalarStudy, options: FoldOptions, seed: int) -> np.ndarray:
    """Each row's fold: 0, 1, ..."""
    covariates = study.dataset.covariates
    unit = pd.factorize(covariates[study.subject])[0] if study.subject else np.arange(len(covariates))
    if options.fold_column is None:
        return _random_folds(study, unit, options.folds, seed)
    if options.folds is not None:
        raise InputError("Give either --folds or --fold-column.")
    return _stated_folds(study, unit, options.fold_column)


def _random_folds(study: ScalarStudy, unit: np.ndarray, n_folds: int | None, seed: int) -> np.ndarray:
    n_units = unit.max() + 1
    if n_folds is None:
        n_folds = min(DEFAULT_FOLDS, n_units)
    check("folds", n_folds, whole_number(2, n_units))
    order = np.random.default_rng(seed).permutation(n_units)
    if study.response.family.predicts_probability:
        # Dealing the units out in order of their outcomes gives every fold its share of events.
        order = order[np.argsort(means_by(unit, study.y)[order], kind="stable")]
    return np.argsort(order)[unit] % n_folds


def _stated_folds(study: ScalarStudy, unit: np.ndarray, column: str) -> np.ndarray:
    covariates = study.dataset.covariates
    fold = pd.factorize(covariates[resolve(column, covariates.columns)], sort=True)[0]
    if fold.min() < 0 or fold.max() < 1:
        raise InputError(f"The column '{column}' must give every row a fold, and have at least two.")
    is_split = pd.Series(fold).groupby(unit).transform("nunique") > 1
    if is_split.any():
        raise InputError(
            f"'{column}' splits {study.subject} {covariates[study.subject][is_split.argmax()]} over several folds, "
            "which would flatter the model. Keep each subject in one fold, or use --subject none."
        )
    return fold
