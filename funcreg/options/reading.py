"""The options that say how to read a file."""

from dataclasses import dataclass
from typing import Any

from funcreg.options.declaring import Group, Option, Rule, whole_number

MOST_SKIPPED_LINES = 150  # the header is looked for among the first 200

_AXES = Rule(
    "curve, time and channel in some order, as in time,channel,curve",
    lambda axes: isinstance(axes, str) and sorted(axes.split(",")) == ["channel", "curve", "time"],
)


def _yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Group):
    """Reading"""

    subject: str | None = Option(
        "The column of subjects; none makes every row independent.",
        "COL",
        default_in_words="one called subject or the like, or one found from the data",
        instead_of_repeating="Name the subjects once, and any further grouping with --random.",
    ).with_default()
    curve: tuple[str, ...] = Option(
        "A column that tells curves apart, in a long table.", "COL", repeats=True
    ).with_default()
    time: str | None = Option("The column that holds the axis.", "COL").with_default()
    value: tuple[str, ...] = Option(
        "A column, function or array that holds the values; in a laboratory's file, a channel, marker or section.",
        "COL",
        repeats=True,
    ).with_default()
    layout: str | None = Option(
        "A curve a row, an observation a row, or a curve a column.", choices=("wide", "long", "columns")
    ).with_default()
    header: str | None = Option(
        "Whether the first row is a header.", choices=("yes", "no"), from_python=_yes_or_no
    ).with_default()
    skip: int | None = Option(
        "The number of lines above the table.", "N", kind=int, rule=whole_number(0, MOST_SKIPPED_LINES)
    ).with_default()
    axes: str | None = Option(
        "The order of an array's three axes.", "ORDER", default_in_words="curve,time,channel", rule=_AXES
    ).with_default()
    sheet: str | None = Option("The sheet of a workbook.", "NAME").with_default()
    separator: str | None = Option("The character between cells, or tab or space.", "CHAR").with_default()
    decimal: str | None = Option("The decimal mark.", choices=(".", ",")).with_default()
    encoding: str | None = Option(
        "The encoding of a text file that is not Unicode or Windows-1252.", "NAME"
    ).with_default()
    dates: str | None = Option(
        "How to read a date such as 01/02/2024.", choices=("dayfirst", "monthfirst")
    ).with_default()
    missing: tuple[str, ...] = Option(
        "A further code for a missing value, as in --missing=-999.", "CODE", repeats=True
    ).with_default()
    copies: str = Option("What to do with rows that were pasted twice.", choices=("drop", "keep")).with_default("drop")
    labels: str = Option(
        "Refuse a label that looks mistyped, or take all as they are.", choices=("check", "exact")
    ).with_default("check")
    # From Python, a DataFrame serves too.
    covariates: Any = Option("A second table with more columns for each curve or subject.", "FILE").with_default()
    covariates_sheet: str | None = Option(
        "The sheet that holds that table.", "NAME", default_in_words="the only one beside the curves'"
    ).with_default()
    key: tuple[str, ...] = Option(
        "The column that joins that table.", "COL", default_in_words="the shared columns", repeats=True
    ).with_default()

    # The rest are no options. They tell the readers what the curves are for.
    may_be_ragged: bool = False  # the curves will be normalised, so a short row is no slip
    is_to_be_cut: bool = False  # so a recording may have more points than a curve
    triggers: tuple[str, ...] = ()  # the values that serve only to cut, and so keep their own clock
    # Where one curve is enough: the columns that show a table with no column of curves to be that one.
    signs_of_one_curve: tuple[str, ...] | None = None
    # A fit's channels, which are values in a new long table even where they do not change.
    expected_values: tuple[str, ...] = ()
    # The cells of --covariates as a DataFrame, which may show that the headers are the names of curves.
    second_table: Any = None
    # The labels of one of a fit's curves, which show what the parts of a file's name stand for.
    fitted_labels: tuple[tuple[str, str], ...] = ()
