"""The record of a fit of curves of counts, or of 0 and 1."""

from funcreg.models.curve.counts.blends import Blend
from funcreg.models.curve.counts.errors import Errors, Leverages
from funcreg.models.curve.counts.links import LINKS
from funcreg.models.curve.counts.posterior import Channel, CountPosterior
from funcreg.models.curve.counts.unseen import Unseen
from funcreg.numerics.stored import State
from funcreg.results.count_fit import CountFit
from funcreg.store.files import Record
from funcreg.store.records.curve_fit import read_curve_parts, write_curve_parts
from funcreg.store.records.kinds import Kind
from funcreg.store.records.parts import read_account, write_account


def _write(fit: CountFit) -> State:
    return {**write_curve_parts(fit), "posterior": _write_posterior(fit.posterior)}


def _read(record: Record) -> CountFit:
    return CountFit(**read_curve_parts(record), posterior=_read_posterior(record["posterior"]))


def _write_posterior(posterior: CountPosterior) -> State:
    return {
        "account": write_account(posterior.account),
        "family": posterior.link.family,
        "on_link_scale": posterior.on_link_scale,
        "t": posterior.t,
        "bin_of_point": posterior.bin_of_point,
        "to_columns": posterior.to_columns,
        "rows": posterior.rows,
        "channels": [_write_channel(channel) for channel in posterior.channels],
        "blends": [{"term": name, "rows": own.rows, "shares": own.shares} for name, own in posterior.blends.items()],
    }


def _read_posterior(record: Record) -> CountPosterior:
    return CountPosterior(
        account=read_account(record["account"]),
        basis=None,
        link=LINKS[record["family"]],
        on_link_scale=record["on_link_scale"],
        t=record["t"],
        bin_of_point=record["bin_of_point"],
        to_columns=record["to_columns"],
        rows=record["rows"],
        channels=[_read_channel(channel) for channel in record["channels"]],
        blends={own["term"]: Blend(rows=own["rows"], shares=own["shares"]) for own in record["blends"]},
    )


def _write_channel(channel: Channel) -> State:
    errors = channel.errors
    return {
        "coefficients": channel.coefficients,
        "has_events": channel.unseen.has_events,
        "has_non_events": channel.unseen.has_non_events,
        "bout": channel.unseen.bout,
        "detail": channel.detail,
        "spread": channel.spread,
        "root": errors.root,
        "scatter": errors.scatter,
        "known": errors.known,
        "pooled": errors.pooled,
        "pooled_dof": errors.pooled_dof,
        "leverages": [{"whitener": own.whitener, "grams": own.grams} for own in errors.leverages],
    }


def _read_channel(record: Record) -> Channel:
    leverages = [Leverages(whitener=own["whitener"], grams=own["grams"]) for own in record["leverages"]]
    return Channel(
        coefficients=record["coefficients"],
        unseen=Unseen(has_events=record["has_events"], has_non_events=record["has_non_events"], bout=record["bout"]),
        detail=record["detail"],
        spread=record["spread"],
        errors=Errors(
            root=record["root"],
            scatter=record["scatter"],
            known=record["known"],
            pooled=record["pooled"],
            pooled_dof=record["pooled_dof"],
            leverages=leverages,
        ),
    )


COUNT_FIT = Kind("event curves", CountFit, _write, _read)
