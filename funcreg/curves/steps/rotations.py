"""Quaternions as rotation vectors about the mean rotation at each time, and back."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.curves.names import plain
from funcreg.errors import InputError

LENGTH_TOLERANCE = 0.05
LARGEST_ANGLE = 150  # degrees from the mean; at 180 the rotation vector jumps
LARGEST_TYPICAL_ANGLE = 75


def quaternion_columns(columns: Iterable[str]) -> tuple[str, ...] | None:
    """The columns w, x, y, z, in that order. They may share a prefix, as qw, qx, qy, qz do, or be q0 to q3."""
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for column in columns:
        if found := re.fullmatch(r"(.*)([wxyz])|(q|quat)([0-3])", plain(column)):
            families[found[1] or found[3] or ""][found[2] or "wxyz"[int(found[4])]] = column
    return next((tuple(family[part] for part in "wxyz") for family in families.values() if len(family) == 4), None)


def has_unit_length(quaternions: np.ndarray) -> bool:
    """Whether curves x 4 x points plainly holds quaternions."""
    error = np.abs(np.linalg.norm(quaternions, axis=1) - 1)
    return bool(np.nanquantile(error, 0.9) < 0.01)


def with_continuous_sign(quaternions: np.ndarray, dataset: Dataset) -> np.ndarray:
    """Unit quaternions, curves x 4 x points, whose sign never flips along a curve, so they can be interpolated."""
    length = np.linalg.norm(quaternions, axis=1, keepdims=True)
    for row, _, point in np.argwhere(np.abs(length - 1) > LENGTH_TOLERANCE)[:1]:
        raise InputError(
            f"{dataset.source}, {dataset.label(row)}: a quaternion has length {length[row, 0, point]:.3g}, far from 1. "
            "Check the columns w, x, y, z, and leave the cells of a lost sample empty."
        )
    unit = quaternions / length
    for curve in unit:
        seen = np.flatnonzero(~np.isnan(curve[0]))
        flips = (curve[:, seen[1:]] * curve[:, seen[:-1]]).sum(0) < 0
        curve[:, seen[1:]] *= np.where(flips.cumsum() % 2, -1, 1)
    return unit


def about_the_mean(quaternions: np.ndarray, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Rotation vectors in degrees (curves x 3 x points) in the frame of the mean, and that mean (points x 4)."""
    from scipy.spatial.transform import Rotation

    curve, point = np.nonzero(~np.isnan(quaternions).any(1))
    rotations = Rotation.from_quat(quaternions[curve, :, point], scalar_first=True)
    filled = np.nan_to_num(quaternions)
    # The leading eigenvector of the sum of q q' ignores the signs. Three steps then bring the vectors' mean to zero.
    mean = Rotation.from_quat(np.linalg.eigh(np.einsum("nat,nbt->tab", filled, filled))[1][..., -1], scalar_first=True)
    vectors = np.full((len(quaternions), 3, quaternions.shape[2]), np.nan)
    for step in range(4):
        if step:
            mean = mean * Rotation.from_rotvec(np.nanmean(vectors, axis=0).T, degrees=True)
        vectors[curve, :, point] = (mean[point].inv() * rotations).as_rotvec(degrees=True)
    angles = np.linalg.norm(vectors, axis=1)
    if np.nanmax(angles) > LARGEST_ANGLE or np.sqrt(np.nanmean(angles**2, axis=0)).max() > LARGEST_TYPICAL_ANGLE:
        furthest = dataset.label(int(np.nanmax(angles, axis=1).argmax()))
        raise InputError(
            f"{dataset.source}: the rotations are too spread to have a mean; {furthest} lies {np.nanmax(angles):.0f} "
            "degrees from the centre. Express each curve relative to its starting pose, or fit unlike movements apart."
        )
    return vectors, mean.as_quat(scalar_first=True)


def as_quaternions(vectors: np.ndarray, centre: np.ndarray | None) -> np.ndarray:
    """Rotation vectors in degrees (points x 3), applied after `centre`, as w, x, y, z with a continuous sign."""
    from scipy.spatial.transform import Rotation

    rotations = Rotation.from_rotvec(np.array(vectors), degrees=True)
    if centre is not None:
        rotations = Rotation.from_quat(np.array(centre), scalar_first=True) * rotations
    quaternions = rotations.as_quat(scalar_first=True)
    flips = np.r_[quaternions[0, 0], (quaternions[1:] * quaternions[:-1]).sum(1)] < 0
    return quaternions * np.where(flips.cumsum() % 2, -1, 1)[:, None]
