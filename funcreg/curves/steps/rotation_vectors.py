"""Quaternions as rotation vectors in degrees, in the frame of the mean rotation at each time."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from funcreg.curves.steps.quaternions import continuous_signs
from funcreg.curves.steps.step import Context, OptionStep
from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.stored import State, entry
from funcreg.options.curves import PreparationOptions

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

LARGEST_ANGLE = 150  # degrees from the mean; at 180 the rotation vector jumps
LARGEST_TYPICAL_ANGLE = 75  # the root mean square over the curves, at any one time
N_CENTRING_STEPS = 3


@dataclass(frozen=True)
class RotationVectors(OptionStep):
    name = "rotation vectors"
    centre: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))  # points x (w, x, y, z)

    @classmethod
    def asked_for(cls, options: PreparationOptions) -> Self | None:
        return None if options.rotation == "none" else cls()

    def learn(self, curves: Trajectories, context: Context) -> Self | None:
        if not curves.n_rotation_channels:
            return None
        quaternions = curves.values[:, :4]
        filled = np.nan_to_num(quaternions)
        # The leading eigenvector of the sum of q q' ignores the signs. The steps then bring the vectors' mean to zero.
        scatter = np.einsum("nat,nbt->tab", filled, filled)  # points x 4 x 4
        mean = _rotations(np.linalg.eigh(scatter).eigenvectors[..., -1])
        for _ in range(N_CENTRING_STEPS):
            mean = mean * _turns(np.nanmean(_vectors_about(mean, quaternions), axis=0).T)
        return replace(self, centre=mean.as_quat(scalar_first=True))

    def apply(self, curves: Trajectories, context: Context) -> Trajectories:
        vectors = _vectors_about(_rotations(self.centre), curves.values[:, :4])
        _refuse_scattered(np.linalg.norm(vectors, axis=1), context)
        return replace(
            curves,
            values=np.concatenate([vectors, curves.values[:, 4:]], axis=1),
            channels=curves.channels[1:],
            channel_labels=[f"turn about {axis} (degrees)" for axis in "xyz"] + curves.channel_labels[4:],
            n_rotation_channels=3,
        )

    def undo(self, estimate: np.ndarray, is_mean: bool) -> np.ndarray:
        """A mean becomes a quaternion; a difference or a slope the turn that it adds, in the mean's own frame."""
        rotations = _turns(estimate[:3].T)
        if is_mean:
            rotations = _rotations(self.centre) * rotations
        quaternions = rotations.as_quat(scalar_first=True)
        first_sign = -1 if quaternions[0, 0] < 0 else 1
        return np.vstack([first_sign * continuous_signs(quaternions) * quaternions.T, estimate[3:]])

    def in_words(self) -> str:
        return "Rotations were expressed as rotation vectors about the mean rotation at each time."

    def state(self) -> State:
        return {"centre": self.centre}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(entry(state, "centre", np.ndarray))


# Both copy their input, since SciPy cannot take a read-only array.
def _rotations(quaternions: np.ndarray) -> "Rotation":
    from scipy.spatial.transform import Rotation

    return Rotation.from_quat(np.array(quaternions), scalar_first=True)


def _turns(vectors: np.ndarray) -> "Rotation":
    from scipy.spatial.transform import Rotation

    return Rotation.from_rotvec(np.array(vectors), degrees=True)


def _vectors_about(mean: "Rotation", quaternions: np.ndarray) -> np.ndarray:
    """Curves x 3 x points, from curves x 4 x points."""
    curve, point = np.nonzero(~np.isnan(quaternions).any(1))
    vectors = np.full((len(quaternions), 3, quaternions.shape[2]), np.nan)
    vectors[curve, :, point] = (mean[point].inv() * _rotations(quaternions[curve, :, point])).as_rotvec(degrees=True)
    return vectors


def _refuse_scattered(angles: np.ndarray, context: Context) -> None:
    typical = np.sqrt(np.nanmean(angles**2, axis=0))
    if np.nanmax(angles) > LARGEST_ANGLE or typical.max() > LARGEST_TYPICAL_ANGLE:
        furthest = context.dataset.label(int(np.nanmax(angles, axis=1).argmax()))
        raise context.dataset.error(
            f"the rotations are too spread to have a mean; {furthest} lies {np.nanmax(angles):.0f} "
            "degrees from the centre. Express each curve relative to its starting pose, or fit unlike movements apart."
        )
