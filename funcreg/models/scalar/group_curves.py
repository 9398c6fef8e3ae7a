"""A coefficient curve for each level of a factor, as in A(x) * group, and their differences."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError, counted
from funcreg.formula.terms import Effect, Term, name_of
from funcreg.formula.variables import Variable
from funcreg.models.scalar.fields import OBSERVED, Field, Group

# Of a group, beyond its unpenalised lines: one for its intercept, and the rest to tell a shape from noise.
SPARE_ROWS = 4
N_NUMBERED_GROUPS = 2  # as in 0 and 1; with more, the numbers could be meant as amounts


def fields_by_level(field: Field, factor: Variable, has_own_intercepts: bool, dataset: Dataset) -> list[Field]:
    """Own intercepts are those at the mean curve, since a curve of zeros may be far from any real one."""
    levels = factor.levels or _two_numbers(field, factor, dataset)
    is_centred = has_own_intercepts and field.measure in OBSERVED
    centre = field.rows(dataset).mean(0) if is_centred else np.zeros(len(field.t))
    values = factor.values(dataset.covariates, dataset)
    fields = []
    for level in levels:
        group = Group(of=field.name, factor=factor.name, level=level, centre=centre)
        _refuse_few_rows(group, int(is_in(group, factor, values).sum()), field.lines.shape[1] + SPARE_ROWS)
        fields.append(replace(field, name=name_of([Effect(field.name)], {factor.name: level}), group=group))
    return fields


def is_in(group: Group, factor: Variable, values: np.ndarray) -> np.ndarray:
    """Rows, from the factor's values."""
    if factor.levels:
        return values[:, factor.levels.index(group.level)] == 1
    return np.array([_label(value) for value in values[:, 0]]) == group.level


def refuse_rows_in_no_group(groups: list[Group], factor: Variable, values: np.ndarray, dataset: Dataset) -> None:
    """A factor of words refuses an unknown level itself, but one of numbers does not."""
    is_known = np.any([is_in(group, factor, values) for group in groups], axis=0)
    if not is_known.all():
        row = is_known.argmin()
        known = " and ".join(dict.fromkeys(group.level for group in groups))
        raise dataset.error(f"'{factor.name}' is {_label(values[row, 0])}, and the fit has curves for {known}.", row)


def terms_of_fields(fields: list[Field]) -> list[Term]:
    """Each field's curve, in their order, and then the difference of each pair of groups."""
    terms = [Term(name=field.name, kind="coefficient", family=field.name) for field in fields]
    for low, high in combinations([field.group for field in fields if field.group], 2):
        if low.of == high.of:
            effects = (Effect(low.of), Effect(low.factor, high=high.level, low=low.level))
            family = f"{low.of} | {low.factor}"
            terms.append(Term(name=name_of(effects, {}), kind="difference", family=family, effects=effects))
    return terms


def fields_in(term: Term) -> list[str]:
    """The name of a term's field. A difference has two: it is the first one's curve less the second's."""
    if term.kind != "difference":
        return [term.name]
    curve, pair = term.effects
    return [name_of([curve], {pair.variable: str(level)}) for level in (pair.high, pair.low)]


def _two_numbers(field: Field, factor: Variable, dataset: Dataset) -> list[str]:
    values = factor.values(dataset.covariates, dataset)
    distinct = np.unique(values)
    if values.shape[1] > 1 or len(distinct) != N_NUMBERED_GROUPS:
        raise InputError(
            f"'{factor.name}' holds {len(distinct):,} different numbers, and '{field.name}' can have a coefficient "
            f"curve only for each level of a factor. If the numbers label groups, write C({factor.code})."
        )
    return [_label(value) for value in distinct]


def _label(value: float) -> str:
    return f"{value:.15g}"


def _refuse_few_rows(group: Group, n_rows: int, needed: int) -> None:
    if n_rows < needed:
        raise InputError(
            f"{group.factor}={group.level} has {counted(n_rows, 'row')}, and a coefficient curve of its own needs at "
            f"least {needed}. Merge it with another level, leave it out with --where, or write + in place of *."
        )
