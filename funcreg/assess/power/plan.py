"""Power by the size of a study, and the size that reaches a target."""

import numpy as np
import pandas as pd

from funcreg.assess.assessment import Assessment
from funcreg.assess.power.pilot import Pilot, pilot_of
from funcreg.curves.names import resolve
from funcreg.errors import InputError, listing
from funcreg.formula.terms import Term, find_term
from funcreg.journal import Journal
from funcreg.models.curve.study import CurveStudy
from funcreg.numerics.linear import tails
from funcreg.options.curves import CurveModelOptions
from funcreg.options.fitting import InferenceOptions
from funcreg.options.power import PlanOptions
from funcreg.results.curve_fit import CurveFit
from funcreg.results.curve_fitting import fit_curves

SIZES = (4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000)  # units a group
FEWEST_SIZES = 4  # for a figure
PILOT_LEVEL = 0.8  # of the range that allows for the pilot's own luck


class Plan(Assessment):
    """Its table has a row for each size of study."""

    folder_kind = "power"
    table_name = "power"


def plan_of(study: CurveStudy, options: PlanOptions, inference: InferenceOptions, journal: Journal) -> Plan:
    if study.trajectories.is_sparse:
        raise InputError("These curves are sparse, and power is planned only for curves that share their points.")
    # An effect with edges would keep the planned study from being smoothed.
    fit = fit_curves(study, CurveModelOptions(knots="none", family="gaussian"), inference, journal, one_of_many=True)
    term, sign = _planned_term(fit, options.term)
    effect = _effect(fit, term, sign, options, journal)
    pilot = pilot_of(fit, term)
    table = _power_by_size(pilot, effect, options.target, inference)
    n_needed = _size_for(options.target, table["n"], table["power"])
    if n_needed is None:
        journal.warn(f"Even {SIZES[-1]:,} a group would find this effect too seldom.")
    figures = {
        "formula": study.formula_text,
        "term": None if term.kind == "mean" else options.term or term.name,
        "effect": options.effect,
        "effect_between": options.effect_between,
        "effect_channel": options.effect_channel,
        "target": options.target,
        "level": inference.level,
        "seed": inference.seed,
        "n_curves": fit.provenance.n_curves,
        "n_units": pilot.recruited.n_units,
        "groupings": fit.design.groupings,
        "unit": pilot.recruited.name,
        "n_groups": int(pilot.n_cells),
        "n_needed": n_needed,
        "n_needed_range": [_size_for(options.target, table["n"], table[end]) for end in ("upper", "lower")],
    }
    return Plan(figures, table, fit.posterior.account.verdict.converged, journal)


def _planned_term(fit: CurveFit, name: str | None) -> tuple[Term, int]:
    if name is None:
        return (fit.effects or fit.reported)[0], 1
    if not fit.effects:
        raise InputError("--term names a difference or slope of the pilot, so it needs a --formula.")
    of_variable = [term for term in fit.effects if term.family == name]
    return (of_variable[0], 1) if of_variable else find_term(name, fit.effects)


def _effect(fit: CurveFit, term: Term, sign: int, options: PlanOptions, journal: Journal) -> np.ndarray:
    """Channels x points, and zero where finding one does not count."""
    channels = fit.trajectories.channels
    t = fit.trajectories.t
    low, high = options.effect_between or (t[0], t[-1])
    is_planned = np.tile((low <= t) & (t <= high), (len(channels), 1))
    if not is_planned.any():
        raise InputError(f"--effect-between {low:g} {high:g} holds no point of the axis, {t[0]:g} to {t[-1]:g}.")
    if options.effect_channel is not None:
        is_planned &= np.array(channels)[:, None] == resolve(options.effect_channel, channels, "channel")
    elif options.effect is not None and len(channels) > 1:
        raise InputError(f"Say with --effect-channel which channel has the effect: {listing(channels)}.")
    if options.effect is not None:
        if fit.trajectories.has_timing and is_planned[-1].any():
            return sign * options.effect * _delay_of_one(fit, is_planned, journal)
        return np.where(is_planned, sign * options.effect, 0)
    if term.kind == "mean":
        raise InputError("Say with --effect how large a difference is worth finding: this pilot compares nothing.")
    journal.warn(
        "The effect is the pilot's own, which chance has partly made, so the plan is likely too small. "
        "State the smallest effect that matters with --effect."
    )
    return np.where(is_planned, fit.posterior.mean(term.weights), 0)


def _delay_of_one(fit: CurveFit, is_planned: np.ndarray, journal: Journal) -> np.ndarray:
    """A delay whose largest value is 1. A warp fixes the ends, so one of full size beside them cannot occur."""
    spread = np.where(is_planned, np.nanstd(fit.trajectories.values[:, -1], axis=0), 0)
    if not spread.max() > 0:
        raise InputError("The pilot's timing does not vary where the effect is to lie, so no delay can be planned for.")
    journal.note("The delay has its full size where the pilot's timing varies most, and elsewhere is in proportion.")
    return spread / spread.max()


def _power_by_size(pilot: Pilot, effect: np.ndarray, target: float, inference: InferenceOptions) -> pd.DataFrame:
    """A population that varies more than its pilot acts as a smaller effect would."""
    from scipy.special import chdtri

    # The pilot's variance over the population's is chi-squared over its degrees of freedom.
    variance_ratios = chdtri(pilot.dof, tails(PILOT_LEVEL)[::-1]) / pilot.dof
    effects = [effect * np.sqrt(ratio) for ratio in (1, *variance_ratios)]
    rows = []
    for n in SIZES:
        # The same random numbers at every size keep the curve smooth.
        power, lower, upper = pilot.power(n, effects, inference.level, np.random.default_rng(inference.seed))
        rows.append({"n": n, "power": power, "lower": lower, "upper": upper})
        is_well_past_the_target = lower > (1 + target) / 2
        if is_well_past_the_target and len(rows) >= FEWEST_SIZES:
            break
    return pd.DataFrame(rows)


def _size_for(target: float, sizes: pd.Series, power: pd.Series) -> int | None:
    if power.max() < target:
        return None
    return int(np.ceil(np.interp(target, power.cummax(), sizes)))
