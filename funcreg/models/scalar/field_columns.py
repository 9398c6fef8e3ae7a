"""A field's columns in a regression, scaled to their priors; and the way back to beta."""

from dataclasses import dataclass

import numpy as np

from funcreg.errors import InputError
from funcreg.models.scalar.fields import Field
from funcreg.numerics.linear import RANK_TOLERANCE, chunks, row_length

UNINFORMATIVE = 1e-11  # the share of a field's rows, left over by the covariates, that is rounding error


@dataclass(frozen=True, kw_only=True)
class FieldColumns:
    field: Field
    walk: np.ndarray  # rows x steps: A Z, with rows of unit length on average
    lines: np.ndarray  # rows x lines: A N, times the lines' prior sd
    walk_length: float  # of the rows of A Z, before that scaling
    line_sd: float

    @staticmethod
    def of(field: Field, A: np.ndarray, line_reach: float) -> "FieldColumns":
        """`line_reach` is how far a line of one prior sd moves a typical row."""
        walk = field.domain.observe(A)
        lines = A @ field.lines
        rounding = RANK_TOLERANCE * row_length(A)
        walk_length = max(row_length(walk), rounding)
        line_sd = line_reach / max(row_length(walk, lines), rounding)
        return FieldColumns(
            field=field, walk=walk / walk_length, lines=lines * line_sd, walk_length=walk_length, line_sd=line_sd
        )

    def beta(self, steps: np.ndarray, lines: np.ndarray, y_scale: float = 1.0) -> np.ndarray:
        """N line + Z u in the user's units, written over `steps` where it fits there. All are draws x entries."""
        shape = (len(steps), len(self.field.t))
        beta = steps if steps.shape == shape else np.empty(shape)
        n_copies = 4  # that Z u makes of a row
        for draws in chunks(len(steps), n_copies * beta.shape[1]):
            walk = y_scale / self.walk_length * self.field.domain.curves(steps[draws])
            beta[draws] = walk + self.line_sd * lines[draws] @ self.field.lines.T
        return beta


def tau_units(fields: list[FieldColumns], y_scale: float = 1) -> dict[str, float]:
    """By its name, the step size at which each field's walk moves a typical row by `y_scale`."""
    names = [f"tau[{own.field.name}]" for own in fields] if len(fields) > 1 else ["tau"]
    return {name: y_scale / own.walk_length for name, own in zip(names, fields)}


def refuse_uninformative(field: Field, remaining: np.ndarray, whole: np.ndarray) -> None:
    if not row_length(remaining) > UNINFORMATIVE * row_length(whole):
        raise InputError(
            f"The curves of '{field.function}' are identical, or are determined by the covariates, so they can "
            "predict nothing. Check the file, or take them out of the formula."
        )
