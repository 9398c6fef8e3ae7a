"""Sharing the cores among chains, folds and shuffles, and stopping what was started."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(job: Callable[[Task], Result], tasks: Sequence[Task], executor: Executor | None, unit: str) -> list[Result]:
    """Run a job for each task under a progress bar. Each job should keep to one core."""
    from threadpoolctl import threadpool_limits
    from tqdm import tqdm

    with ExitStack() as stack:
        if executor is None:
            stack.enter_context(threadpool_limits(1))
            executor = stack.enter_context(ThreadPoolExecutor(available_cores()))
            stack.enter_context(stopping_children("funcreg-"))
        futures = [executor.submit(job, task) for task in tasks]
        stack.callback(lambda: [future.cancel() for future in futures])
        seconds_between_updates = 0.1 if sys.stderr.isatty() else 10
        for future in tqdm(as_completed(futures), total=len(tasks), unit=unit, mininterval=seconds_between_updates):
            future.result()
        return [future.result() for future in futures]


@contextmanager
def stopping_children(folder: str) -> Iterator[None]:
    """On Ctrl-C, stop the child processes whose command line mentions `folder`."""
    try:
        yield
    except KeyboardInterrupt:
        import psutil

        # Chains that still wait for a core fail at once without their folder.
        if os.path.isabs(folder):  # noqa: PTH117
            shutil.rmtree(folder, ignore_errors=True)
        for _ in range(3):
            for child in psutil.Process().children():
                with suppress(psutil.Error):
                    if any(folder in word for word in child.cmdline()[1:]):
                        for process in [child, *child.children(recursive=True)]:
                            process.kill()
            time.sleep(0.05)
        raise
