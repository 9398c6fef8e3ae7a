"""The time of a call, and the time and peak memory of a process."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

# A process inherits its parent's peak memory, so each is started from a small one that reports it.
METER = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
GIBIBYTE = 2**30
PEAK_MEMORY_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes: macOS reports bytes, and Linux KiB

Result = TypeVar("Result")


@dataclass(frozen=True)
class Timed(Generic[Result]):
    seconds: float
    result: Result


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gibibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gibibytes:.2f} GiB"


def process(*command: object, repeats: int = 1) -> Cost:
    """The quickest run, since a busy machine only ever adds time. A fit that does not converge stops the benchmark."""
    metered = [sys.executable, "-c", METER, *map(str, command)]
    costs = []
    for _ in range(repeats):
        seconds, peak = subprocess.check_output(metered).split()
        costs.append(Cost(seconds=float(seconds), gibibytes=int(peak) * PEAK_MEMORY_UNIT / GIBIBYTE))
    return min(costs)


def timed(job: Callable[[], Result], repeats: int = 1) -> Timed[Result]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return Timed(seconds=min(times), result=result)
