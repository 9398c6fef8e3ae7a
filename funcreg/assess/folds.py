"""Dealing rows out to folds, so that no row is predicted by a fit that has seen its subject, item or clinic."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcreg.curves.names import resolve
from funcreg.errors import InputError, listing
from funcreg.formula.groupings.grouping import Grouping, cells_of, is_nested, labels_of, outermost
from funcreg.journal import Journal
from funcreg.models.scalar.study import ScalarStudy
from funcreg.models.surface.study import SurfaceStudy
from funcreg.numerics.linear import first_of_each, means_by
from funcreg.options.declaring import check, whole_number
from funcreg.options.scalars import FoldOptions

Study = ScalarStudy | SurfaceStudy

DEFAULT_FOLDS = 10
N_CROSSED_PARTS = 3  # each costs a fit for every fold, and more would leave little more to train on


@dataclass(frozen=True, kw_only=True)
class Split:
    """One fit, and the rows that it predicts."""

    fold: int  # 0, 1, ...
    train: np.ndarray
    test: np.ndarray


def splits_of(study: Study, options: FoldOptions, seed: int, journal: Journal) -> list[Split]:
    """Every row is tested once.

    No folds can keep crossed groupings whole. They keep one whole, and each fold is then predicted in parts, by fits
    that also leave out that part's levels of the others.
    """
    rng = np.random.default_rng(seed)
    outer = [study.groupings[number] for number in sorted(outermost([own.level for own in study.groupings]))]
    lagging = study.preparation.lagging
    if options.fold_column is None and lagging and not outer:
        journal.note("The folds are blocks of time, and no fit sees the rows within the lags' reach of its block.")
        n_folds = DEFAULT_FOLDS if options.folds is None else options.folds
        return _blocks_of_time(len(study.dataset), n_folds, lagging.reach)
    if options.fold_column is None:
        fold = _random_folds(study, outer, options.folds, rng)
    elif options.folds is None:
        fold = _stated_folds(study, outer, options.fold_column)
    else:
        raise InputError("Give either --folds or --fold-column.")
    crossed = [grouping for grouping in outer if not is_nested(grouping.level, fold)]
    if crossed:
        journal.note(
            f"The levels of {listing(grouping.name for grouping in crossed)} cross the folds, so each fold is "
            "predicted in parts, by fits that leave out those levels too. Each fit has fewer rows than usual."
        )
    return _splits_across(fold, crossed, rng)


def _splits_across(fold: np.ndarray, crossed: list[Grouping], rng: np.random.Generator) -> list[Split]:
    """One for each fold and each part of the crossed groupings' levels. It trains on the rows that share neither."""
    parts = [fold, *(rng.permutation(own.n_levels)[own.level] % N_CROSSED_PARTS for own in crossed)]
    cell = cells_of(parts, len(fold))
    return [
        Split(
            fold=int(fold[row]),
            train=np.flatnonzero(np.all([part != part[row] for part in parts], axis=0)),
            test=np.flatnonzero(cell == cell[row]),
        )
        for row in first_of_each(cell)
    ]


def _blocks_of_time(n_rows: int, n_folds: int, reach: int) -> list[Split]:
    """The rows are in the order of time. Those just beside a block share its history, and much of its error."""
    check("folds", n_folds, whole_number(2, n_rows))
    rows = np.arange(n_rows)
    return [
        Split(fold=fold, train=rows[(rows <= test[0] - reach) | (rows >= test[-1] + reach)], test=test)
        for fold, test in enumerate(np.array_split(rows, n_folds))
    ]


def _random_folds(study: Study, outer: list[Grouping], n_folds: int | None, rng: np.random.Generator) -> np.ndarray:
    unit = _units(outer, n_folds or DEFAULT_FOLDS) if outer else np.arange(len(study.dataset))
    n_units = unit.max() + 1
    if n_folds is None:
        n_folds = min(DEFAULT_FOLDS, n_units)
    if outer and n_folds > n_units:
        raise InputError(
            f"Folds keep each {outer[0].name} whole, and there are only {n_units}. Use --folds {n_units} or fewer."
        )
    check("folds", n_folds, whole_number(2, n_units))
    order = rng.permutation(n_units)
    if isinstance(study, ScalarStudy) and study.response.family.predicts_probability:
        # Dealing the units out in order of their outcomes gives every fold its share of events.
        order = order[np.argsort(means_by(unit, study.y)[order], kind="stable")]
    return np.argsort(order)[unit] % n_folds


def _units(outer: list[Grouping], n_wanted: int) -> np.ndarray:
    """The blocks of rows that no grouping joins, if there are enough of them; or else the first grouping's levels."""
    block = outer[0].level
    while not all(is_nested(grouping.level, block) for grouping in outer):
        for grouping in outer:
            block = pd.Series(block).groupby(grouping.level).transform("min").to_numpy()
    block = np.unique(block, return_inverse=True)[1]
    return block if block.max() + 1 >= n_wanted else outer[0].level


def _stated_folds(study: Study, outer: list[Grouping], column: str) -> np.ndarray:
    covariates = study.dataset.covariates
    fold = pd.factorize(covariates[resolve(column, covariates.columns)], sort=True)[0]
    if fold.min() < 0 or fold.max() < 1:
        raise InputError(f"The column '{column}' must give every row a fold, and have at least two.")
    if outer and not any(is_nested(grouping.level, fold) for grouping in outer):
        grouping = outer[0]
        is_split = pd.Series(fold).groupby(grouping.level).transform("nunique") > 1
        label = labels_of(grouping.columns, covariates)[is_split.argmax()]
        instead = "--subject none" if grouping is study.groupings[0] else "--random none"
        raise InputError(
            f"'{column}' splits {grouping.name} {label} over several folds, which would flatter the model. Keep each "
            f"{grouping.name} in one fold; or, if it does not group the rows, use {instead}."
        )
    return fold
