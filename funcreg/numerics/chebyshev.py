"""Smooth functions of a few parameters, as the Chebyshev series through their values on a grid within a box."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

# From each parameter's values to an array with an axis for each parameter, and a last one for the functions.
OnGrid = Callable[[Sequence[np.ndarray]], np.ndarray]


class Box(NamedTuple):
    centre: np.ndarray  # parameters
    half_width: np.ndarray

    @staticmethod
    def around(places: np.ndarray, margin: np.ndarray) -> "Box":
        """On each side of their median, it reaches `margin` times as far as the places x parameters do."""
        middle = np.median(places, axis=0)
        low = middle - margin * (middle - places.min(0))
        high = middle + margin * (places.max(0) - middle)
        return Box(centre=(low + high) / 2, half_width=(high - low) / 2)

    def holds(self, places: np.ndarray) -> bool:
        return bool((np.abs(places - self.centre) < self.half_width).all())


class ChebyshevSeries(NamedTuple):
    box: Box
    weights: np.ndarray  # an axis for each parameter's terms, and a last one for the functions

    @staticmethod
    def of(functions: OnGrid, box: Box, n_terms: Sequence[int]) -> "ChebyshevSeries":
        nodes = [chebpts1(n) for n in n_terms]
        weights = functions([centre + half * own for centre, half, own in zip(box.centre, box.half_width, nodes)])
        for axis, own in enumerate(nodes):
            from_values = np.linalg.inv(chebvander(own, len(own) - 1))
            weights = np.moveaxis(np.tensordot(from_values, weights, (1, axis)), 0, axis)
        return ChebyshevSeries(box=box, weights=weights)

    def at(self, place: np.ndarray) -> np.ndarray:
        """The value of each function."""
        values = self.weights
        for x in (place - self.box.centre) / self.box.half_width:
            values = np.tensordot(chebvander(x, len(values) - 1)[0], values, 1)
        return values
