"""The functions of a formula take their own steps, but share their rows and their cut."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from funcreg.curves.steps.cut import Cut
from funcreg.curves.steps.step import Context, Step, learn_steps, replay
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import counted


def cut_among(steps: Iterable[Step]) -> Cut | None:
    return next((step for step in steps if isinstance(step, Cut)), None)


def around_the_cut(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """Those before it, and those after it. With no cut, all come before."""
    place = next((place for place, step in enumerate(steps) if isinstance(step, Cut)), len(steps))
    return steps[:place], steps[place + 1 :]


def learn_together(
    asked: list[list[Step]], functions: list[Trajectories], context: Context
) -> tuple[list[Trajectories], list[list[Step]]]:
    """Each function as its steps leave it, and those steps as they were learned. All hold the same cut."""
    before, after = zip(*map(around_the_cut, asked))
    functions, earlier = _learn_each(before, functions, context)
    cut = cut_among(asked[0])
    if cut is None:
        return functions, earlier
    cut = cut.learn_together(functions, context.of(functions[0]))
    functions, later = _learn_each(after, cut.apply_together(functions, context.of(functions[0])), context)
    return functions, [[*first, cut, *last] for first, last in zip(earlier, later)]


def replay_together(learned: list[list[Step]], functions: list[Trajectories], context: Context) -> list[Trajectories]:
    before, after = zip(*map(around_the_cut, learned))
    functions = _replay_each(before, functions, context)
    cut = cut_among(learned[0])
    if cut is None:
        return functions
    return _replay_each(after, cut.apply_together(functions, context.of(functions[0])), context)


def _learn_each(
    asked: Iterable[list[Step]], functions: list[Trajectories], context: Context
) -> tuple[list[Trajectories], list[list[Step]]]:
    found = [learn_steps(steps, curves, context) for steps, curves in zip(asked, functions)]
    return _in_common([curves for curves, _ in found], context), [steps for _, steps in found]


def _replay_each(learned: Iterable[list[Step]], functions: list[Trajectories], context: Context) -> list[Trajectories]:
    return _in_common([replay(steps, curves, context) for steps, curves in zip(learned, functions)], context)


def _in_common(prepared: list[Trajectories], context: Context) -> list[Trajectories]:
    """The rows, or their cycles, that the steps have left in every function."""
    keys = [_keys(curves) for curves in prepared]
    shared = keys[0]
    every = keys[0]
    for own in keys[1:]:
        shared = shared.intersection(own, sort=False)
        every = every.union(own)
    if shared.empty:
        raise context.dataset.error("no row is left with all the curves of the formula.")
    if len(shared) < len(every):
        rows = every.difference(shared).unique(0).to_numpy()
        context.journal.warn(
            f"Left out {counted(len(every) - len(shared), 'curve')} that the steps did not leave in every function "
            f"of the formula, from: {context.dataset.labels(rows)}."
        )
    return [curves.take(own.get_indexer(shared)) for curves, own in zip(prepared, keys)]


def _keys(curves: Trajectories) -> pd.MultiIndex:
    cycles = np.ones(len(curves.values), int) if curves.cycles is None else curves.cycles
    return pd.MultiIndex.from_arrays([curves.rows_read, cycles])
