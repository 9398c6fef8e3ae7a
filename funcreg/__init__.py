"""Bayesian regression for data that are curves."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from funcreg.errors import InputError, ToolchainError

if TYPE_CHECKING:
    from funcreg.api.alignment import align
    from funcreg.api.components import components
    from funcreg.api.curves import calibrate, fit_function_on_scalar, fit_mean
    from funcreg.api.norms import compare
    from funcreg.api.power import power
    from funcreg.api.saved import load, predict
    from funcreg.api.scalars import cross_validate, fit_scalar_on_function
    from funcreg.api.simulation import simulate
    from funcreg.api.surfaces import fit_function_on_function
    from funcreg.curves.dataset import Curves
    from funcreg.engine.compiling import setup
    from funcreg.io.images import Images
    from funcreg.results.alignment import Alignment
    from funcreg.results.components import Components
    from funcreg.results.curve_fit import CurveFit
    from funcreg.results.fit import Fit
    from funcreg.results.scalar_fit import ScalarFit
    from funcreg.results.surface_fit import SurfaceFit

# Imported at first use, so that `funcreg --help` loads no numerical library.
_HOMES = {
    "Alignment": "results.alignment",
    "Components": "results.components",
    "CurveFit": "results.curve_fit",
    "Curves": "curves.dataset",
    "Fit": "results.fit",
    "Images": "io.images",
    "ScalarFit": "results.scalar_fit",
    "SurfaceFit": "results.surface_fit",
    "align": "api.alignment",
    "calibrate": "api.curves",
    "compare": "api.norms",
    "components": "api.components",
    "cross_validate": "api.scalars",
    "fit_function_on_function": "api.surfaces",
    "fit_function_on_scalar": "api.curves",
    "fit_mean": "api.curves",
    "fit_scalar_on_function": "api.scalars",
    "load": "api.saved",
    "power": "api.power",
    "predict": "api.saved",
    "setup": "engine.compiling",
    "simulate": "api.simulation",
}

__all__ = [
    "Alignment",
    "Components",
    "CurveFit",
    "Curves",
    "Fit",
    "Images",
    "InputError",
    "ScalarFit",
    "SurfaceFit",
    "ToolchainError",
    "align",
    "calibrate",
    "compare",
    "components",
    "cross_validate",
    "fit_function_on_function",
    "fit_function_on_scalar",
    "fit_mean",
    "fit_scalar_on_function",
    "load",
    "power",
    "predict",
    "setup",
    "simulate",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'funcreg' has no attribute {name!r}")
    return getattr(import_module(f"funcreg.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
