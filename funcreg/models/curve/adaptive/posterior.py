"""The adaptive model's posterior: any contrast with its band, its draws, and a new unit's curve."""

from dataclasses import dataclass, replace

import numpy as np

from funcreg.models.curve.adaptive.multipliers import band_multipliers
from funcreg.models.curve.adaptive.unit_errors import VARIANCE_FLOOR, Share, UnitErrors
from funcreg.models.curve.smoothing import RawCurve
from funcreg.models.estimate import Estimate
from funcreg.numerics.kernels import kernel_root
from funcreg.numerics.linear import scatter_root
from funcreg.numerics.splines import SplineBasis

N_LENGTH_SCALES = 20


@dataclass(frozen=True)
class AdaptivePosterior:
    coefficients: np.ndarray  # between x within columns x channels x points: least squares, before smoothing
    errors: UnitErrors
    rounding: np.ndarray  # channels: the size below which a difference is rounding error

    @property
    def basis(self) -> SplineBasis | None:
        return self.errors.basis

    def mean(self, weights: np.ndarray) -> np.ndarray:
        """`weights` is between x within columns, or a stack of such."""
        raw = np.tensordot(weights, self.coefficients, 2)
        level = raw.mean(-1, keepdims=True)
        return level + self.errors.smooth(raw - level)

    def estimates(self, family: list[np.ndarray], level: float, rng: np.random.Generator) -> list[Estimate]:
        """Contrasts whose bands hold all at once."""
        from scipy.special import stdtrit

        shares = [self.errors.shares(self.errors.unit_weights(weights)) for weights in family]
        spreads, _, dofs = zip(*(self._spread(weights, own) for weights, own in zip(family, shares)))
        multipliers = band_multipliers(self.errors, shares, list(spreads), level, rng)
        return [
            Estimate.about(
                self.mean(weights), spread * _sd_of_t(dof), spread * stdtrit(dof, (1 + level) / 2), spread * multiplier
            )
            for weights, spread, dof, multiplier in zip(family, spreads, dofs, multipliers)
        ]

    def raw_curve(self, weights: np.ndarray) -> RawCurve:
        errors = self.errors
        shares = errors.shares(errors.unit_weights(weights))
        contributions = [
            errors.contributions(share, errors.parts(share, few := share.group.few), few)
            * np.sqrt(len(share.group.units) / len(few))
            for share in shares
        ]
        dof = sum(share.group.nu for share in shares)
        return RawCurve(self.mean(weights), self._spread(weights, shares)[0], np.vstack(contributions), dof)

    def draws(self, weights: np.ndarray, seed: int) -> np.ndarray:
        """Draws x channels x points. With one seed, the draws of all contrasts are joint.

        Each group adds (sqrt(delta) L z + R' w) / sqrt(chisq(delta + nu)) for each dimension of its design.
        """
        errors = self.errors
        unit_weights = errors.unit_weights(weights)
        shares = errors.shares(unit_weights)
        draws = np.zeros((len(errors.scales), *self.coefficients.shape[2:]))
        for share in shares:
            self._add_errors(draws, share, unit_weights, np.random.default_rng([seed, share.group.units[0]]))
        spread, model_spread, _ = self._spread(weights, shares)
        draws *= spread / model_spread
        draws += self.mean(weights)
        return draws

    def new_unit(
        self, weights: np.ndarray, within_row: np.ndarray, group: int, level: float, rng: np.random.Generator
    ) -> Estimate:
        """The curve of a unit that has not been seen, unsmoothed as a recorded one is."""
        from scipy.special import stdtrit

        errors = replace(self.errors, basis=None, observed=None)
        own = errors.groups[group]
        n, total_dof = len(own.units), errors.delta + own.nu
        share = Share(own, np.full((n, 1), n**-0.5), within_row[None], 1.0)
        model, sandwich = (variance[0] for variance in errors.variances([share]))
        spread = np.sqrt(np.maximum(model, sandwich)).clip(self.rounding[:, None])
        # Single curves are further from normal than their mean, so the band also holds the units left out in turn.
        squares = (errors.parts(share, own.few)[0] * own.inflation[own.few, None, None]) ** 2
        left_out = np.maximum((model * total_dof - squares) / (total_dof - 1), (sandwich * n - squares) / (n - 1))
        scores = np.sort(np.sqrt(squares / left_out.clip(self.rounding[:, None] ** 2)).max((1, 2)))
        seen = scores[min(int(np.ceil(level * (len(scores) + 1))), len(scores)) - 1]
        multiplier = max(seen, *band_multipliers(errors, [[share]], [spread], level, rng))
        spread = np.hypot(spread, self._spread(weights, self.errors.shares(errors.unit_weights(weights)))[0])
        interval = spread * stdtrit(total_dof, (1 + level) / 2)
        return Estimate.about(self.mean(weights), spread * _sd_of_t(total_dof), interval, spread * multiplier)

    def _spread(self, weights: np.ndarray, shares: list[Share]) -> tuple[np.ndarray, np.ndarray, float]:
        """The larger of the model's and the sandwich's standard errors, the model's, and its degrees of freedom."""
        model, sandwich = self.errors.variances(shares)
        least = self.rounding[:, None] * np.abs(weights).sum() + 1e-150
        # Satterthwaite's rule, with each group's share of the variance averaged over the curve.
        portions = (model / model.sum(0).clip(1e-300)).mean((1, 2))
        dofs = np.array([self.errors.delta + share.group.nu for share in shares])
        dof = portions.sum() ** 2 / (portions**2 / dofs).sum() if portions.any() else np.inf
        return (
            np.sqrt(np.maximum(model.sum(0), sandwich.sum(0))).clip(least),
            np.sqrt(model.sum(0)).clip(least),
            min(dof, 1e6),
        )

    def _add_errors(self, draws: np.ndarray, share: Share, unit_weights: np.ndarray, rng: np.random.Generator) -> None:
        errors, group = self.errors, share.group
        alpha, rho, sigma, delta = errors.scales.T
        residuals = errors.residuals if len(errors.groups) == 1 else errors.residuals[group.units]
        scatter = scatter_root(residuals.reshape(len(residuals), -1)).reshape(-1, *residuals.shape[1:])
        divisor = np.sqrt(rng.chisquare(delta + group.nu))
        within = group.basis.T @ unit_weights[group.units]
        roots, mixings = np.tensordot(within, scatter, (1, 1)), np.tensordot(within, errors.channel_root, 1)
        # Draws with nearly the same length scale share a root of the kernel.
        for batch in np.array_split(np.argsort(rho), N_LENGTH_SCALES):
            kernel = kernel_root(errors.t, np.median(rho[batch]), errors.cyclic)
            smooth_sd = (np.sqrt(delta) * alpha)[batch, None, None]
            white_sd = np.sqrt(delta * (sigma**2 + VARIANCE_FLOOR))[batch, None, None]
            total = np.zeros(draws[batch].shape)
            for root, mixing in zip(roots, mixings):
                normals = mixing @ rng.standard_normal((len(batch), mixing.shape[1], sum(kernel.shape)))
                total += (
                    smooth_sd * np.tensordot(normals[..., : len(kernel)], kernel, 1)
                    + white_sd * normals[..., len(kernel) :]
                )
                total += np.tensordot(rng.standard_normal((len(batch), len(root))), root, 1)
            draws[batch] += errors.smooth(total) * share.widening / divisor[batch, None, None]


def _sd_of_t(dof: float) -> float:
    return float(np.sqrt(max(dof, 3) / (max(dof, 3) - 2)))
