"""Sharing the cores among chains, folds and shuffles, and stopping what was started."""

import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from funcreg.errors import ToolchainError

Task = TypeVar("Task")
Result = TypeVar("Result")

TERMINAL_UPDATE_SECONDS = 0.1
LOG_UPDATE_SECONDS = 10  # a log keeps every update of the progress bar
KILL_ROUNDS = 3  # a waiting chain may start just as another is stopped
KILL_PAUSE_SECONDS = 0.05  # long enough for such a chain to appear


class _Crew:
    """The threads of one loop of fits. Ctrl-C reaches only the main thread, which must stop their Stan for them."""

    def __init__(self) -> None:
        self.folders: set[Path] = set()
        self.is_stopped = threading.Event()

    @contextmanager
    def stopping_at_interrupt(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self.is_stopped.set()
            _stop_work_in(self.folders.copy())
            raise


_CREW: ContextVar[_Crew] = ContextVar("crew")  # that of the present thread, if it has one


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
            crew = _Crew()
            threads = ThreadPoolExecutor(available_cores(), initializer=_CREW.set, initargs=(crew,))
            executor = stack.enter_context(threads)
            stack.enter_context(crew.stopping_at_interrupt())
        futures = [executor.submit(job, task) for task in tasks]
        stack.callback(_cancel, futures)
        _wait_for(futures, unit)
        return [future.result() for future in futures]


@contextmanager
def working_folder() -> Iterator[Path]:
    """A temporary folder for Stan or the compiler. Ctrl-C stops the child processes that work in it, and no others."""
    try:
        folder = Path(tempfile.mkdtemp(prefix="funcreg-"))
    except OSError as error:
        raise ToolchainError(
            f"No temporary folder could be made ({error}). Free some disk space, or set TMPDIR to another folder."
        ) from error
    crew = _CREW.get(_Crew())
    crew.folders.add(folder)
    try:
        if crew.is_stopped.is_set():
            raise KeyboardInterrupt
        with crew.stopping_at_interrupt():
            yield folder
    finally:
        crew.folders.discard(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _wait_for(futures: list[Future[Result]], unit: str) -> None:
    """Show the progress, and raise the first error as soon as it happens."""
    from tqdm import tqdm

    interval = TERMINAL_UPDATE_SECONDS if sys.stderr.isatty() else LOG_UPDATE_SECONDS
    for future in tqdm(as_completed(futures), total=len(futures), unit=unit, mininterval=interval):
        future.result()


def _cancel(futures: list[Future[Result]]) -> None:
    for future in futures:
        future.cancel()


def _stop_work_in(folders: set[Path]) -> None:
    # Chains that still wait for a core fail at once without their folder.
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    for _ in range(KILL_ROUNDS):
        _kill_children(folders)
        time.sleep(KILL_PAUSE_SECONDS)


def _kill_children(folders: set[Path]) -> None:
    """A folder is known by its random name, since cmdstanpy respells the path above it."""
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error):
            arguments = " ".join(child.cmdline()[1:])
            if any(folder.name in arguments for folder in folders):
                for process in [child, *child.children(recursive=True)]:
                    process.kill()
