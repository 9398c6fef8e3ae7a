import os

import numpy as np
import pytest
from hypothesis import settings

import funcreg
from funcreg.spelling import on_the_command_line
from tests.helpers import DATA

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def messages_as_written():
    """Tests match a message as its source has it. test_spelling.py sees what a caller in Python is told."""
    with on_the_command_line():
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="session")
def mean_fit():
    return funcreg.fit_mean(DATA / "trajectories.csv")


@pytest.fixture(scope="session")
def spectra_fit():
    return funcreg.fit_scalar_on_function(DATA / "spectra.csv")


def pytest_configure():
    # Every core has a worker, which inherits this.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
