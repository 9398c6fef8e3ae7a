"""The record of each kind of posterior for curves."""

from funcreg.models.curve.adaptive.contrasts import Contrasts
from funcreg.models.curve.adaptive.posterior import AdaptivePosterior
from funcreg.models.curve.adaptive.unit_errors import UnitErrors
from funcreg.models.curve.kernel.posterior import KernelPosterior
from funcreg.models.curve.model import CurvePosterior
from funcreg.numerics.splines import SplineBasis
from funcreg.numerics.stored import State
from funcreg.store.files import Record
from funcreg.store.records.kinds import Kind
from funcreg.store.records.parts import read_account, write_account


def _write_adaptive(posterior: AdaptivePosterior) -> State:
    errors = posterior.contrasts.errors
    return {
        "account": write_account(posterior.account),
        "t": errors.t,
        "cyclic": errors.cyclic,
        "knots": None if posterior.basis is None else posterior.basis.knots,
        "coefficients": posterior.contrasts.coefficients,
        "rounding": posterior.contrasts.rounding,
        "between_rows": errors.between_rows,
        "group": errors.group,
        "residuals": errors.residuals,
        "observed": errors.observed,
        "channel_root": errors.channel_root,
        "scales": errors.scales,
        "variance_floor": errors.variance_floor,
    }


def _read_adaptive(record: Record) -> AdaptivePosterior:
    basis = None if record["knots"] is None else SplineBasis(record["knots"], record["cyclic"])
    errors = UnitErrors(
        t=record["t"],
        cyclic=record["cyclic"],
        basis=basis,
        between_rows=record["between_rows"],
        group=record["group"],
        residuals=record["residuals"],
        observed=record["observed"],
        channel_root=record["channel_root"],
        scales=record["scales"],
        variance_floor=record["variance_floor"],
    )
    contrasts = Contrasts(coefficients=record["coefficients"], errors=errors, rounding=record["rounding"])
    return AdaptivePosterior(account=read_account(record["account"]), basis=basis, contrasts=contrasts)


def _write_kernel(posterior: KernelPosterior) -> State:
    return {
        "account": write_account(posterior.account),
        "t": posterior.t,
        "cyclic": posterior.basis.cyclic,
        "knots": posterior.basis.knots,
        "coefficients": posterior.coefficients,
        "scales": posterior.scales,
        "influence": posterior.influence,
        "most_dof": posterior.most_dof,
        "detail_allowance": posterior.detail_allowance,
    }


def _read_kernel(record: Record) -> KernelPosterior:
    return KernelPosterior(
        account=read_account(record["account"]),
        t=record["t"],
        basis=SplineBasis(record["knots"], record["cyclic"]),
        coefficients=record["coefficients"],
        scales=record["scales"],
        influence=record["influence"],
        most_dof=record["most_dof"],
        detail_allowance=record["detail_allowance"],
    )


CURVE_POSTERIORS: list[Kind[CurvePosterior]] = [
    Kind("adaptive", AdaptivePosterior, _write_adaptive, _read_adaptive),
    Kind("kernel", KernelPosterior, _write_kernel, _read_kernel),
]
