"""Images as a predictor, with a coefficient for each pixel."""

from dataclasses import dataclass

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import InputError
from funcreg.formula.functions import parse_function
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.images.detail import Detail
from funcreg.numerics.domains import Image

USUAL_LENGTH = 0.1  # of an image's longer side, until the data say otherwise
SHORTEST_LENGTH = 0.4  # pixels: neighbours are then all but independent
CONTRAST_SLACK = 1.5  # how much further from the mean image than any training one a familiar image may lie


@dataclass(frozen=True, kw_only=True)
class ImageField(Field):
    domain: Image
    mean: np.ndarray  # pixels: of the training images
    distance_limit: float  # from it
    detail: Detail | None = None  # once the prior has been chosen

    def rows(self, dataset: Dataset) -> np.ndarray:
        series = dataset.series[self.function]
        if series.image_shape != self.domain.shape:
            height, width = self.domain.shape
            raise dataset.error(
                f"the images are {series.axis_in_words()}, but the fit was made on {height} x {width}. "
                "Crop or resize them to that size."
            )
        return series.values

    def is_unfamiliar(self, A: np.ndarray) -> np.ndarray:
        return np.linalg.norm(A - self.mean, axis=1) > self.distance_limit


def image_field(codes: list[str], dataset: Dataset) -> ImageField:
    """`codes` stand inside the formula's A(...)."""
    if len(codes) > 1 or parse_function(codes[0])[1]:
        raise InputError("Images are one function, which takes no preprocessing: write A(x) in the formula.")
    series = dataset.series["x"]
    assert series.image_shape is not None
    length = usual_length(series.image_shape)
    mean = series.values.mean(0)
    return ImageField(
        name="x",
        function="x",
        measure="images",
        domain=Image.of(series.image_shape, (length, length)),
        axis_label="column",
        mean=mean,
        distance_limit=float(CONTRAST_SLACK * np.linalg.norm(series.values - mean, axis=1).max()),
    )


def usual_length(shape: tuple[int, int]) -> float:
    return max(USUAL_LENGTH * max(shape), SHORTEST_LENGTH)
