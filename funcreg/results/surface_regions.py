"""The patches of a surface where its band excludes zero."""

import numpy as np

from funcreg.models.estimate import Estimate
from funcreg.results.regions import Region

PLACES = ("s_start", "s_end", "peak_s")  # what a patch adds to a row of regions.csv


def patches_of(term: str, channel: str, estimate: Estimate, s: np.ndarray, t: np.ndarray) -> list[dict[str, object]]:
    """Each with the rectangle around it. The estimate's arrays are s x t."""
    from scipy.ndimage import find_objects, label

    patches = []
    for kind, holds in {"above": estimate.band_lower > 0, "below": estimate.band_upper < 0}.items():
        patch_of_cell, _ = label(holds)
        for number, (along_s, along_t) in enumerate(find_objects(patch_of_cell), 1):
            sizes = np.where(patch_of_cell[along_s, along_t] == number, np.abs(estimate.mean[along_s, along_t]), -1)
            row, column = np.unravel_index(sizes.argmax(), sizes.shape)
            peak = (along_s.start + row, along_t.start + column)
            region = Region(
                term=term,
                channel=channel,
                start=t[along_t][0],
                end=t[along_t][-1],
                kind=kind,
                peak_t=t[peak[1]],
                peak=estimate.mean[peak],
                peak_lower=estimate.band_lower[peak],
                peak_upper=estimate.band_upper[peak],
            )
            patches.append(region._asdict() | dict(zip(PLACES, (s[along_s][0], s[along_s][-1], s[peak[0]]))))
    return patches
