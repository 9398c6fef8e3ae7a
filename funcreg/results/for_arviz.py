"""A fit's draws as ArviZ holds them: InferenceData before version 1, and xarray's DataTree from then on."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from funcreg.models.posterior import Account

if TYPE_CHECKING:
    from funcreg.results.log_likelihood import LogLikelihood

# ArviZ's name for each of Stan's statistics, and its type.
STATISTICS = {
    "lp__": ("lp", float),
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", int),
    "n_leapfrog__": ("n_steps", int),
    "divergent__": ("diverging", bool),
    "energy__": ("energy", float),
}
SAMPLE_DIMENSIONS = ("chain", "draw")
DIVISION_SLASH = "\u2215"  # a DataTree takes the plain slash of m/s for a path


@dataclass(frozen=True)
class Variable:
    draws: np.ndarray  # draws x its axes, chain after chain
    axes: dict[str, object] = field(default_factory=dict)  # the labels along each


def arviz_data(account: Account, curves: dict[str, Variable], likelihood: "LogLikelihood | None") -> Any:
    try:
        import arviz
    except ImportError:
        raise ImportError("to_arviz needs ArviZ: pip install arviz") from None
    groups = {
        "posterior": _posterior(account, curves),
        "sample_stats": _statistics(account),
        "log_likelihood": _pointwise(likelihood) if likelihood else {},
    }
    if arviz.__version__.startswith("0."):
        datasets = {name: _dataset(group, account.n_chains, slash="/") for name, group in groups.items() if group}
        return arviz.InferenceData(**datasets)
    from xarray import DataTree

    datasets = {name: _dataset(group, account.n_chains, DIVISION_SLASH) for name, group in groups.items() if group}
    return DataTree.from_dict(datasets)


def _posterior(account: Account, curves: dict[str, Variable]) -> dict[str, Variable]:
    """A name says what it belongs to where it would be that of an axis, or of both a parameter and a curve."""
    axes = {*SAMPLE_DIMENSIONS, *(axis for curve in curves.values() for axis in curve.axes)}
    variables = {}
    for name, draws in account.parameters.items():
        variables[f"{name} (parameter)" if name in axes else name] = Variable(draws)
    for name, curve in curves.items():
        variables[f"{name} (curve)" if name in variables or name in axes else name] = curve
    return variables


def _statistics(account: Account) -> dict[str, Variable]:
    recorded = account.verdict.statistics
    return {name: Variable(recorded[own].astype(kind)) for own, (name, kind) in STATISTICS.items() if own in recorded}


def _pointwise(likelihood: "LogLikelihood") -> dict[str, Variable]:
    values = likelihood.values()
    is_taken = likelihood.name in (*SAMPLE_DIMENSIONS, likelihood.unit)
    name = f"{likelihood.name} (response)" if is_taken else likelihood.name
    return {name: Variable(values, {likelihood.unit: np.arange(values.shape[1])})}


def _dataset(variables: dict[str, Variable], n_chains: int, slash: str) -> Any:
    import arviz

    chains = {}
    dims = {}
    coords: dict[str, object] = {}
    for name, variable in variables.items():
        label = name.replace("/", slash)
        axes = {axis.replace("/", slash): labels for axis, labels in variable.axes.items()}
        chains[label] = variable.draws.reshape(n_chains, -1, *variable.draws.shape[1:])
        dims[label] = list(axes)
        coords |= axes
    return arviz.dict_to_dataset(chains, coords=coords, dims=dims)
