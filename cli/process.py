"""What a process that runs one command can leave undone. It is a fifth of the time of a small fit."""

import atexit
import gc
import os
import sys

from funcreg.cli.streams import drop_unwritable_output

OBJECTS_BETWEEN_COLLECTIONS = 500_000  # more than the libraries make as they load
LOG2_OF_IDLE_CYCLES = 20  # under a millisecond, which still bridges the calls of a loop


class Process:
    status: int | None = None  # once the command has ended

    def spare_needless_work(self) -> None:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        # cmdstanpy loads xarray wherever it is installed.
        sys.modules["xarray"] = None  # type: ignore[assignment]
        # Arrow's own allocator takes memory in huge pages, which cost more to clear than a small table does to write.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        # OpenBLAS's idle threads would spin for a tenth of a second after each call, on the cores that Stan needs.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", str(LOG2_OF_IDLE_CYCLES))
        # Registered first, so it runs after the libraries have removed their temporary files.
        atexit.register(self._exit_without_unloading_modules)

    def _exit_without_unloading_modules(self) -> None:
        if self.status is not None:
            drop_unwritable_output()
            os._exit(self.status)
