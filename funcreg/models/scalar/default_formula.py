"""The response and the curves of a scalar regression, where its formula leaves them out."""

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import CURVE, SUBJECT, special
from funcreg.errors import listing
from funcreg.io.cells import parse_numbers
from funcreg.journal import Journal
from funcreg.limits import LIMITS
from funcreg.models.scalar.measurements import HEADERS, measurement_columns

MOST_TYPOS = 0.2  # the share of its cells that may be no number in a column of numbers


def whole_formula(text: str | None, dataset: Dataset, measure: str, labels: list[str], journal: Journal) -> str:
    """The user's own, if it has a response. `labels` are columns that cannot be one."""
    if text and "~" in text and text.partition("~")[0].strip():
        return text
    if text:
        right_side = text.rpartition("~")[2].strip()
    else:
        functions = ["x"] if measure in HEADERS else list(dataset.series)
        right_side = " + ".join(f"A({_written(name)})" for name in functions)
    candidates = _possible_responses(dataset, measure, labels)
    if len(candidates) != 1:
        fault = "is missing: no column holds one number for each curve"
        if candidates:
            fault = f"could be any of {listing(candidates)}"
        remedy = f'Name it, as in --formula "y ~ {right_side}"'
        if not candidates and dataset.naming == ("file",):
            remedy = "Join it with --covariates; or, if the files hold samples of one signal, use --measure points"
        raise dataset.error(f"the response {fault}. {remedy}.")
    text = f"{_written(candidates[0])} ~ {right_side}"
    journal.note(f"The formula is {text}.")
    return text


def _possible_responses(dataset: Dataset, measure: str, labels: list[str]) -> list[str]:
    """The column `y`; or else those that hold numbers; or else those that hold two values, or a few."""
    label_names = (*CURVE, *SUBJECT, "file", *(name.lower() for name in labels))
    taken = [*special(dataset.covariates.columns, label_names), *labels, *dataset.naming]
    if measure in HEADERS:
        taken += measurement_columns(dataset, measure)
    others = dataset.covariates.drop(columns=taken, errors="ignore").dropna(axis=1, how="all")
    # A column with a typo in it still counts, and gets its own message later.
    numeric = [name for name, cells in others.items() if parse_numbers(cells.dropna())[1].mean() < MOST_TYPOS]
    binary = [name for name in others if others[name].nunique() == 2]
    classes = [name for name in others if 2 < others[name].nunique() <= min(LIMITS["classes"], len(others) / 2)]
    return special(others.columns, ["y"]) or numeric or binary or classes


def _written(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"
