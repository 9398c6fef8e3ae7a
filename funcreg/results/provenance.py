"""How any fit is run, and what it records of that."""

from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from funcreg.engine.processes import available_cores
from funcreg.engine.sampling import Run
from funcreg.journal import Journal
from funcreg.models.posterior import Account
from funcreg.options.fitting import InferenceOptions
from funcreg.results.fit import Provenance

if TYPE_CHECKING:
    from funcreg.models.curve.study import CurveStudy
    from funcreg.models.scalar.study import ScalarStudy


def run_of(inference: InferenceOptions, one_of_many: bool) -> Run:
    """A fold or a shuffle keeps to one core, as others run beside it."""
    cores = 1 if one_of_many else available_cores()
    return Run(method=inference.method, seed=int(inference.seed), cores=cores, quiet=one_of_many)


def provenance_of(
    study: "CurveStudy | ScalarStudy",
    account: Account,
    inference: InferenceOptions,
    journal: Journal,
    *,
    kind: str,
    groupings: dict[str, int],
    prior_only: bool = False,
) -> Provenance:
    """It also warns of draws that cannot be relied on."""
    if not account.verdict.converged:
        journal.warn(account.verdict.sentence)
    if prior_only:
        journal.warn("These are draws from the prior alone: the response set only the scale of the default priors.")
    return Provenance(
        kind=kind,
        source=study.dataset.source,
        formula=study.formula_text,
        subject=next(iter(groupings), None),
        groupings=groupings,
        n_curves=len(study.dataset),
        n_units=next(iter(groupings.values()), len(study.dataset)),
        level=inference.level,
        seed=inference.seed,
        prior_only=prior_only,
        notes=journal.notes,
        warnings=journal.warnings,
        versions={"funcreg": version("funcreg"), "Stan": account.verdict.stan_version, "NumPy": np.__version__},
    )
