"""Whether whole numbers are counts that a Gaussian fit would get wrong. They may also be scores or measurements."""

import re

import numpy as np

from funcreg.families.family import Outcomes

LARGEST_COUNT = 2**31 - 1  # that Stan's integers hold
FEWEST_ROWS = 20  # to judge a skew from
TRIMMED = 0.98  # the quantile that larger values are lowered to, so that a few slips make no skew
SKEWED = 0.6
VERY_SKEWED = 1.0
CLEAR_SKEW = 2.5  # standard errors
NEAR_ZERO = 2.5  # sds: with a mean nearer than this, normal intervals reach below zero
AT_ZERO = 0.25  # of the median: the smallest count is no larger, where a measurement mostly has a floor
OVERDISPERSED = 1.5  # the variance over the mean
FEWEST_VALUES = 8  # ratings have fewer
_LOGARITHM = re.compile(r"(?i)(?<![a-z])(log|ln(?![a-z]))")  # as in log(seconds), or a column log_seconds


def have_an_exposure(outcomes: Outcomes) -> bool:
    """Nobody adds a logarithm to a whole number itself: such an offset belongs to a log rate."""
    return _can_be_counts(outcomes) and any(_LOGARITHM.search(code) for code in outcomes.offsets)


def may_have_an_exposure(outcomes: Outcomes) -> bool:
    """The offset's name does not say whether it is a logarithm."""
    return _can_be_counts(outcomes) and bool(outcomes.offsets)


def look_like_counts(outcomes: Outcomes) -> bool:
    return _skewness(outcomes) > SKEWED


def need_negative_binomial(outcomes: Outcomes) -> bool:
    """Only where there is little doubt: they pile up at zero, and have a long tail that is too wide for Poisson's."""
    if _skewness(outcomes) <= VERY_SKEWED:
        return False
    counts = outcomes.values[:, 0]
    reaches_zero = counts.min() <= min(1, AT_ZERO * np.median(counts))
    return bool(reaches_zero and counts.var() > OVERDISPERSED * counts.mean() and len(set(counts)) >= FEWEST_VALUES)


def _can_be_counts(outcomes: Outcomes) -> bool:
    counts = outcomes.values[:, 0]
    if outcomes.variable.levels or not outcomes.from_curves:
        return False
    return not (counts.min() < 0 or counts.max() > LARGEST_COUNT or (counts % 1).any())


def _skewness(outcomes: Outcomes) -> float:
    """Zero for all that cannot be counts, lies far from zero, or may be skewed by chance."""
    counts = outcomes.values[:, 0]
    if not _can_be_counts(outcomes) or len(counts) < FEWEST_ROWS or len(outcomes.distinct) < 3:
        return 0
    trimmed = counts.clip(None, np.quantile(counts, TRIMMED, method="lower"))
    if trimmed.mean() >= NEAR_ZERO * trimmed.std():
        return 0
    skewness = np.mean(((trimmed - trimmed.mean()) / trimmed.std()) ** 3)
    standard_error = np.sqrt(6 / len(counts))  # under normality
    return skewness if skewness > CLEAR_SKEW * standard_error else 0
