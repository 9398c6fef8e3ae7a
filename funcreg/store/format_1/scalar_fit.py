"""A scalar regression, from format 1."""

import numpy as np

from funcreg.numerics.quadrature import trapezoid_weights
from funcreg.store.files import Record
from funcreg.store.format_1.reading import account_record, shared_record

GAP_REACH = 2
DISTANCE_SLACK = 1.5
N_WINDOWS = 12


def scalar_fit_record(fit: Record) -> Record:
    fields = fit["predictors"]["fields"]
    posterior = fit["posterior"]
    subject = fit["predictors"]["subject"]
    groupings = [{"columns": [subject], "labels": fit["predictors"]["subjects"]}] if subject else []
    return {
        **fit,
        **shared_record(fit),
        "kind": "scalar response",
        "response": fit["response"]["variable"],
        "family": fit["response"]["family"],
        "event": fit["response"]["event"],
        "preparation": {"choosing": [], "parts": [], "lagging": None, "n_replicates": None},
        "predictors": fit["predictors"] | {"fields": [_field(field) for field in fields], "groupings": groupings},
        "posterior": {
            **posterior,
            "account": account_record(fit["outcome"], _sentences(fit)),
            "betas": [[field["name"], beta] for field, beta in zip(fields, posterior["betas"])],
            "fixed": posterior["coefficients"],
            "effects": [_intercepts(posterior)] if subject else [],
            "excess": [],
            "held_out_density": fit["held_out"]["log_density"],
            "surprise": fit["held_out"]["surprise"],
        },
    }


def _intercepts(posterior: Record) -> Record:
    """Subjects had an intercept, and no slopes."""
    return {
        "constant": np.ones(1),
        "on_fixed": np.zeros((posterior["coefficients"].shape[1], 1)),
        "on_fields": [np.zeros((beta.shape[1], 1)) for beta in posterior["betas"]],
        "draws": posterior["effects"][:, :, None],
        "sd": posterior["subject_sd"][:, None],
    }


def _field(field: Record) -> Record:
    field = field | {"value_label": "", "group": None}
    t = field["t"]
    domain = {"kind": "interval", "points": t}
    if field["period"]:
        domain = {"kind": "cycle", "points": t, "period": float(field["period"])}
    if field["filler"] is None:
        return field | {"kind": "measured", "domain": domain}
    familiarity = field["familiarity"]
    if familiarity is not None:
        familiarity = familiarity | {
            "residual_limit": familiarity["largest_residual"],
            "distance_limit": DISTANCE_SLACK * familiarity["largest_distance"],
        }
    return field | {
        "kind": "recorded",
        "unit": "",
        "domain": domain,
        "weights": trapezoid_weights(t, field["period"]) if field["measure"] == "curves" else np.ones(len(t)),
        "steps": [
            {"kind": step["name"], "reference": step["reference"], **dict(step["settings"])} for step in field["steps"]
        ],
        "gaps": field["filler"] | {"reach": GAP_REACH},
        "familiarity": familiarity,
    }


def _sentences(fit: Record) -> list[str]:
    step_size = f"varied between {N_WINDOWS} windows of the axis" if fit["smoothness"] == "local" else "was constant"
    sentences = [f"Each coefficient curve had a second-order random-walk prior whose step size {step_size}."]
    if fit["record"]["subject"]:
        sentences.append(f"The {fit['record']['n_units']} subjects had random intercepts.")
    if fit["response"]["family"] == "gaussian" and "sigma" not in dict(fit["outcome"]["priors"]):
        sentences.append(f"The noise's standard deviation was fixed at {fit['posterior']['sigma'][0]:.3g}.")
    return sentences
