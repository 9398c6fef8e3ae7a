"""The public functions with curves as predictors."""

from concurrent.futures import Executor
from typing import Any

from funcreg.api.running import Destination, opened
from funcreg.api.surfaces import cross_validate_curves
from funcreg.assess.cross_validation import CrossValidation, cross_validation_of
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.scalar.study import read_scalar_study
from funcreg.models.surface.study import has_curves_as_response
from funcreg.options.scalars import CrossValidate, FitScalarOnFunction
from funcreg.results.scalar_fit import ScalarFit
from funcreg.results.scalar_fitting import fit_scalars


def fit_scalar_on_function(data: Source, formula: str | None = None, **options: Any) -> ScalarFit:
    """Which part of a curve predicts an outcome, as in `formula="octane ~ A(x) + batch"`.

    `data` is a path, a list of paths, a DataFrame or `Curves`. The keywords are the options of
    `funcreg fit-scalar-on-function`.
    """
    chosen = FitScalarOnFunction.of(options | {"formula": formula})
    destination = Destination(ScalarFit.folder_kind, chosen.output, data, chosen.reading)
    journal = Journal()
    study = read_scalar_study(opened(data), chosen, journal)
    if study.dataset.aligned:
        journal.warn("These curves are aligned. Before predicting from others, give those to align, with --like.")
    fit = fit_scalars(study, chosen.model, chosen.inference, journal)
    destination.save(fit)
    return fit


def cross_validate(
    data: Source, formula: str | None = None, *, executor: Executor | None = None, **options: Any
) -> CrossValidation:
    """Refit without each fold and predict it. Folds keep groups whole, and run on any `executor` that is given.

    The keywords are `folds` or `fold_column`, and those of `fit_scalar_on_function` or `fit_function_on_function`.
    """
    chosen = CrossValidate.of(options | {"formula": formula})
    if has_curves_as_response(opened(data), formula, chosen.reading, chosen.preparation):
        return cross_validate_curves(data, options | {"formula": formula}, chosen.folding, executor)
    destination = Destination(CrossValidation.folder_kind, chosen.output, data, chosen.reading)
    journal = Journal()
    study = read_scalar_study(opened(data), chosen, journal, reserved=chosen.folding.fold_column)
    result = cross_validation_of(study, chosen.folding, chosen.model, chosen.inference, executor, journal)
    destination.save(result)
    return result
