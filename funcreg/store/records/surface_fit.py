"""The record of curves from curves."""

from funcreg.models.surface.errors import Sources
from funcreg.models.surface.estimator import Estimator
from funcreg.models.surface.misses import Misses
from funcreg.models.surface.new_curves import NewCurves
from funcreg.models.surface.posterior import SurfacePosterior
from funcreg.models.surface.predictors import CurvePredictors, Predictor
from funcreg.models.surface.sharing import Sharing
from funcreg.models.surface.units import Units
from funcreg.numerics.splines import SplineBasis
from funcreg.numerics.stored import State
from funcreg.results.surface_fit import SurfaceFit
from funcreg.store.files import Record
from funcreg.store.records import parts
from funcreg.store.records.curve_fit import read_curves, read_design, write_curves, write_design
from funcreg.store.records.fields import FIELDS
from funcreg.store.records.kinds import Kind, from_record, to_record
from funcreg.store.records.scalar_fit import read_preparation, write_preparation


def _write(fit: SurfaceFit) -> State:
    return {
        **parts.write_shared(fit),
        "curves": write_curves(fit.trajectories),
        "steps": parts.write_steps(fit.steps),
        "labels": parts.write_table(fit.labels),
        "design": write_design(fit.design),
        "preparation": write_preparation(fit.preparation),
        "whole": [_write_predictor(own) for own in fit.predictors.whole],
        "same": [_write_predictor(own) for own in fit.predictors.same],
        "surfaces": parts.pairs({name: parts.write_estimate(fit.surface_estimate(name)) for name in fit.surface_names}),
        "fitted": fit.fitted_values,
        "posterior": _write_posterior(fit.posterior),
    }


def _read(record: Record) -> SurfaceFit:
    return SurfaceFit(
        **parts.read_shared(record),
        trajectories=read_curves(record["curves"]),
        steps=parts.read_steps(record["steps"]),
        labels=parts.read_table(record["labels"]),
        design=read_design(record["design"]),
        preparation=read_preparation(record["preparation"]),
        predictors=CurvePredictors(
            whole=[_read_predictor(own) for own in record["whole"]],
            same=[_read_predictor(own) for own in record["same"]],
        ),
        surface_estimates={name: parts.read_estimate(stacked) for name, stacked in record["surfaces"]},
        fitted_values=record["fitted"],
        posterior=_read_posterior(record["posterior"]),
    )


def _write_predictor(predictor: Predictor) -> State:
    return {"field": to_record(predictor.field, FIELDS), "centre": predictor.centre}


def _read_predictor(record: Record) -> Predictor:
    return Predictor(field=from_record(record["field"], FIELDS), centre=record["centre"])


def _write_posterior(posterior: SurfacePosterior) -> State:
    new = posterior.new_curves
    return {
        "account": parts.write_account(posterior.account),
        "t": posterior.sources.t,
        "shares": [[order, share] for order, share in posterior.shares.items()],
        "coefficients": posterior.on_columns,
        "slopes": posterior.slopes,
        "shapes": posterior.shapes,
        "largest": posterior.largest,
        "knots": [None if basis is None else basis.knots for basis in posterior.bases],
        "errors": _write_sources(posterior.sources),
        "new_curves": {
            "held_out": new.held_out,
            "variance": new.variance,
            "dof": new.dof,
            "leverage_root": new.leverage_root,
            "slope_leverage": new.slope_leverage,
            "usual_leverage": new.usual_leverage,
        },
    }


def _read_posterior(record: Record) -> SurfacePosterior:
    new = record["new_curves"]
    return SurfacePosterior(
        account=parts.read_account(record["account"]),
        shares=dict(record["shares"]),
        on_columns=record["coefficients"],
        slopes=record["slopes"],
        shapes=record["shapes"],
        largest=record["largest"],
        bases=[None if knots is None else SplineBasis(knots, cyclic=False) for knots in record["knots"]],
        sources=_read_sources(record["errors"], record),
        new_curves=NewCurves(
            t=record["t"],
            held_out=new["held_out"],
            variance=new["variance"],
            dof=new["dof"],
            leverage_root=new["leverage_root"],
            slope_leverage=new["slope_leverage"],
            usual_leverage=new["usual_leverage"],
        ),
    )


def _write_sources(sources: Sources) -> State:
    estimator = sources.estimator
    misses = sources.misses
    return {
        "columns": estimator.columns,
        "weights": estimator.weights,
        "same": estimator.same,
        "slope_weights": estimator.slope_weights,
        "is_determined": estimator.is_determined,
        "levels": sources.sharing.levels,
        "ratios": sources.sharing.ratios,
        "units": [
            {"unit": own.unit, "group": own.group, "is_lone": own.is_lone, "residuals": own.residuals}
            for own in sources.units
        ],
        "noise": sources.noise,
        "widening": sources.widening,
        "misses": {"coefficients": misses.on_columns, "slopes": misses.on_slopes, "curves": misses.curves},
    }


def _read_sources(record: Record, posterior: Record) -> Sources:
    misses = record["misses"]
    return Sources(
        t=posterior["t"],
        estimator=Estimator(
            columns=record["columns"],
            weights=record["weights"],
            same=record["same"],
            slope_weights=record["slope_weights"],
            is_determined=record["is_determined"],
        ),
        sharing=Sharing(record["levels"], record["ratios"]),
        units=[
            Units(unit=own["unit"], group=own["group"], is_lone=own["is_lone"], residuals=own["residuals"])
            for own in record["units"]
        ],
        noise=record["noise"],
        widening=record["widening"],
        misses=Misses(on_columns=misses["coefficients"], on_slopes=misses["slopes"], curves=misses["curves"]),
    )


SURFACE_FIT = Kind("curves from curves", SurfaceFit, _write, _read)
