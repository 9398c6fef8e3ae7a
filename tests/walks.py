"""Simulated walks on a force treadmill. To write data/walks again: uv run python -m tests.walks"""

import numpy as np
import pandas as pd

from tests.helpers import DATA

GRAVITY = 9.81
STANCE = 0.62  # of a stride
FIRST_PEAK = 0.25  # of the stance


def bump(t, centre, width):
    return np.exp(-(((t - centre) / width) ** 2))


def stance_force(share, extra):
    """In body weights. `extra` raises the first peak."""
    two_humps = 1.05 * np.sin(np.pi * share) + 0.3 * np.sin(3 * np.pi * share)
    return two_humps + extra * bump(share, FIRST_PEAK, 0.1)


def walk(rng, mass=70.0, extra=0.0, rate=100, seconds=6, noise=4.0):
    """One foot's force and knee angle, from anywhere in a stride; and the true start and end of each contact."""
    t = np.arange(seconds * rate) / rate
    strides = rng.normal(1.1, 0.03, seconds + 2)
    starts = np.r_[0, strides.cumsum()] - rng.uniform(0, 1.1)
    number, phase = np.divmod(np.interp(t, starts, np.arange(len(starts))), 1)
    own_extra = rng.normal(extra, 0.02, len(starts))[number.astype(int)]
    force = mass * GRAVITY * np.where(phase < STANCE, stance_force(phase / STANCE, own_extra), 0)
    knee = 5 + rng.normal(0, 2) + rng.normal(15, 2) * bump(phase, 0.17, 0.08) + 55 * bump(phase, 0.7, 0.12)
    table = pd.DataFrame(
        {"time (s)": t, "Fz (N)": rng.normal(force, noise), "knee (deg)": rng.normal(knee, noise / 10)}
    )
    return table, np.c_[starts[:-1], starts[:-1] + STANCE * strides]


def study(seed=1, n_subjects=8):
    """The table of trials, and each file's recording. Bare feet raise the first peak by 0.12 body weights."""
    rng = np.random.default_rng(seed)
    trials = []
    recordings = {}
    for subject in range(1, n_subjects + 1):
        mass = round(rng.normal(72, 9), 1)
        own = rng.normal(0, 0.05)
        strength = rng.normal(1, 0.02)
        for footwear, extra in {"shoes": 0, "barefoot": 0.12}.items():
            name = f"s{subject}-{footwear}"
            recordings[name], _ = walk(rng, mass * strength * rng.normal(1, 0.01), own + rng.normal(extra, 0.02))
            trials.append({"file": name, "subject": f"s{subject}", "footwear": footwear, "mass (kg)": mass})
    return pd.DataFrame(trials), recordings


if __name__ == "__main__":
    trials, recordings = study()
    trials.to_csv(DATA / "walks.csv", index=False)
    (DATA / "walks").mkdir(exist_ok=True)
    for name, recording in recordings.items():
        recording.round({"Fz (N)": 1, "knee (deg)": 1}).to_csv(DATA / "walks" / f"{name}.csv", index=False)
