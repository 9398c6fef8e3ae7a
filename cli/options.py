"""The commands' options. Their defaults and checks are the library's, in funcreg/options.py."""

from collections.abc import Callable
from typing import Any

import click

from funcreg.options import CHOICES

Decorator = Callable[[Any], Any]


def option(name: str, description: str, metavar: str | None = None, **settings: Any) -> Decorator:
    choices = CHOICES.get(name.replace("-", "_"))
    if choices:
        settings["type"] = click.Choice(choices, case_sensitive=False)
    return click.option(f"--{name}", help=description, metavar=metavar, **settings)


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


files = click.argument("files", nargs=-1, required=True, metavar="FILE...")

reading = together(
    option("curve", "A column that tells curves apart, in a long table. Repeats.", "COL", multiple=True),
    option("time", "The column that holds the axis.", "COL"),
    option("value", "A column, function or array that holds the values. Repeats.", "COL", multiple=True),
    option("layout", "A curve a row, an observation a row, or a curve a column."),
    option("header", "Whether the first row is a header."),
    option("skip", "The number of lines above the table.", "N", type=int),
    option("axes", "The order of an array's three axes. [default: curve,time,channel]", "ORDER"),
    option("sheet", "The sheet of a workbook.", "NAME"),
    option("separator", "The character between cells, or tab or space.", "CHAR"),
    option("decimal", "The decimal mark."),
    option("encoding", "The encoding of a text file that is not Unicode or Windows-1252.", "NAME"),
    option("dates", "How to read a date such as 01/02/2024."),
    option("missing", "A further code for a missing value, as in --missing=-999. Repeats.", "CODE", multiple=True),
    option("covariates", "A second table with more columns for each curve or subject.", "FILE"),
    option("key", "The column that joins that table. Repeats. [default: the shared columns]", "COL", multiple=True),
)

fitting = together(
    option("subject", "The column of subjects, or none. [default: one called subject, or the like]", "COL"),
    option("period", "The length of a cyclic axis.", "LENGTH", type=float),
    option("out", "The results folder. [default: the file's name, with -fit or the like added]", "DIR"),
    option("level", "The probability that intervals and bands hold. [default: 0.95]", "P", type=float),
    option("seed", "The seed of all random numbers. [default: 1]", "N", type=int),
    option("method", "Full sampling, or the quick approximation for many fits. [default: nuts; laplace for calibrate]"),
    option("prior", 'A prior in your units, as in "rho=gamma(5,15)". Repeats.', "TEXT", multiple=True),
    option("prior-only", "Draw from the prior alone.", is_flag=True),
    option("no-plots", "Write no figures and no report.", is_flag=True),
    option("figure-format", "The format of the files in figures/. [default: png]"),
)

curve_response = together(
    option("normalise", "Compare curves at equal shares of their duration or path; none keeps the axis."),
    option("rotation", "The columns w, x, y, z are a rotation."),
    option("angle", "The values are angles that wrap."),
    option("angle-channel", "A channel that is an angle, where not all are. Repeats.", "COL", multiple=True),
    option("residual", "The covariance model. [default: adaptive; kernel for sparse curves]"),
    option("knots", "The spline's interior knots, or none for no smoothing. [default: chosen from the data]", "N|none"),
)

comparison = together(
    option("formula", 'The predictors, as in "speed * group + age".', "TEXT", required=True),
    option("equivalent-within", "Also report where a difference is surely smaller than this.", "SIZE", type=float),
)

scalar_response = together(
    option("formula", 'As in "y ~ A(cca) + A(rcst) + sex". [default: y, or the only number, on all curves]', "TEXT"),
    option("family", "The likelihood. [default: bernoulli for a response with two values, else gaussian]"),
    option("event", "The value of a binary response whose probability is modelled.", "VALUE"),
    option("smoothness", "A step size that varies along the axis, or just one. [default: local, unless binary]"),
    option("measure", "What a row records. [default: told from the headers]"),
    option("domain", "The axis of a measured signal.", "LOW HIGH", type=float, nargs=2),
    option("noise-sd", "The standard deviation of the noise, where it is known.", "SD", type=float),
)
