"""One Stan program on one set of data: the calls to cmdstanpy, and their results as arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from funcreg.engine.verdict import N_CHAINS, N_DRAWS, Output
from funcreg.numerics.linear import split_columns

if TYPE_CHECKING:
    from cmdstanpy import CmdStanLaplace, CmdStanMCMC, CmdStanMLE, CmdStanModel

StanData = Mapping[str, object]
StanStart = Mapping[str, float | np.ndarray]
Draws = dict[str, np.ndarray]  # for each parameter, draws x its entries

SIGNIFICANT_FIGURES = 12  # the mode comes back through a file, and the curvature is taken at what was written
LEAST_CURVATURE = 0.02  # a flat direction gets a standard deviation of about 7, not an infinite one
LARGEST_DENSE_METRIC = 400  # parameters: a step with a dense metric costs their square
FIRST_STEP_SIZE = 0.5  # in posterior standard deviations, since the metric is close to the covariance
DEEPEST_TREE = 8  # 255 steps a draw, which bounds the time that a hard posterior takes
ITERATIONS_BETWEEN_REPORTS = 100_000  # more than any run has: nobody reads Stan's progress


class StanFailure(Exception):
    """Stan stopped, or its files could not be written or read. What cmdstanpy raised is the cause."""


@dataclass(frozen=True)
class Approximation:
    """The normal distribution that has the posterior's mode and its curvature there."""

    mode: np.ndarray  # parameters
    root: np.ndarray  # parameters x parameters: root @ root.T is the covariance
    is_proper: bool  # the posterior curves down in every direction
    output: Output  # Stan's own draws from it, as one chain

    def deviations(self, n_draws: int, seed: int) -> np.ndarray:
        """Random departures from the mode: draws x parameters."""
        normal = np.random.default_rng(seed).standard_normal((n_draws, len(self.mode)))
        return normal @ self.root.T


@dataclass(frozen=True)
class Try:
    """The settings of one run of all chains."""

    number: int  # 1 for the first
    starts: np.ndarray  # chains x parameters
    covariance: np.ndarray  # parameters x parameters: a guess at the posterior's, which becomes the metric
    warmup: int  # iterations
    iterations_per_draw: float  # a whole number, or its inverse: then each iteration serves as several draws
    acceptance: float  # the rate that the step size is tuned to


@dataclass(frozen=True)
class Job:
    model: "CmdStanModel"
    folder: Path  # for the data, and for all that Stan writes
    start: StanStart  # every parameter, in the order of declaration
    derived: tuple[str, ...]  # the transformed parameters that are wanted too
    seed: int
    cores: int

    @property
    def data_file(self) -> str:
        return str(self.folder / "data.json")

    def write_data(self, data: StanData) -> None:
        from cmdstanpy import write_stan_json

        try:
            write_stan_json(self.data_file, data)
        except OSError as error:
            raise StanFailure from error

    def approximate(self, n_draws: int = 1) -> Approximation:
        """Stan gives the Hessian only along with draws, so it makes at least one."""
        with _failures_of_stan():
            optimum = self._optimise()
            at_mode = optimum.optimized_params_np[None]
            result = self.model.laplace_sample(
                data=self.data_file,
                output_dir=self.folder / "laplace",
                mode=optimum,
                draws=n_draws,
                seed=self.seed,
                jacobian=True,
                save_diagnostics=True,
                sig_figs=SIGNIFICANT_FIGURES,
            )
            hessian = result.hessian
            output = Output(result.draws()[:, None], result.column_names, _version(result))
        assert hessian is not None
        curvature, directions = np.linalg.eigh(-np.nan_to_num(hessian))
        return Approximation(
            mode=self.joined(self.named(at_mode, optimum.column_names))[0],
            root=directions / np.sqrt(np.abs(curvature).clip(min=LEAST_CURVATURE)),
            is_proper=bool(curvature.min() > 0),
            output=output,
        )

    def run_chains(self, attempt: Try) -> Output:
        covariance = attempt.covariance
        is_dense = len(covariance) <= LARGEST_DENSE_METRIC
        inverse_metric = (covariance + covariance.T) / 2 if is_dense else np.diag(covariance)
        starts = [self._as_start(point) for point in attempt.starts]
        with _failures_of_stan():
            result = self.model.sample(
                data=self.data_file,
                output_dir=self.folder / f"try-{attempt.number}",
                inits=starts,
                seed=self.seed,
                chains=N_CHAINS,
                parallel_chains=min(self.cores, N_CHAINS),
                metric="dense_e" if is_dense else "diag_e",
                inv_metric=inverse_metric,
                step_size=FIRST_STEP_SIZE,
                iter_warmup=attempt.warmup,
                iter_sampling=round(attempt.iterations_per_draw * N_DRAWS / N_CHAINS),
                thin=max(1, round(attempt.iterations_per_draw)),
                adapt_delta=attempt.acceptance,
                # The metric is given, so the whole warm-up tunes the step size.
                adapt_init_phase=0,
                adapt_metric_window=0,
                adapt_step_size=attempt.warmup,
                max_treedepth=DEEPEST_TREE,
                show_progress=False,
                refresh=ITERATIONS_BETWEEN_REPORTS,
            )
            return Output(result.draws(), result.column_names, _version(result))

    def named(self, table: np.ndarray, columns: tuple[str, ...]) -> Draws:
        """The wanted columns of a table of Stan's, whose names look like `tau[2]`."""
        names = np.array([column.partition("[")[0] for column in columns])
        return {name: table[:, names == name] for name in (*self.start, *self.derived)}

    def joined(self, draws: Draws) -> np.ndarray:
        """The sampled parameters side by side: draws x parameters."""
        return np.hstack([draws[name] for name in self.start])

    def split(self, table: np.ndarray) -> Draws:
        """The reverse of `joined`."""
        sizes = [np.size(value) for value in self.start.values()]
        return dict(zip(self.start, split_columns(table, sizes)))

    def _optimise(self) -> "CmdStanMLE":
        return self.model.optimize(
            data=self.data_file,
            output_dir=self.folder / "mode",
            inits=self.start,
            seed=self.seed,
            jacobian=True,
            algorithm="bfgs",
            require_converged=False,
            sig_figs=SIGNIFICANT_FIGURES,
        )

    def _as_start(self, point: np.ndarray) -> StanStart:
        parts = self.split(point[None])
        return {name: parts[name].reshape(np.shape(value)) for name, value in self.start.items()}


@contextmanager
def _failures_of_stan() -> Iterator[None]:
    """For calls to cmdstanpy alone: it raises these for a run that failed, and for a file that was cut short."""
    try:
        yield
    except (RuntimeError, OSError, ValueError) as error:
        raise StanFailure from error


def _version(result: "CmdStanMCMC | CmdStanLaplace") -> str:
    config = result.config
    return f"{config.stan_major_version}.{config.stan_minor_version}.{config.stan_patch_version}"
