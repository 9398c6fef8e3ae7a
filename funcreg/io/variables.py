"""The curves among the named arrays of a file, with any axis and covariates stored beside them."""

import re
from collections.abc import Mapping

import numpy as np

from funcreg.curves.dataset import Curves
from funcreg.curves.names import TIME, resolve, special
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.errors import InputError, listing
from funcreg.io.axis import is_monotone
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions

AXIS_ORDER = ("curve", "time", "channel")

_STARTS_LIKE_AN_AXIS = re.compile("(?i)t(ime|vec|_|s$|t$)|wl|wave|freq")
_NUMBERED_CHANNEL = re.compile(r"x\d+")
Arrays = dict[str, np.ndarray]


def curves_from_variables(
    variables: Mapping[str, object], source: str, options: ReadOptions, journal: Journal
) -> Curves:
    arrays = _arrays(variables)
    blocks = {name: array for name, array in arrays.items() if array.ndim > 1 and _is_real(array)}
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    axis = resolve(options.time, vectors, "array") if options.time else _axis_name(vectors)
    t = vectors.pop(axis) if axis else None
    if not blocks:
        blocks = _single_curves(vectors, t, options)
        vectors = {name: vector for name, vector in vectors.items() if name not in blocks}
    names = _value_names(blocks, source, options)

    if len(names) == 1 and _is_one_curve_of_channels(blocks[names[0]], options):
        values = _as_one_curve(blocks[names[0]], options)
    elif len(names) == 1:
        values = _with_curves_first(blocks[names[0]], t, source, options)
    else:
        values = np.stack([blocks[name] for name in names], axis=2)
        if _has_time_first(values, t, options):
            values = values.swapaxes(0, 1)
    if len(values) == 1:
        vectors |= _single_values(variables)
    covariates = {name: vector for name, vector in vectors.items() if len(vector) == len(values)}
    if unused := vectors.keys() - covariates.keys():
        journal.note(f"{source}: {listing(sorted(unused))} not used, having no entry for each curve.")
    n_channels = values.shape[2] if values.ndim > 2 else 1
    channels = names if options.value and len(names) == n_channels else None
    return Curves(values=values, t=t, covariates=covariates, channels=channels)


def _arrays(variables: Mapping[str, object]) -> Arrays:
    """The variables that are arrays or flat lists, without axes of length one: MATLAB stores a vector as 1 x n."""
    arrays = {}
    for name, value in variables.items():
        if isinstance(value, np.ndarray) or (isinstance(value, list) and all(map(np.isscalar, value))):
            arrays[name] = np.squeeze(value)
    return arrays


def _single_curves(vectors: Arrays, t: np.ndarray | None, options: ReadOptions) -> Arrays:
    """The vectors that are long enough to be a curve, each as an array that holds only it."""
    shape = (-1, 1) if options.layout == "columns" else (1, -1)
    return {
        name: vector.reshape(shape)
        for name, vector in vectors.items()
        if _is_real(vector) and len(vector) >= FEWEST_POINTS and (t is None or len(vector) == len(t))
    }


def _single_values(variables: Mapping[str, object]) -> Arrays:
    """The covariates of a single curve."""
    single = {name: value for name, value in variables.items() if np.isscalar(value) or isinstance(value, np.ndarray)}
    return {name: np.ravel(np.asarray(value)) for name, value in single.items() if np.asarray(value).size == 1}


def _is_one_curve_of_channels(values: np.ndarray, options: ReadOptions) -> bool:
    """A fit of x1, x2, ... was made on three axes, of which a single curve has lost one."""
    functions = options.signs_of_one_curve or ()
    n_channels = sum(1 for name in set(functions) if _NUMBERED_CHANNEL.fullmatch(name))
    if values.ndim != len(AXIS_ORDER) - 1 or n_channels == 0:
        return False
    # One channel may as well be given alone, as curves x time.
    return n_channels > 1 or values.shape[1] < FEWEST_POINTS


def _as_one_curve(values: np.ndarray, options: ReadOptions) -> np.ndarray:
    order = options.axes.split(",") if options.axes else list(AXIS_ORDER)
    return (values if order.index("time") < order.index("channel") else values.T)[None]


def _is_real(array: np.ndarray) -> bool:
    return array.dtype.kind in "fiu"


def _value_names(blocks: Arrays, source: str, options: ReadOptions) -> list[str]:
    """The only array that could be curves, or those of one shape that --value names."""
    names = [resolve(name, blocks, "array") for name in options.value] or list(blocks)
    if not names:
        raise InputError(f"{source} holds no array of real numbers that is curves x time.")
    shapes = {blocks[name].shape for name in names}
    if len(shapes) > 1 or (len(names) > 1 and not options.value):
        raise InputError(f"{source} holds several arrays ({listing(names)}). Choose with --value.")
    return names


def _axis_name(vectors: Arrays) -> str | None:
    """A vector with a usual name for an axis; or else one with a likely name, if it is in order."""
    if usual := special(vectors, TIME):
        return usual[0]
    for name, vector in vectors.items():
        if _STARTS_LIKE_AN_AXIS.match(name) and _is_real(vector) and is_monotone(vector.astype(float), strictly=True):
            return name
    return None


def _has_time_first(values: np.ndarray, t: np.ndarray | None, options: ReadOptions) -> bool:
    if options.layout == "columns":
        return True
    return t is not None and len(t) == values.shape[0] and len(t) != values.shape[1]


def _with_curves_first(values: np.ndarray, t: np.ndarray | None, source: str, options: ReadOptions) -> np.ndarray:
    has_time_first = _has_time_first(values, t, options)
    if values.ndim != len(AXIS_ORDER):
        return values.swapaxes(0, 1) if has_time_first else values
    if options.axes:
        stated = options.axes.split(",")
        return values.transpose([stated.index(name) for name in AXIS_ORDER])
    if has_time_first or values.shape[1] < FEWEST_POINTS:
        raise InputError(
            f"{source}: say what the axes of the {values.shape} array are, as in --axes time,channel,curve."
        )
    return values
