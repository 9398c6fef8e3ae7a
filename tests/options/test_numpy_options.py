import numpy as np
import pytest

import funcreg
from funcreg.options.scalars import FitScalarOnFunction
from tests.helpers import DATA, contents, curves, noise, quick_comparison


def test_numpy_scalars_give_the_same_saved_fit_as_pythons(rng, tmp_path):
    data = curves(noise(rng, 12), group=["a", "b"] * 6)
    given = {
        "seed": np.int64(3),
        "level": np.float32(0.75),
        "equivalent_within": np.array(2.0),
        "knots": np.uint8(8),
        "prior_only": np.False_,
        "header": np.True_,
    }
    quick_comparison(data, "group", out=tmp_path / "numpy", no_plots=True, **given)
    quick_comparison(data, "group", out=tmp_path / "plain", no_plots=True, **{k: v.item() for k, v in given.items()})
    assert contents(tmp_path / "numpy") == contents(tmp_path / "plain")
    assert funcreg.load(tmp_path / "numpy").summary["seed"] == 3


@pytest.mark.parametrize("domain", [np.array([0, 2]), (np.int64(0), np.float32(2))])
def test_numpy_numbers_in_a_pair(domain):
    assert list(map(repr, FitScalarOnFunction.of({"domain": domain}).predictors.domain)) in (["0", "2"], ["0", "2.0"])


def test_a_wrong_numpy_number_is_shown_plainly():
    with pytest.raises(funcreg.InputError, match="--seed is -1, but"):
        funcreg.fit_mean(DATA / "trajectories.csv", seed=np.int64(-1))
