"""Real curves that ship with spm1d, each set taken as a population to draw samples from."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

N_WALKERS = 10
TRIALS_A_WALKER = 60
SPEEDS = {1: "slow", 2: "normal", 3: "fast"}  # by spm1d's codes


class Walks(NamedTuple):
    values: np.ndarray  # trials x points
    subject: np.ndarray  # trials
    speed: np.ndarray  # trials


@cache
def populations() -> dict[str, np.ndarray]:
    """Each is curves x points."""
    import spm1d

    muscles = np.vstack(spm1d.data.mv1d.hotellings2.Besier2009muscleforces().get_data())
    knee = np.vstack(spm1d.data.mv1d.hotellings_paired.Neptune1999kneekin().get_data())
    pressure = np.vstack(spm1d.data.mv1d.hotellings_paired.Pataky2014cop().get_data())
    weather = np.load(Path(spm1d.data.__file__).parent / "datafiles" / "weather.npz")
    daily_temperature = np.vstack([weather[name] for name in weather.files if weather[name].ndim == 2])
    return {
        "ground force": ground_force().values,
        "arch angle": np.vstack(spm1d.data.uv1d.tpaired.PlantarArchAngle().get_data()),
        "knee rotation": knee[:, :, 1],
        "centre of pressure": pressure[:, :, 0],
        "muscle 2": muscles[:, :, 1],
        "muscle 5": muscles[:, :, 4],
        "muscle 9": muscles[:, :, 8],
        "temperature": daily_temperature[:, ::3],  # about as many points as the others have
    }


def ground_force() -> Walks:
    """600 trials of 101 points, with each one's subject and speed (Pataky and others, 2008)."""
    import spm1d

    walkers = [spm1d.data.uv1d.anova1.SpeedGRFcategorical(subj=number).get_data() for number in range(N_WALKERS)]
    speed_codes = np.concatenate([codes for _, codes in walkers])
    return Walks(
        values=np.concatenate([values for values, _ in walkers]),
        subject=np.repeat([f"s{number}" for number in range(N_WALKERS)], TRIALS_A_WALKER),
        speed=np.array([SPEEDS[code] for code in speed_codes]),
    )
