"""What a scalar regression's data cannot tell, and the rows that it cannot explain."""

import numpy as np

from funcreg.curves.dataset import Dataset
from funcreg.errors import counted
from funcreg.families.response import separates
from funcreg.journal import Journal
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.measurements import settings_of
from funcreg.models.scalar.posterior import HeldOut, ScalarPosterior
from funcreg.models.scalar.predictors import Predictors, Rows
from funcreg.numerics.linear import project_out

FEW_DIRECTIONS = 5
OUTLIER_ALARM_RATE = 0.01


def determined_directions(
    posterior: ScalarPosterior, rows: Rows, predictors: Predictors, fitted: np.ndarray, journal: Journal
) -> dict[str, int]:
    """For each field, how many orthogonal shapes of beta are measured with an error below beta's own size."""
    variance = {"bernoulli": fitted * (1 - fitted), "poisson": fitted}.get(posterior.family)
    precision_root = np.sqrt(variance)[:, None] if variance is not None else 1 / posterior.sigma.mean()
    fixed = np.linalg.qr(rows.fixed * precision_root)[0]
    counts = {}
    for field, observation, beta in zip(predictors.fields, rows.observations, posterior.betas):
        weights = field.walk.weights
        A = project_out(fixed, observation * precision_root) / np.sqrt(weights)
        information = np.linalg.eigvalsh(A @ A.T if len(A) < A.shape[1] else A.T @ A)
        is_determined = (information * (weights @ beta.mean(0) ** 2) > 1) & (information > 1e-12 * information.max())
        counts[field.name] = int(is_determined.sum())
        if counts[field.name] < FEW_DIRECTIONS:
            journal.warn(
                f"The data determine only {counted(counts[field.name], 'direction')} of the coefficient curve of "
                f"'{field.name}'. The rest of its shape comes from the smoothness prior."
            )
    return counts


def check_measurements(field: Field, A: np.ndarray, dataset: Dataset, noise_is_known: bool, journal: Journal) -> None:
    if field.measure == "fourier":
        frequency, phase = settings_of(dataset, "fourier")
        if np.abs(np.sin(phase[frequency != 0] - phase[frequency != 0][:1])).max(initial=0) < 1e-3:
            journal.warn(
                "All measurements have one phase, so half of the signal may be unmeasured; the band is wide for it."
            )
    if field.measure in ("points", "intervals"):
        low, high = np.quantile(settings_of(dataset, field.measure), [0, 0.5])
        if high - low < 0.02 * np.ptp(field.t):
            journal.warn(
                "Half of the measurements crowd into the start of the axis, where a quick change may pass for noise. "
                "Give the logarithm of the axis instead."
            )
    if field.measure in ("fourier", "matrix") and not noise_is_known:
        strength = np.linalg.svd(A, compute_uv=False)
        if len(A) - (strength > 1e-3 * strength[0]).sum() < 3:
            journal.warn(
                "There are no more measurements than unknowns, so noise cannot be told from signal and the intervals "
                "may be too narrow. Give the noise level with --noise-sd, or repeat some measurements."
            )


def check_rows(
    family: str, y: np.ndarray, fitted: np.ndarray, rows: Rows, held_out: HeldOut, dataset: Dataset, journal: Journal
) -> None:
    from scipy.special import ndtri

    if family == "poisson" and (dispersion := np.mean((y - fitted) ** 2 / fitted.clip(0.1))) > 1.2 + 3 * np.sqrt(
        2 / len(y)
    ):
        journal.warn(
            f"The counts vary {dispersion:.1f} times as much as Poisson counts do, "
            "so neither the regions nor the intervals can be trusted. Fit sqrt(counts) as Gaussian instead."
        )
    if family == "bernoulli" and (separates(fitted, y) or any(_has_a_pure_end(x, y) for x in rows.fixed.T)):
        journal.warn(
            "The predictors separate the two outcomes wholly or nearly. The direction of the effect "
            "is clear, but under separation its size is set by the prior."
        )
    outliers = np.flatnonzero(np.abs(held_out.surprise) > -ndtri(OUTLIER_ALARM_RATE / 2 / len(y)))
    if len(outliers):
        outliers = outliers[np.argsort(-np.abs(held_out.surprise[outliers]))]
        journal.warn(
            f"{counted(len(outliers), 'outlying row')}, far from what the others predict: {dataset.labels(outliers)}."
        )


def _has_a_pure_end(score: np.ndarray, y: np.ndarray) -> bool:
    events, others = score[y == 1], score[y == 0]
    return bool(np.ptp(score) > 0 and (events.min() >= others.max() or others.min() >= events.max()))
