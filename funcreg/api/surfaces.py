"""The public functions with curves on both sides."""

from concurrent.futures import Executor
from typing import Any

from funcreg.api.running import Destination, opened
from funcreg.assess.curve_validation import CurveValidation, curve_validation_of
from funcreg.errors import InputError
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.surface.study import read_surface_study
from funcreg.options.declaring import flag_of
from funcreg.options.scalars import FoldOptions
from funcreg.options.surfaces import FitFunctionOnFunction
from funcreg.results.surface_fit import SurfaceFit
from funcreg.results.surface_fitting import fit_surfaces


def fit_function_on_function(data: Source, formula: str, **options: Any) -> SurfaceFit:
    """A curve from whole curves, as in `formula="knee ~ A(hip) + group"`, or from curves at the same point, as in
    `formula="post ~ arm + same(pre)"`.

    The keywords are the options of `funcreg fit-function-on-function`.
    """
    chosen = FitFunctionOnFunction.of(options | {"formula": formula})
    destination = Destination(SurfaceFit.folder_kind, chosen.output, data, chosen.reading)
    journal = Journal()
    fit = fit_surfaces(read_surface_study(opened(data), chosen, journal), chosen, journal)
    destination.save(fit)
    return fit


def cross_validate_curves(
    data: Source, options: dict[str, Any], folding: FoldOptions, executor: Executor | None
) -> CurveValidation:
    """`options` are the keywords of `cross_validate`, some of which only a scalar response takes."""
    own = {name: value for name, value in options.items() if name in FitFunctionOnFunction.declared()}
    others = options.keys() - own.keys() - FoldOptions.declared().keys()
    stated = [flag_of(name) for name in sorted(others) if _is_stated(options[name])]
    if stated:
        raise InputError(f"The response is a curve, which does not take {', '.join(stated)}.")
    chosen = FitFunctionOnFunction.of(own)
    destination = Destination(CurveValidation.folder_kind, chosen.output, data, chosen.reading)
    journal = Journal()
    study = read_surface_study(opened(data), chosen, journal, reserved=folding.fold_column)
    result = curve_validation_of(study, chosen, folding, executor, journal)
    destination.save(result)
    return result


def _is_stated(value: object) -> bool:
    """The command line passes None, False or nothing in a tuple for an option that was not given."""
    return not (value is None or value is False or (isinstance(value, tuple) and not value))
