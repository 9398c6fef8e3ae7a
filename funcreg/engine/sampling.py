"""Drawing from a Stan program: by the Laplace approximation, or by NUTS started from it and run until it converges."""

import tempfile
from dataclasses import dataclass

import numpy as np

from funcreg.engine.compiling import program
from funcreg.engine.job import Job, StanData, StanFailure, StanStart, Try
from funcreg.engine.meanwhile import loading
from funcreg.engine.processes import working_folder
from funcreg.engine.verdict import MOST_DIVERGENT_SHARE, N_CHAINS, N_DRAWS, SMALLEST_ESS, Verdict, judge
from funcreg.errors import ToolchainError
from funcreg.journal import LOGGER

__all__ = ["Run", "Sample", "StanData", "StanStart", "sample"]

TRIES = ((60, 1), (150, 2), (300, 6), (500, 16))  # warm-up iterations, and how many times the first length
USUAL_ACCEPTANCE = 0.8  # Stan's own default
NEARLY_NORMAL_ACCEPTANCE = 0.7
CAUTIOUS_RATES = (0.95, 0.99)  # of acceptance: each try that diverges moves on to the next, for smaller steps
MANY_DIVERGENCES = MOST_DIVERGENT_SHARE * N_DRAWS / 2  # half of what fails a run, so the next may well fail
FARTHEST_START = 1  # from the mode: wide priors give flat directions, where a full step could overflow
# The next try's metric. A little of the last one keeps it positive definite where a chain was stuck.
WEIGHT_OF_DRAWS = 0.95
WEIGHT_OF_LAST_METRIC = 0.05
LONGEST_REASON = 400  # characters, from the end of Stan's output, where the cause stands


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
    data: StanData,
    start: StanStart,
    run: Run,
    derived: tuple[str, ...] = (),
    effort: float = 1,
    is_nearly_normal: bool = False,
    near: Sample | None = None,
) -> Sample:
    """Draw from `stan/<name>.stan`.

    `start` names every parameter in the order of declaration; all are unconstrained.
    `derived` names the transformed parameters that are wanted too.
    `effort` scales the length of a try: 2 where the posterior mixes slowly, and 0.5, which uses each draw twice,
    where it mixes well but is costly.
    A posterior that `is_nearly_normal` takes longer steps, until a try shows that it is not.
    NUTS starts from the draws of a posterior that is `near` to this one, or else from the mode.
    """
    model = program(name)
    try:
        with working_folder() as folder:
            job = Job(model=model, folder=folder, start=start, derived=derived, seed=run.seed, cores=run.cores)
            job.write_data(data)
            if run.method == "laplace":
                approximate = _laplace(job)
                if approximate is not None:
                    return approximate
            with loading():
                return _nuts(job, _first_try(job, near, effort, is_nearly_normal), effort, run.quiet)
    except StanFailure as failure:
        error = failure.__cause__ or failure
        raise ToolchainError(
            f"Stan's {name} program failed: {_reason(error)}. Check that {tempfile.gettempdir()} has free space."
        ) from error


def _laplace(job: Job) -> Sample | None:
    """None where the posterior has no proper mode."""
    # Only Stan can compute the derived parameters. Without them, drawing here is quicker.
    approximation = job.approximate(n_draws=N_DRAWS if job.derived else 1)
    if not approximation.is_proper:
        return None
    output = approximation.output
    if job.derived:
        draws = job.named(output.as_draws(), output.columns)
    else:
        draws = job.split(approximation.mode + approximation.deviations(N_DRAWS, job.seed))
    verdict = Verdict(method="laplace", converged=True, stan_version=output.stan_version)
    return Sample(draws=draws, verdict=verdict)


def _nuts(job: Job, attempt: Try, effort: float, quiet: bool) -> Sample:
    """Each try is longer than the last, and starts from what that one learned."""
    cautious_rates = list(CAUTIOUS_RATES)
    while True:
        chains = job.run_chains(attempt)
        draws = job.named(chains.as_draws(), chains.columns)
        sampled = job.joined(draws)
        verdict = judge(sampled, chains, tries=attempt.number)
        if verdict.converged or attempt.number == len(TRIES):
            return Sample(draws=draws, verdict=verdict)
        if not quiet and attempt.iterations_per_draw >= 1:  # a half-length try that falls short is no news
            LOGGER.info("The sampler has not converged yet, and runs longer.")
        acceptance = attempt.acceptance
        if cautious_rates and _needs_smaller_steps(attempt, verdict):
            acceptance = cautious_rates.pop(0)
        attempt = _next_try(attempt, sampled, effort, acceptance)


def _needs_smaller_steps(failed: Try, verdict: Verdict) -> bool:
    if failed.acceptance == NEARLY_NORMAL_ACCEPTANCE:
        # Short chains miss the R-hat alone by chance, and more draws mend that.
        return failed.number > 1 or verdict.divergences > 0 or (verdict.ess or 0) < SMALLEST_ESS
    return verdict.divergences > MANY_DIVERGENCES


def _first_try(job: Job, near: Sample | None, effort: float, is_nearly_normal: bool) -> Try:
    if near:
        sampled = job.joined(near.draws)
        centre = np.median(sampled, axis=0)
        deviations = sampled[:: N_DRAWS // N_CHAINS] - centre
        covariance = np.atleast_2d(np.cov(sampled.T))
    else:
        approximation = job.approximate()
        centre = approximation.mode
        deviations = approximation.deviations(N_CHAINS, job.seed)
        covariance = approximation.root @ approximation.root.T
    warmup, length = TRIES[0]
    return Try(
        number=1,
        starts=centre + deviations.clip(-FARTHEST_START, FARTHEST_START),
        covariance=covariance,
        warmup=warmup,
        iterations_per_draw=_iterations_per_draw(length, effort),
        acceptance=NEARLY_NORMAL_ACCEPTANCE if is_nearly_normal else USUAL_ACCEPTANCE,
    )


def _next_try(last: Try, sampled: np.ndarray, effort: float, acceptance: float) -> Try:
    """`sampled` holds the last try's draws x parameters. Each chain goes on from where it ended."""
    number = last.number + 1
    warmup, length = TRIES[number - 1]
    by_chain = sampled.reshape(N_CHAINS, N_DRAWS // N_CHAINS, -1)
    covariance_of_draws = np.atleast_2d(np.cov(sampled.T))
    return Try(
        number=number,
        starts=by_chain[:, -1],
        covariance=WEIGHT_OF_DRAWS * covariance_of_draws + WEIGHT_OF_LAST_METRIC * last.covariance,
        warmup=warmup,
        iterations_per_draw=_iterations_per_draw(length, effort),
        acceptance=acceptance,
    )


def _iterations_per_draw(length: int, effort: float) -> float:
    _, longest = TRIES[-1]
    return min(length * effort, longest)


def _reason(error: BaseException) -> str:
    """What Stan said, on one line and without cmdstanpy's list of files."""
    said = str(error.__cause__ or error).split("Command and output")[0]
    return " ".join(said.split())[-LONGEST_REASON:]
