"""Spectral preprocessing named inside A(...): learned once, and replayed at prediction."""

import ast
from dataclasses import dataclass, replace

import numpy as np

from funcreg.errors import InputError
from funcreg.formula.expressions import literal_arguments
from funcreg.formula.parsing import parse_code, written_name

SAVGOL_DEFAULTS = {"window": 11, "order": 2, "deriv": 0}
SCIPY_NAMES = {"window_length": "window", "polyorder": "order"}


@dataclass(frozen=True)
class Step:
    name: str  # snv, msc or savgol
    settings: dict[str, int]
    reference: np.ndarray | None = None  # points: the training mean, for msc

    def learned(self, values: np.ndarray, t: np.ndarray) -> "Step":
        if self.name == "savgol":
            window, order, deriv = (self.settings[name] for name in SAVGOL_DEFAULTS)
            if not (0 <= deriv <= order < window <= len(t) and window % 2):
                raise InputError(f"savgol needs an odd window of at most {len(t)} points, and window > order >= deriv.")
            if np.ptp(np.diff(t)) > 0.05 * np.diff(t).mean():
                raise InputError("savgol needs an evenly spaced axis. Resample the curves, or leave it out.")
        return replace(self, reference=values.mean(0)) if self.name == "msc" else self

    def apply(self, values: np.ndarray, t: np.ndarray) -> np.ndarray:
        if self.name == "savgol":
            from scipy.signal import savgol_filter

            window, order, deriv = (self.settings[name] for name in SAVGOL_DEFAULTS)
            # A flat curve that an earlier step could not scale stays NaN, and is named later.
            is_whole = np.isfinite(values).all(1, keepdims=True)
            filtered = savgol_filter(np.where(is_whole, values, 0), window, order, deriv, np.diff(t).mean(), axis=1)
            return np.where(is_whole, filtered, np.nan)
        centred = values - values.mean(1, keepdims=True)
        with np.errstate(all="ignore"):
            if self.reference is None:
                return centred / values.std(1, ddof=1, keepdims=True)
            shape = self.reference - self.reference.mean()
            return centred / (centred @ shape / (shape @ shape))[:, None] + self.reference.mean()


def parse_function(code: str) -> tuple[str, list[Step]]:
    """`savgol(snv(x), deriv=1)` as the function's name and its steps, first step first."""
    node, steps = parse_code(code), list[Step]()
    while (name := written_name(node)) is None:
        if not (isinstance(node, ast.Call) and node.args and ast.unparse(node.func) in ("snv", "msc", "savgol")):
            what = ast.unparse(node.func if isinstance(node, ast.Call) else node)
            raise InputError(f"A(...) cannot use '{what}'. It takes a function's name, inside snv, msc or savgol.")
        steps.insert(0, _step(node))
        node = node.args[0]
    return name, steps


def _step(call: ast.Call) -> Step:
    name = ast.unparse(call.func)
    defaults = SAVGOL_DEFAULTS if name == "savgol" else {}
    arguments, keywords = literal_arguments(call)
    given = dict(zip(defaults, arguments)) | {SCIPY_NAMES.get(key, key): value for key, value in keywords.items()}
    if (
        len(arguments) > len(defaults)
        or given.keys() - defaults.keys()
        or any(type(v) is not int for v in given.values())
    ):
        allowed = "the whole numbers window, order and deriv" if defaults else "no settings"
        raise InputError(f"'{ast.unparse(call)}' is wrong: {name} takes {allowed}.")
    return Step(name, defaults | given)
