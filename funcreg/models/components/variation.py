"""From a study to its modes and its reliability."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError, counted, listing
from funcreg.formula.design import Design, design_of
from funcreg.formula.groupings.finding import FEWEST_UNITS
from funcreg.formula.groupings.grouping import is_nested
from funcreg.journal import Journal
from funcreg.models.components import dense, reliability, sparse
from funcreg.models.components.conditions import conditions_in
from funcreg.models.components.gaps import filled
from funcreg.models.components.layout import Layout, Split, order_of
from funcreg.models.components.modes import Decomposition, Modes, modes_of
from funcreg.models.components.reliability import Reliability
from funcreg.models.components.repeats import repeats_in
from funcreg.models.components.sessions import Sessions, sessions_in
from funcreg.models.components.smoothed_noise import NoiseFinder, noise_finder
from funcreg.models.curve.gaps import fill_gaps
from funcreg.models.curve.study import CurveStudy
from funcreg.models.curve.wild import wild_curves
from funcreg.numerics.linear import RANK_TOLERANCE, TINY
from funcreg.options.components import VariationOptions

FEW_UNITS = 10  # with fewer, the intervals are no more than a guide
GAPS_IN_WORDS = "Gaps were filled by a draw from a factor model of the curves, and for the scores by its expectation."


@dataclass(frozen=True, kw_only=True)
class Variation:
    mean: np.ndarray  # channels x points
    scales: np.ndarray  # channels: what each was divided by
    levels: list[Modes]  # between, and then within if there are repeats
    noise_share: float  # of all variance
    reliability: Reliability | None
    why_no_reliability: str
    conditions: dict[str, float]  # columns outside the formula, with their shares of the variance within subjects
    groupings: dict[str, int]  # each one's number of levels, the subjects first
    n_units: int
    in_words: str  # for the methods paragraph


def variation_of(study: CurveStudy, options: VariationOptions, journal: Journal) -> Variation:
    design = _design_of(study, journal)
    order = order_of(study.trajectories.values, options.seed)
    curves = _reordered(study.trajectories, order)
    repeats = repeats_in(study, design, order, journal)
    layout = repeats.layout
    sessions = sessions_in(study, layout, order, journal)
    if curves.is_sparse:
        decomposition, variances = sparse.decompose(curves, layout, sessions, options.weigh_channels)
        found = reliability.of_sparse_curves(variances, options.level) if layout.has_repeats else None
    else:
        finder = noise_finder(study, order, np.random.default_rng(options.seed), journal)
        reordered = replace(design, rows=design.rows[order])
        decomposition, found = _of_dense_curves(
            curves, reordered, layout, sessions, finder=finder, options=options, journal=journal
        )

    levels = [modes_of(decomposition, level, options.modes, options.level) for level in decomposition.levels]
    conditions = {}
    if layout.has_repeats:
        covariates = study.dataset.covariates.iloc[order].reset_index(drop=True)
        conditions = _conditions(covariates, decomposition.levels[-1].coordinates, layout, sessions, journal)
    smooth = sum(level.total[0] for level in decomposition.levels)
    sentences = [repeats.in_words, sessions.in_words() if sessions else "", decomposition.in_words]
    variation = Variation(
        mean=decomposition.mean,
        scales=decomposition.metric.scales,
        levels=[replace(modes, scores=modes.scores[np.argsort(order)]) for modes in levels],
        noise_share=float(decomposition.noise / max(decomposition.noise + smooth, TINY)),
        reliability=found,
        why_no_reliability=repeats.why_none,
        conditions=conditions,
        groupings=design.groupings,
        n_units=layout.n_subjects,
        in_words=" ".join(filter(None, sentences)),
    )
    _remark_on(variation, curves, options, journal)
    return variation


def _conditions(
    covariates: pd.DataFrame, within: np.ndarray, layout: Layout, sessions: Sessions | None, journal: Journal
) -> dict[str, float]:
    if sessions is None:
        return conditions_in(covariates, within, layout)
    conditions = sessions.conditions_in(covariates, within)
    if share := conditions.pop(sessions.name, None):
        journal.warn(
            f"The subjects change alike from one level of '{sessions.name}' to another, as with practice or treatment. "
            f"That is {share:.0%} of the variation within them, and counts as measurement error."
        )
    return conditions


def _design_of(study: CurveStudy, journal: Journal) -> Design:
    """The fits' own design, with their checks. Its notes are about their random slopes, and so are left out."""
    own = Journal(quiet=True)
    # Two sessions that all subjects go through are too few for a fit's stratum, and need none here.
    groupings = [
        grouping
        for grouping in study.groupings
        if grouping.n_levels >= FEWEST_UNITS or is_nested(study.groupings[0].level, grouping.level)
    ]
    design = design_of(study.formula, study.dataset, groupings, own)
    for warning in own.warnings:
        journal.warn(warning)
    wild = wild_curves(study.trajectories, design)
    if len(wild):
        journal.warn(
            f"{counted(len(wild), 'wild curve')}, far from the typical one, may make modes of their own: "
            f"{study.dataset.labels(wild)}."
        )
    return design


def _reordered(curves: Trajectories, order: np.ndarray) -> Trajectories:
    stamps = curves.stamps[order] if curves.stamps.ndim == 2 else curves.stamps
    return replace(curves, stamps=stamps, values=curves.values[order])


def _of_dense_curves(
    curves: Trajectories,
    design: Design,
    layout: Layout,
    sessions: Sessions | None,
    *,
    finder: NoiseFinder,
    options: VariationOptions,
    journal: Journal,
) -> tuple[Decomposition, Reliability | None]:
    rng = np.random.default_rng(options.seed)
    start, _ = fill_gaps(curves, design, Journal(quiet=True))
    split = scored = layout.split(start.reshape(len(start), -1))
    is_constant = _constant_channels(start, split)
    if is_constant.all():
        after = " once the formula's effects are taken off" if design.variables else ""
        raise InputError(f"The curves are all the same{after}, so they have no modes of variation.")
    is_seen = ~np.isnan(curves.values)
    if not is_seen.all():
        journal.note(
            f"{counted((~is_seen).any((1, 2)).sum(), 'curve')} with gaps ({1 - is_seen.mean():.1%} of all values): "
            "for the modes, they are filled from the curves' own covariance."
        )
        whole = filled(curves.values, start, layout, rng)
        split = layout.split(whole.drawn)
        scored = layout.split(whole.likeliest)
    # Rounding error would be scaled up to the size of a real channel.
    for part in (split.between, split.within):
        part[:, is_constant.repeat(len(curves.t))] = 0
    decomposition = dense.decompose(
        curves, layout, sessions, split=split, scored=scored, finder=finder, weighing=options.weigh_channels, rng=rng
    )
    if not is_seen.all():
        decomposition = replace(decomposition, in_words=f"{GAPS_IN_WORDS} {decomposition.in_words}")
    if not layout.has_repeats:
        return decomposition, None
    return decomposition, reliability.of_dense_curves(scored, is_seen, layout, sessions, options.level)


def _constant_channels(values: np.ndarray, split: Split) -> np.ndarray:
    """Channels: whether the formula's effects leave only rounding error of `values`, curves x channels x points."""
    largest = np.maximum(np.abs(split.between).max(0), np.abs(split.within).max(0)).reshape(values.shape[1:])
    return largest.max(1) <= RANK_TOLERANCE * np.abs(values).max((0, 2))


def _remark_on(variation: Variation, curves: Trajectories, options: VariationOptions, journal: Journal) -> None:
    if np.ptp(variation.scales) > 0:
        scales = listing(f"{name} by {scale:.3g}" for name, scale in zip(curves.channels, variation.scales))
        journal.note(
            f"So that no unit of measurement outweighs another, the channels are divided by their sd: {scales}. "
            "To keep their sizes, use --weigh-channels as-recorded."
        )
    for name, share in variation.conditions.items():
        journal.warn(
            f"'{name}' looks like a condition: it explains {share:.0%} of the variation within subjects, which now "
            "counts as measurement error. To take it off first, name it in --formula."
        )
    if variation.n_units < FEW_UNITS:
        units = counted(variation.n_units, "subject" if variation.reliability else "independent curve")
        journal.warn(f"With {units}, the modes may look quite different in another sample, and intervals are rough.")
    for modes in variation.levels:
        if options.modes and len(modes) < options.modes:
            journal.note(
                f"--modes is {options.modes}, but no more than {len(modes)} of the level '{modes.level}' "
                "can be told from noise."
            )
