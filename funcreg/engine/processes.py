"""Sharing the cores among chains, folds and shuffles, and stopping what was started."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

TERMINAL_UPDATE_SECONDS = 0.1
LOG_UPDATE_SECONDS = 10  # a log keeps every update of the progress bar
KILL_ROUNDS = 3  # a waiting chain may start just as another is stopped
KILL_PAUSE_SECONDS = 0.05  # long enough for such a chain to appear


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_all(job: Callable[[Task], Result], tasks: Sequence[Task], executor: Executor | None, unit: str) -> list[Result]:
    """Run a job for each task under a progress bar. Each job should keep to one core."""
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        if executor is None:
            stack.enter_context(threadpool_limits(1))
            executor = stack.enter_context(ThreadPoolExecutor(available_cores()))
            stack.enter_context(stopping_children("funcreg-"))
        futures = [executor.submit(job, task) for task in tasks]
        stack.callback(_cancel, futures)
        _wait_for(futures, unit)
        return [future.result() for future in futures]


@contextmanager
def stopping_children(folder: str) -> Iterator[None]:
    """On Ctrl-C, stop the child processes whose command line mentions `folder`."""
    try:
        yield
    except KeyboardInterrupt:
        # Chains that still wait for a core fail at once without their folder.
        if Path(folder).is_absolute():
            shutil.rmtree(folder, ignore_errors=True)
        for _ in range(KILL_ROUNDS):
            _kill_children(folder)
            time.sleep(KILL_PAUSE_SECONDS)
        raise


def _wait_for(futures: list[Future[Result]], unit: str) -> None:
    """Show the progress, and raise the first error as soon as it happens."""
    from tqdm import tqdm

    interval = TERMINAL_UPDATE_SECONDS if sys.stderr.isatty() else LOG_UPDATE_SECONDS
    for future in tqdm(as_completed(futures), total=len(futures), unit=unit, mininterval=interval):
        future.result()


def _cancel(futures: list[Future[Result]]) -> None:
    for future in futures:
        future.cancel()


def _kill_children(folder: str) -> None:
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error):
            arguments = child.cmdline()[1:]
            if any(folder in argument for argument in arguments):
                for process in [child, *child.children(recursive=True)]:
                    process.kill()
