"""Whether curves are fitted as events, and of which kind."""

import numpy as np

from funcreg.curves.steps.derivative import Derivative
from funcreg.curves.steps.divide import DivideBy
from funcreg.engine.priors import parse_priors
from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.models.curve.counts.links import LINKS, Link
from funcreg.models.curve.counts.tallies import FEWEST_BINS, MOST_COEFFICIENTS
from funcreg.models.curve.gaps import channels_lacking_a_condition
from funcreg.models.curve.model import CurveProblem
from funcreg.models.curve.study import CurveStudy
from funcreg.options.curves import NO_LONGER_EVENTS, CurveModelOptions

VALUES_IN_WORDS = {"bernoulli": "0 and 1", "poisson": "counts: whole numbers from 0 to 1e12"}
MOST_COLUMNS = MOST_COEFFICIENTS // FEWEST_BINS
ROUNDING = 1e-9  # of an interpolated value


def choose_link(study: CurveStudy, problem: CurveProblem, options: CurveModelOptions, journal: Journal) -> Link | None:
    """None for a Gaussian model. Only a family that was asked for is ever refused."""
    link = None
    if options.family is None:
        link = _default_link(study, problem, options, journal)
    elif options.family != "gaussian":
        link = LINKS[options.family]
        obstacle = unfit_values(options.family, study) or _obstacle(problem, options)
        if obstacle:
            raise InputError(f"--family {options.family} cannot be fitted: {obstacle}.")
    if link is None and options.scale == "link":
        raise InputError("--scale link gives log odds or log rates, so it needs --family bernoulli or poisson.")
    return link


def refuse_impossible_reference(against: float | None, link: Link, options: CurveModelOptions) -> None:
    if against is None or options.scale == "link" or 0 <= against <= link.largest:
        return
    possible = "is never negative" if against < 0 else f"is at most {link.largest:g}"
    raise InputError(
        f"--against {against:g} cannot be a {link.quantity}, which {possible}. "
        f"With --scale link it would be read as the {link.linked_quantity}."
    )


def unfit_values(family: str, study: CurveStudy) -> str | None:
    """Why these are not the family's values, if they are not. Interpolation may make fractions of recorded ones."""
    dataset = study.recordings
    trajectories = study.trajectories
    if trajectories.has_timing:
        return NO_LONGER_EVENTS
    if any(isinstance(step, DivideBy | Derivative) for step in study.steps):
        return f"it takes {VALUES_IN_WORDS[family]}, and not curves that were divided or differentiated"
    largest = LINKS[family].largest
    for name, series in dataset.series.items():
        # The first curve alone settles it for most data.
        for values in (series.values[:1], series.values):
            is_unfit = (values < 0) | (values > largest) | (np.floor(values) < values)
            if is_unfit.any():
                curve, point = np.argwhere(is_unfit)[0]
                found = f"'{name}' has {values[curve, point]:g} in {dataset.labels(np.array([curve]))}"
                return f"it takes {VALUES_IN_WORDS[family]}, and {found}"
    prepared = trajectories.values
    if trajectories.n_rotation_channels or np.nanmin(prepared) < -ROUNDING or np.nanmax(prepared) > largest + ROUNDING:
        return f"it takes {VALUES_IN_WORDS[family]}, and preparing the curves took them out of that range"
    return None


def _default_link(
    study: CurveStudy, problem: CurveProblem, options: CurveModelOptions, journal: Journal
) -> Link | None:
    values = problem.trajectories.values
    if unfit_values("bernoulli", study):
        return None
    if np.nanmax(values) == 0 and not options.prior_only:
        raise InputError(
            "Every value is 0, so the curves hold no events. Check that these are the right columns; "
            "if so, --family bernoulli or poisson gives an upper limit of their probability or rate."
        )
    if np.nanmin(values) == np.nanmax(values):
        return None
    obstacle = _obstacle(problem, options)
    if obstacle:
        journal.warn(f"The curves hold only 0 and 1, but are fitted as Gaussian and not as probabilities: {obstacle}.")
        return None
    journal.note("The curves hold only 0 and 1, so means are probabilities; --family gaussian stops that.")
    return LINKS["bernoulli"]


def _obstacle(problem: CurveProblem, options: CurveModelOptions) -> str | None:
    from funcreg.models.curve.counts.errors import Leverages  # measured curves never come here

    of_gaussian_models = {
        "--residual": options.residual is not None,
        "--knots": options.knots is not None,
        "--prior-only": options.prior_only,
        "a prior on anything but tau": bool(parse_priors(options.prior).keys() - {"tau"}),
    }
    for words, is_given in of_gaussian_models.items():
        if is_given:
            return f"{words} belongs to the Gaussian models"
    design = problem.design
    if design.rows.shape[1] > MOST_COLUMNS:
        return f"the formula has {design.rows.shape[1]} coefficients, and curves of events take {MOST_COLUMNS}"
    if lacking := channels_lacking_a_condition(problem.trajectories, design):
        return f"'{lacking[0]}' is missing from every curve of some condition"
    for is_seen in ~np.isnan(problem.trajectories.values).all(2).T:
        for stratum in design.independent_strata:
            if Leverages.of(stratum.unit, design.rows, is_seen).has_a_lone_unit:
                return f"some condition rests on one {stratum.name or 'curve'}, which cannot show how its events vary"
    return None
