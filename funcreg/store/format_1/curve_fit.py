"""A fit with curves as the response, from format 1."""

import numpy as np

from funcreg.errors import listing
from funcreg.store.files import Record
from funcreg.store.format_1.design import design_record
from funcreg.store.format_1.reading import account_record, shared_record

VARIANCE_FLOOR = 1e-4
DETAIL_ALLOWANCE = 0.75
MOST_NAMED = 20
ADAPTIVE_BANDS = (
    "bands hold the whole curve at once; their width is the larger of the model's and the sandwich standard "
    "error, times the larger of a simulated and a bootstrap-t multiplier"
)


def curve_fit_record(fit: Record) -> Record:
    curves = fit["trajectories"]
    is_sparse = curves["own_t"] is not None
    return shared_record(fit) | {
        "kind": "curve response",
        "curves": curves
        | {
            "stamps": curves["own_t"] if is_sparse else curves["t"],
            "sparse_axis": curves["t"] if is_sparse else None,
            "n_rotation_channels": 0 if curves["rotation_centre"] is None else 3,
            "omitted": [],
            "has_timing": False,
        },
        "steps": _steps(curves),
        "labels": fit["labels"],
        "design": design_record(fit["design"], fit["record"]["subject"]),
        "posterior": _adaptive(fit) if fit["outcome"]["model"] == "adaptive" else _kernel(fit),
        "per_curve": [],
        "tests": {"terms": [], "p": []},
    }


def _steps(curves: Record) -> list[Record]:
    """Those that can be told from the curves. Folding and unwrapping left no trace."""
    if curves["extents"]:
        by = curves["axis_label"].removeprefix("share of the ")
        steps: list[Record] = [{"kind": "normalise", "by": by, "n_points": len(curves["t"])}]
    elif curves["own_t"] is not None:
        steps = [{"kind": "sparse", "axis": curves["t"]}]
    else:
        steps = [{"kind": "common axis", "axis": curves["t"], "resamples": False}]
    if curves["rotation_centre"] is not None:
        steps = [{"kind": "quaternions"}, *steps, {"kind": "rotation vectors", "centre": curves["rotation_centre"]}]
    if curves["period"]:
        steps.append({"kind": "cycle", "period": float(curves["period"]), "origin": float(curves["origin"])})
    return steps


def _adaptive(fit: Record) -> Record:
    errors = fit["posterior"]["errors"]
    sentences = [f"Its covariance had an inverse-Wishart prior centred on {_kernel_in_words(fit)}."]
    if errors["group"].max():
        sentences.append(f"Each of {errors['group'].max() + 1} groups had a covariance of its own.")
    if errors["observed"] is not None:
        sentences.append(
            "Gaps were filled with the mean plus the curve's interpolated residual, and bands widened there."
        )
    sentences += _design_and_smoothing(fit, fit["design"]["within_names"], errors["basis"])
    coefficients = fit["posterior"]["coefficients"]
    between_rows = errors["between_rows"]
    n_effects = coefficients.shape[1]
    # Every effect of a unit depended on every term between units.
    influence = np.kron(between_rows[:, None], np.eye(n_effects)) / len(between_rows)
    of_units = errors | {
        "influence": influence,
        "aliased": influence[:, :, :0],
        "present": None,
        "to_effects": np.eye(n_effects),
    }
    return {
        **errors,
        "kind": "adaptive",
        "account": account_record(fit["outcome"], sentences, ADAPTIVE_BANDS),
        "knots": None if errors["basis"] is None else errors["basis"]["knots"],
        "variance_floor": VARIANCE_FLOOR,
        "coefficients": coefficients.reshape(-1, *coefficients.shape[2:]),
        "noise": np.empty((0, *coefficients.shape[2:])),
        "rounding": fit["posterior"]["rounding"],
        "errors": [of_units],
        "subjects": of_units | {"observed": None},
    }


def _kernel(fit: Record) -> Record:
    posterior = fit["posterior"]
    sentences = [f"Its covariance was {_kernel_in_words(fit)}."]
    if posterior["influence"] is not None:
        sentences.append(
            "Standard errors were raised to the cluster-robust ones where larger, with Student's quantiles."
        )
    if any(name.startswith("tau") for name, _ in fit["outcome"]["priors"]):
        sentences.append("The splines had a second-difference penalty, and the bands an allowance for finer detail.")
    sentences += _design_and_smoothing(fit, [], posterior["basis"])
    return {
        **posterior,
        **posterior["basis"],
        "kind": "kernel",
        "account": account_record(fit["outcome"], sentences),
        "influences": [] if posterior["influence"] is None else [posterior["influence"]],
        "overlap": None,
        "most_dof": posterior["dof"],
        "detail_allowance": DETAIL_ALLOWANCE if posterior["is_sparse"] else 0.0,
    }


def _kernel_in_words(fit: Record) -> str:
    return f"a {'periodic' if fit['trajectories']['period'] else 'squared-exponential'} kernel with white noise"


def _design_and_smoothing(fit: Record, random_slopes: list[str], basis: Record | None) -> list[str]:
    design = fit["design"]
    sentences = []
    if fit["record"]["subject"]:
        slopes = f", with random intercepts and random slopes for {listing(random_slopes, MOST_NAMED)}"
        units = f"The {fit['record']['n_units']} subjects were the independent units"
        sentences.append(f"{units}{slopes}." if random_slopes else f"{units}.")
    if design["origins"]:
        centred = listing(dict(design["origins"]), MOST_NAMED)
        sentences.append(f"{centred} entered as deviations from each subject's own mean.")
    between = [":".join(dict(block)) for block in design["between"]["blocks"] if block]
    if design["within_names"] and between:
        terms = listing(dict.fromkeys(between), MOST_NAMED)
        sentences.append(
            f"Every effect within subjects could depend on {terms}, and is averaged over it unless stated."
        )
    if basis is None:
        return [*sentences, "Estimates were not smoothed."]
    splines = "cyclic cubic splines" if basis["cyclic"] else "cubic splines"
    return [*sentences, f"Estimates are {splines} with {len(basis['knots']) - 2} interior knots."]
