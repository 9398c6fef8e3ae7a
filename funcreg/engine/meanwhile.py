"""Loading libraries while Stan runs, when Python would only wait."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

_wanted = ["scipy.special"]  # the diagnostics and the bands of every fit need it


def load_meanwhile(*modules: str) -> None:
    """Have the next run of NUTS load modules that will be needed after it."""
    _wanted.extend(modules)


@contextmanager
def loading() -> Iterator[None]:
    thread = threading.Thread(target=_load, daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join()


def _load() -> None:
    # Whoever needs a module imports it again, and then gets its error.
    with suppress(Exception):
        while _wanted:
            import_module(_wanted.pop(0))
