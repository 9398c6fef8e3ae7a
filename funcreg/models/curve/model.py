"""What a model with curves as the response takes and gives, and how one is chosen."""

import zlib
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar

import numpy as np

from funcreg.curves.trajectories import Trajectories
from funcreg.engine.sampling import Run
from funcreg.errors import InputError, listing
from funcreg.formula.design import Design
from funcreg.formula.terms import Term
from funcreg.journal import Journal
from funcreg.models.estimate import Estimate
from funcreg.models.posterior import Posterior
from funcreg.numerics.splines import SplineBasis
from funcreg.options.curves import CURVE_MODELS, CurveModelOptions


@dataclass(frozen=True, kw_only=True)
class CurveProblem:
    trajectories: Trajectories
    design: Design
    terms: list[Term]  # that will be reported


@dataclass(frozen=True, kw_only=True)
class CurvePosterior(Posterior):
    basis: SplineBasis | None  # None where nothing is smoothed
    new_unit_is_one_curve: ClassVar[bool] = False  # or else a subject's mean over as many trials as the others had

    @abstractmethod
    def mean(self, weights: np.ndarray) -> np.ndarray:
        """Channels x points, for weights on the design's columns; or a stack of each."""

    @abstractmethod
    def new_unit(self, mean: Term, within_row: np.ndarray, group: int, level: float, seed: int) -> Estimate:
        """The curve of a subject who has not been seen, in this group, about this mean."""

    def rest_of_curve(self, mean: Term, t: np.ndarray, seen: np.ndarray, level: float, seed: int) -> list[Estimate]:
        """A sparse curve without its noise and with it, given its residuals `seen` at `t` on the unit axis."""
        raise InputError("This model cannot complete a subject's sparse curve. Use --subject none.")


@dataclass(frozen=True, kw_only=True)
class CurveModel:
    fit: Callable[[CurveProblem, CurveModelOptions, Run, Journal], CurvePosterior]
    # What keeps it from taking these curves and options, if anything: completes "the other model is used, for ...".
    obstacle: Callable[[Trajectories, CurveModelOptions], str | None] = lambda trajectories, options: None


def choose_model(trajectories: Trajectories, options: CurveModelOptions, journal: Journal) -> CurveModel:
    """The one that --residual names, or else the first that can take these curves. The rest are not imported."""

    def obstacle_to(name: str) -> str | None:
        return _model_called(name).obstacle(trajectories, options)

    able = (name for name in CURVE_MODELS if obstacle_to(name) is None)
    name = options.residual or next(able)
    if obstacle := obstacle_to(name):
        raise InputError(f"Only the {listing(list(able))} model takes {obstacle}. Leave out --residual {name}.")
    if obstacle := obstacle_to(CURVE_MODELS[0]):
        journal.note(f"The {name} model is used, for {obstacle}.")
    return _model_called(name)


def _model_called(name: str) -> CurveModel:
    return import_module(f"funcreg.models.curve.{name}.model").MODEL


def generator_for(term: Term, seed: int) -> np.random.Generator:
    """A fresh stream, so that a band depends neither on what was asked for before it nor on the columns' names."""
    stream = term.kind if term.effects or term.given else term.family
    return np.random.default_rng([seed, zlib.crc32(stream.encode())])
