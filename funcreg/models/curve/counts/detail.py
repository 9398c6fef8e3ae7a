"""Where points are pooled into bins: how far the mean at a single point lies from that of its bin."""

import numpy as np

from funcreg.formula.design import Design
from funcreg.models.curve.counts.links import Link
from funcreg.numerics.linear import TINY, sums_by


def hidden_detail(values: np.ndarray, bin_of_point: np.ndarray, design: Design, link: Link) -> float:
    """Its variance, as a share of a single value's. `values` are one channel's, curves x points.

    It is what different curves of one condition have in common within a bin, so their own noise does not count.
    """
    is_seen = ~np.isnan(values)
    seen = np.nan_to_num(values)
    n_in_bin = sums_by(bin_of_point, is_seen.T.astype(float)).T[:, bin_of_point]
    bin_means = sums_by(bin_of_point, seen.T).T[:, bin_of_point] / n_in_bin.clip(1)
    deviations = is_seen * (seen - bin_means)
    in_common = (sums_by(design.cell, deviations) ** 2).sum() - (deviations**2).sum()
    n_curves = sums_by(design.cell, is_seen.astype(float))
    variance = link.variance(sums_by(design.cell, is_seen * bin_means) / n_curves.clip(1))
    return float(max(in_common, 0) / max((n_curves * (n_curves - 1) * variance).sum(), TINY))
