"""Images, from Python or from an array file, as one series with a point for each pixel."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from funcreg.curves.dataset import Curves, Dataset, Series
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.errors import InputError
from funcreg.io.arrays import dataset_from_curves
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.options.reading import ReadOptions

SOURCE = "The images"

_ONE_CHANNEL_IN_A_FORMULA = re.compile(r"(?i)\bA\s*\([^~+]*\bx\d+\b")  # as in A(x2)


@dataclass(frozen=True)
class Images:
    """Images as predictors, for `fit_scalar_on_function` and `cross_validate`. In a formula they are `A(x)`.

    `values` is rows x height x width, and each pixel weighs 1.
    `covariates` is a DataFrame or a dict of columns, with a row for each image.
    """

    values: Any
    covariates: Any = None


def dataset_from_images(images: Images, options: ReadOptions, journal: Journal) -> Dataset:
    values = _stacked(images.values)
    n_images, height, width = values.shape
    check_limit("pixels an image", height * width)
    is_infinite = np.isinf(values)
    if is_infinite.any():
        image, row, column = np.argwhere(is_infinite)[0]
        raise InputError(f"{SOURCE}, image {image + 1}: row {row}, column {column} is infinite. Correct it.")
    flat = Curves(values.reshape(n_images, -1), covariates=images.covariates)
    dataset = dataset_from_curves(flat, SOURCE, options, journal)
    return _with_pixels(dataset, dataset.series["x"].values, (height, width))


def holds_images(dataset: Dataset) -> bool:
    return any(series.image_shape for series in dataset.series.values())


def are_images_meant(dataset: Dataset, formula: str | None) -> bool:
    """An array's third axis is channels, unless a formula takes it whole."""
    if not (formula and _is_an_array(dataset)):
        return False
    height = next(iter(dataset.series.values())).values.shape[1]
    width = len(dataset.series)
    return min(height, width) >= FEWEST_POINTS and not _ONE_CHANNEL_IN_A_FORMULA.search(formula)


def as_images(dataset: Dataset) -> Dataset:
    """From an array that was read as curves x time x channels."""
    if holds_images(dataset):
        return dataset
    if not _is_an_array(dataset):
        raise dataset.error(
            "images must be one array of rows x height x width, in a NumPy or MATLAB file or as funcreg.Images."
        )
    values = np.stack([series.values for series in dataset.series.values()], axis=2)
    n_images, height, width = values.shape
    check_limit("pixels an image", height * width)
    return _with_pixels(dataset, values.reshape(n_images, -1), (height, width))


def _is_an_array(dataset: Dataset) -> bool:
    """Whether it came from an array with three axes, whose channels have no names."""
    numbered = [f"x{number + 1}" for number in range(len(dataset.series))]
    is_from_a_table = any(series.headers for series in dataset.series.values()) or "curve" not in dataset.places[0]
    return len(numbered) > 1 and list(dataset.series) == numbered and not is_from_a_table


def _stacked(given: Any) -> np.ndarray:
    try:
        if isinstance(given, list | tuple):
            _refuse_two_sizes([np.shape(image) for image in given])
        check_limit("values", np.size(given))
        values: np.ndarray = np.ma.filled(np.ma.asarray(given, dtype=float), np.nan)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{SOURCE}: the values must be an array of numbers, with images of one size ({error})."
        ) from None
    if values.ndim != 3 or not values.size:
        raise InputError(
            f"{SOURCE}: the values have shape {values.shape}, and must be rows x height x width. "
            "Give one colour channel, or their mean."
        )
    return values


def _refuse_two_sizes(shapes: list[tuple[int, ...]]) -> None:
    for number, shape in enumerate(shapes):
        if shape != shapes[0]:
            raise InputError(
                f"{SOURCE} differ in size: image 1 is {' x '.join(map(str, shapes[0]))} pixels, and image "
                f"{number + 1} is {' x '.join(map(str, shape))}. Crop or resize them to one size."
            )


def _with_pixels(dataset: Dataset, values: np.ndarray, shape: tuple[int, int]) -> Dataset:
    """A pixel that every image lacks lies outside an aperture, and adds nothing."""
    dataset = replace(dataset, places=np.array([place.replace("curve ", "image ") for place in dataset.places], object))
    is_missing = np.isnan(values)
    is_gap = is_missing & ~is_missing.all(axis=0)
    if is_gap.any():
        image, pixel = np.argwhere(is_gap)[0]
        row, column = divmod(pixel, shape[1])
        raise dataset.error(
            f"there is no value at row {row}, column {column}, where other images have one. If the images differ in "
            "size, crop or resize them; else fill the gap.",
            image,
        )
    pixels = np.where(is_missing, 0, values) if is_missing.any() else values
    series = Series(t=np.arange(values.shape[1], dtype=float), values=pixels, axis_name="pixel", image_shape=shape)
    return replace(dataset, series={"x": series})
