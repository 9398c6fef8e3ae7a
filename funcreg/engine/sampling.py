"""Running a Stan program: the mode, the Laplace approximation there, and NUTS started from it."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from funcreg.engine.compiling import program
from funcreg.engine.processes import stopping_children
from funcreg.engine.verdict import MOST_DIVERGENT_SHARE, N_CHAINS, N_DRAWS, Verdict, judge, version
from funcreg.errors import ToolchainError
from funcreg.journal import LOGGER

LARGEST_DENSE_METRIC = 400
TRIES = ((60, 1), (150, 2), (300, 6), (500, 16))  # warm-up iterations, and how many times the first length
CAUTIOUS_RATES = (0.95, 0.99)  # of acceptance: each try that diverges moves on to the next, for smaller steps


@dataclass(frozen=True)
class Run:
    method: str
    seed: int
    cores: int
    quiet: bool = False


@dataclass(frozen=True)
class Sample:
    draws: dict[str, np.ndarray]  # each draws x entries, chain after chain
    verdict: Verdict


def sample(
    name: str,
    data: dict[str, Any],
    start: dict[str, Any],
    run: Run,
    derived: tuple[str, ...] = (),
    effort: float = 1,
    acceptance: float = 0.8,
) -> Sample:
    """Draw from `stan/<name>.stan`.

    `start` names every parameter in the order of declaration; all are unconstrained.
    `derived` names the transformed parameters that are wanted too.
    `effort` scales the length of a try: 2 where the posterior mixes slowly, and 0.5, which uses each draw twice,
    where it mixes well but is costly. A nearly normal posterior can take the longer steps of a lower `acceptance`.
    """
    from cmdstanpy import write_stan_json

    model = program(name)
    folder = ""
    try:
        folder = tempfile.mkdtemp(prefix="funcreg-")
        with stopping_children(folder):
            write_stan_json(str(Path(folder, "data.json")), data)
            job = _Job(model, Path(folder), start, run, derived, effort, acceptance)
            return job.laplace() if run.method == "laplace" else job.nuts()
    except ToolchainError:
        raise
    except (RuntimeError, OSError, ValueError) as error:
        reason = " ".join(str(error.__cause__ or error).split("Command and output")[0].split())[-400:]
        raise ToolchainError(
            f"Stan's {name} program failed: {reason}. Check that {tempfile.gettempdir()} has free space."
        ) from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class _Job:
    model: Any
    folder: Path
    start: dict[str, Any]
    run: Run
    derived: tuple[str, ...]
    effort: float
    acceptance: float

    def laplace(self) -> Sample:
        mode, root, proper, approximation = self._approximate(N_DRAWS if self.derived else 1)
        if not proper:
            return self.nuts()
        verdict = Verdict("laplace", True, stan_version=version(approximation))
        if self.derived:
            return Sample(self._named(approximation.draws(), approximation.column_names), verdict)
        normal = np.random.default_rng(self.run.seed).standard_normal((N_DRAWS, len(mode)))
        return Sample(self._split(mode + normal @ root.T), verdict)

    def nuts(self) -> Sample:
        mode, root, _, _ = self._approximate(1)
        rng = np.random.default_rng(self.run.seed)
        # Wide priors give flat directions, where a full step from the mode could overflow.
        starts = mode + (rng.standard_normal((N_CHAINS, len(mode))) @ root.T).clip(-1, 1)
        covariance, n_diverged = root @ root.T, 0
        for number, (warmup, length) in enumerate(TRIES, 1):
            thin = min(length * self.effort, TRIES[-1][1])
            chains = self._chains(
                starts, covariance, warmup, thin, (self.acceptance, *CAUTIOUS_RATES)[n_diverged], number
            )
            table = chains.draws().repeat(max(1, round(1 / thin)), axis=0).transpose(1, 0, 2).reshape(N_DRAWS, -1)
            draws = self._named(table, chains.column_names)
            sampled = np.hstack([draws[name] for name in self.start])
            verdict = judge(sampled, chains, number)
            if verdict.converged or number == len(TRIES):
                break
            if not self.run.quiet:
                LOGGER.info("The sampler has not converged yet, and runs longer.")
            if verdict.divergences > MOST_DIVERGENT_SHARE * N_DRAWS / 2:
                n_diverged = min(n_diverged + 1, len(CAUTIOUS_RATES))
            starts = sampled[N_DRAWS // N_CHAINS - 1 :: N_DRAWS // N_CHAINS]
            covariance = 0.95 * np.atleast_2d(np.cov(sampled.T)) + 0.05 * covariance
        return Sample(draws, verdict)

    def _approximate(self, n_draws: int) -> tuple[np.ndarray, np.ndarray, bool, Any]:
        """The mode, a root of the Laplace covariance, whether the mode is proper, and Stan's own record."""
        shared = {"data": str(self.folder / "data.json"), "seed": self.run.seed, "jacobian": True, "sig_figs": 12}
        found = self.model.optimize(
            inits=self.start, output_dir=self.folder / "mode", require_converged=False, algorithm="bfgs", **shared
        )
        at_mode = self._named(found.optimized_params_np[None], found.column_names)
        mode = np.hstack([at_mode[name][0] for name in self.start])
        approximation = self.model.laplace_sample(
            mode=found, draws=n_draws, output_dir=self.folder / "laplace", save_diagnostics=True, **shared
        )
        curvature, directions = np.linalg.eigh(-np.nan_to_num(approximation.hessian))
        proper = bool(curvature.min() > 0)
        return mode, directions / np.sqrt(np.abs(curvature).clip(0.02)), proper, approximation

    def _chains(
        self, starts: np.ndarray, covariance: np.ndarray, warmup: int, thin: float, acceptance: float, number: int
    ) -> Any:
        dense = len(covariance) <= LARGEST_DENSE_METRIC
        return self.model.sample(
            data=str(self.folder / "data.json"),
            output_dir=self.folder / f"try-{number}",
            inits=[self._as_start(start) for start in starts],
            seed=self.run.seed,
            chains=N_CHAINS,
            parallel_chains=min(self.run.cores, N_CHAINS),
            metric="dense_e" if dense else "diag_e",
            inv_metric=(covariance + covariance.T) / 2 if dense else np.diag(covariance),
            step_size=0.5,
            iter_warmup=warmup,
            iter_sampling=round(thin * N_DRAWS / N_CHAINS),
            thin=max(1, round(thin)),
            adapt_delta=acceptance,
            # The metric is given, so the whole warm-up tunes the step size.
            adapt_init_phase=0,
            adapt_metric_window=0,
            adapt_step_size=warmup,
            max_treedepth=8,
            show_progress=False,
            refresh=100_000,
        )

    def _named(self, table: np.ndarray, columns: tuple[str, ...]) -> dict[str, np.ndarray]:
        stems = np.array([column.partition("[")[0] for column in columns])
        return {name: table[:, stems == name] for name in (*self.start, *self.derived)}

    def _split(self, table: np.ndarray) -> dict[str, np.ndarray]:
        ends = np.cumsum([np.size(value) for value in self.start.values()])
        return dict(zip(self.start, np.split(table, ends[:-1], axis=1)))

    def _as_start(self, point: np.ndarray) -> dict[str, np.ndarray]:
        return {name: part.reshape(np.shape(self.start[name])) for name, part in self._split(point[None]).items()}
