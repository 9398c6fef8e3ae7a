"""The public functions with curves as the response."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from funcreg.api.running import Destination, opened
from funcreg.assess.calibration import Calibration, calibration_of
from funcreg.curves.steps.unwrap import Unwrap
from funcreg.curves.units import refuse_one_margin, refuse_one_reference
from funcreg.io.reading import Source
from funcreg.journal import Journal
from funcreg.models.curve.study import CurveStudy, read_curve_study
from funcreg.options.curves import Calibrate, ComparisonOptions, CurveFitCommand, FitFunctionOnScalar, FitMean
from funcreg.results.curve_fit import CurveFit
from funcreg.results.curve_fitting import fit_curves
from funcreg.results.per_curve.analysis import analysed, check_features


def fit_mean(data: Source, **options: Any) -> CurveFit:
    """The mean curve, with a band that holds all of it.

    `data` is a path, a list of paths, a DataFrame or `Curves`. The keywords are the options of `funcreg fit-mean`.
    """
    chosen = FitMean.of(options)
    return _fit(data, chosen, ComparisonOptions(), chosen.reference.against)


def fit_function_on_scalar(data: Source, formula: str, **options: Any) -> CurveFit:
    """Where curves differ between conditions, or change with a covariate, as in `formula="speed * group + age"`.

    The keywords are the options of `funcreg fit-function-on-scalar`.
    """
    chosen = FitFunctionOnScalar.of(options | {"formula": formula})
    return _fit(data, chosen, chosen.comparison)


def calibrate(data: Source, formula: str, *, executor: Executor | None = None, **options: Any) -> Calibration:
    """Shuffle `term` (by default the formula's first) in a way that respects subjects, refit, and count the claims.

    The `repeats` shuffles run on any `executor` that is given. The other keywords are those of
    `fit_function_on_scalar`; `method` is "laplace" unless stated.
    """
    chosen = Calibrate.of(options | {"formula": formula, "method": options.get("method") or "laplace"})
    destination = Destination(Calibration.folder_kind, chosen.output, data, chosen.reading)
    journal = Journal()
    data = opened(data)
    study = read_curve_study(data, formula, chosen.reading, chosen.grouping, chosen.preparation, journal)
    calibration = calibration_of(study, chosen.shuffling, chosen.model, chosen.inference, executor, journal)
    destination.save(calibration)
    return calibration


def _fit(
    data: Source, chosen: CurveFitCommand, comparison: ComparisonOptions, against: float | None = None
) -> CurveFit:
    destination = Destination(CurveFit.folder_kind, chosen.output, data, chosen.reading)
    journal = Journal()
    data = opened(data)
    study = read_curve_study(data, comparison.formula, chosen.reading, chosen.grouping, chosen.preparation, journal)
    refuse_one_margin(study.trajectories, comparison.equivalent_within)
    check_features(chosen.features.per_curve, study.trajectories)
    if against is not None:
        _check_reference(study, against)
    fit = fit_curves(
        study, chosen.model, chosen.inference, journal, equivalent_within=comparison.equivalent_within, against=against
    )
    fit = replace(fit, curve_features=analysed(fit, chosen.features.per_curve, journal))
    if fit.hint_of_delay:
        journal.note(fit.hint_of_delay)
    destination.save(fit)
    return fit


def _check_reference(study: CurveStudy, against: float) -> None:
    refuse_one_reference(study.trajectories, against)
    for step in study.steps:
        if isinstance(step, Unwrap):
            step.refuse_another_turn(study.trajectories, against)
