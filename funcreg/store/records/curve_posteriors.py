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
    contrasts = posterior.contrasts
    return {
        "account": write_account(posterior.account),
        "t": posterior.subjects.t,
        "cyclic": posterior.subjects.cyclic,
        "knots": None if posterior.basis is None else posterior.basis.knots,
        "scales": posterior.subjects.scales,
        "variance_floor": posterior.subjects.variance_floor,
        "coefficients": contrasts.coefficients,
        "noise": contrasts.noise,
        "rounding": contrasts.rounding,
        "errors": [_write_errors(errors) for errors in contrasts.errors],
        "subjects": _write_errors(posterior.subjects),
    }


def _read_adaptive(record: Record) -> AdaptivePosterior:
    basis = None if record["knots"] is None else SplineBasis(record["knots"], record["cyclic"])
    contrasts = Contrasts(
        coefficients=record["coefficients"],
        noise=record["noise"],
        rounding=record["rounding"],
        errors=[_read_errors(errors, record) for errors in record["errors"]],
    )
    return AdaptivePosterior(
        account=read_account(record["account"]),
        basis=basis,
        contrasts=contrasts.smoothed_by(basis),
        subjects=_read_errors(record["subjects"], record),
    )


def _write_errors(errors: UnitErrors) -> State:
    return {
        "group": errors.group,
        "influence": errors.influence,
        "aliased": errors.aliased,
        "present": errors.present,
        "to_effects": errors.to_effects,
        "residuals": errors.residuals,
        "channel_root": errors.channel_root,
        "observed": errors.observed,
    }


def _read_errors(record: Record, posterior: Record) -> UnitErrors:
    return UnitErrors(
        t=posterior["t"],
        cyclic=posterior["cyclic"],
        basis=None,
        scales=posterior["scales"],
        variance_floor=posterior["variance_floor"],
        group=record["group"],
        influence=record["influence"],
        aliased=record["aliased"],
        present=record["present"],
        to_effects=record["to_effects"],
        residuals=record["residuals"],
        channel_root=record["channel_root"],
        observed=record["observed"],
    )


def _write_kernel(posterior: KernelPosterior) -> State:
    return {
        "account": write_account(posterior.account),
        "t": posterior.t,
        "cyclic": posterior.basis.cyclic,
        "knots": posterior.basis.knots,
        "coefficients": posterior.coefficients,
        "scales": posterior.scales,
        "influences": posterior.influences,
        "overlap": posterior.overlap,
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
        influences=record["influences"],
        overlap=record["overlap"],
        most_dof=record["most_dof"],
        detail_allowance=record["detail_allowance"],
    )


CURVE_POSTERIORS: list[Kind[CurvePosterior]] = [
    Kind("adaptive", AdaptivePosterior, _write_adaptive, _read_adaptive),
    Kind("kernel", KernelPosterior, _write_kernel, _read_kernel),
]
