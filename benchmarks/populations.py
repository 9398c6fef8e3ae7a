"""Real curves that ship with spm1d, each set taken as a population to draw samples from."""

from functools import cache
from pathlib import Path

import numpy as np


@cache
def populations() -> dict[str, np.ndarray]:
    """Each is curves x points."""
    import spm1d

    muscles = np.vstack(spm1d.data.mv1d.hotellings2.Besier2009muscleforces().get_data())
    knee = np.vstack(spm1d.data.mv1d.hotellings_paired.Neptune1999kneekin().get_data())
    pressure = np.vstack(spm1d.data.mv1d.hotellings_paired.Pataky2014cop().get_data())
    weather = np.load(Path(spm1d.data.__file__).parent / "datafiles" / "weather.npz")
    return {
        "ground force": ground_force()[0],
        "arch angle": np.vstack(spm1d.data.uv1d.tpaired.PlantarArchAngle().get_data()),
        "knee rotation": knee[:, :, 1],
        "centre of pressure": pressure[:, :, 0],
        "muscle 2": muscles[:, :, 1],
        "muscle 5": muscles[:, :, 4],
        "muscle 9": muscles[:, :, 8],
        "temperature": np.vstack([weather[name] for name in weather.files if weather[name].ndim == 2])[:, ::3],
    }


def ground_force() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """600 trials of 101 points, with each one's subject and speed (Pataky and others, 2008)."""
    import spm1d

    subjects = [spm1d.data.uv1d.anova1.SpeedGRFcategorical(subj=number).get_data() for number in range(10)]
    values, speed = (np.concatenate(parts) for parts in zip(*subjects))
    return (
        values,
        np.repeat([f"s{number}" for number in range(10)], 60),
        np.array(["", "slow", "normal", "fast"])[speed],
    )
