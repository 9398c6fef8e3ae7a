"""Folds that keep groups whole, and the baselines of their scores."""

import numpy as np
import pytest
from scipy import special, stats

import funcreg
from benchmarks.grouped_scalars import COMMON_FILTER, STUDIES
from funcreg.assess.folds import splits_of
from funcreg.journal import Journal
from funcreg.models.scalar.study import read_scalar_study
from funcreg.options.scalars import CrossValidate
from tests.helpers import curves, noise

QUICKLY = {"method": "laplace", "smoothness": "uniform"}


def splits(table, **options):
    chosen = CrossValidate.of({"formula": "y ~ A(x)", **options})
    journal = Journal(quiet=True)
    study = read_scalar_study(table, chosen, journal, reserved=chosen.folding.fold_column)
    return splits_of(study, chosen.folding, 1, journal)


@pytest.mark.parametrize(
    ("name", "columns", "n_fits"),
    [
        ("10 observers crossed with 60 stimuli", ["who", "picture"], 9),
        ("24 observers within 6 clinics", ["who", "site"], 3),
    ],
)
def test_no_fit_has_seen_a_level_that_it_predicts(rng, name, columns, n_fits):
    table = STUDIES[name].sample(rng, COMMON_FILTER)
    found = splits(table, folds=3)
    assert len(found) == n_fits
    assert sorted(np.concatenate([split.test for split in found])) == list(range(len(table)))
    for split in found:
        for column in columns:
            assert not set(table[column][split.train]) & set(table[column][split.test])


def test_stated_folds_that_split_a_found_grouping_name_the_remedy(rng):
    table = STUDIES["5 observers"].sample(rng, COMMON_FILTER).assign(half=np.arange(500) % 2)
    with pytest.raises(funcreg.InputError, match=r"splits who w0.*--subject none"):
        splits(table, fold_column="half")
    assert len(splits(table, fold_column="half", subject="none")) == 2
    with pytest.raises(funcreg.InputError, match="--folds 5 or fewer"):
        splits(table.drop(columns="half"), folds=10)


def test_each_score_of_counts_has_its_own_baseline(rng):
    counts = rng.poisson(8, 200)
    result = funcreg.cross_validate(curves(noise(rng, 200), y=counts), family="poisson", folds=2, **QUICKLY)
    assert result["baseline_log_loss"] == pytest.approx(-stats.poisson.logpmf(counts, 8).mean(), rel=0.02)
    assert result["baseline"] == result["baseline_rmse"] == pytest.approx(counts.std(), rel=0.02)
    assert result["groupings"] == {}


def test_the_binary_baseline_knows_the_offset(rng):
    known = rng.normal(0, 3, 400)
    chance = special.expit(1 + known)
    y = rng.binomial(1, chance)
    data = curves(noise(rng, 400), y=y, known=known)
    result = funcreg.cross_validate(data, "y ~ A(x) + offset(known)", folds=2, **QUICKLY)
    assert result["baseline"] == pytest.approx(-stats.bernoulli.logpmf(y, chance).mean(), rel=0.05)
