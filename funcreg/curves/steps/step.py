"""A step learns from the training curves once, and is then applied to any."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from funcreg.curves.cycles import rows_of
from funcreg.curves.dataset import Dataset
from funcreg.curves.trajectories import Trajectories
from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.numerics.stored import State
from funcreg.options.curves import PreparationOptions


@dataclass(frozen=True)
class Context:
    dataset: Dataset  # where the curves came from, for naming one in a message
    journal: Journal

    def of(self, curves: Trajectories) -> "Context":
        """With a row for each of these curves, which earlier steps may have dropped or cut."""
        return replace(self, dataset=rows_of(curves, self.dataset))


@dataclass(frozen=True)
class Step(ABC):
    """Its fields are its own settings, and then what it learns."""

    name: ClassVar[str]  # in a saved fit, and in a formula
    removes_level: ClassVar[bool] = False  # every curve has the same mean afterwards
    takes_recordings: ClassVar[bool] = False  # it comes before the curves are put on one axis

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        """The step, ready to apply; or None if these curves do not need it."""
        return self

    @abstractmethod
    def apply(self, curves: Trajectories, context: Context) -> Trajectories: ...

    def undo(self, estimate: np.ndarray, is_mean: bool) -> np.ndarray:
        """An estimated curve, channels x points, in the terms that were recorded. Most steps have nothing to undo."""
        return estimate

    def relabelled(self, label: str) -> str:
        """What a channel is called afterwards, if the step makes another quantity of it."""
        return label

    def in_words(self) -> str:
        """A sentence for the methods paragraph, if the step needs one."""
        return ""

    def state(self) -> State:
        """What a saved fit keeps. The keys belong to the format, and never change."""
        return {}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls()


class OptionStep(Step):
    @classmethod
    @abstractmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        """The step with its own settings; or None if the options rule it out."""


class FormulaStep(Step):
    defaults: ClassVar[Mapping[str, int]] = {}  # its settings, in the order in which a formula may give them
    synonyms: ClassVar[Mapping[str, str]] = {}


def learn_steps(steps: Iterable[Step], curves: Trajectories, context: Context) -> tuple[Trajectories, list[Step]]:
    """Each step learns from what the ones before it have made of the curves."""
    needed = []
    for step in steps:
        learned = step.learn(curves, context.of(curves))
        if learned is not None:
            curves = learned.apply(curves, context.of(curves))
            needed.append(learned)
    return curves, needed


def replay(steps: Iterable[Step], curves: Trajectories, context: Context) -> Trajectories:
    for step in steps:
        curves = step.apply(curves, context.of(curves))
    return curves


def refuse_rotations(curves: Trajectories, option: str) -> None:
    if curves.n_rotation_channels:
        raise InputError(f"{option} has no meaning for a quaternion. Choose the other channels with --value.")


def undo(steps: list[Step], estimate: np.ndarray, is_mean: bool) -> np.ndarray:
    for step in reversed(steps):
        estimate = step.undo(estimate, is_mean)
    return estimate
