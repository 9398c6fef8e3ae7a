import numpy as np
import pytest
from hypothesis import settings

import funcreg
from tests.helpers import DATA

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="session")
def mean_fit():
    return funcreg.fit_mean(DATA / "trajectories.csv")


@pytest.fixture(scope="session")
def spectra_fit():
    return funcreg.fit_scalar_on_function(DATA / "spectra.csv")
