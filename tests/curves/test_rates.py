"""The error of interpolating a coarse curve never passes for a difference."""

import numpy as np
import pandas as pd
import pytest

from funcreg.curves.preparation import prepare
from funcreg.journal import Journal
from funcreg.options.curves import PreparationOptions
from tests.helpers import long_table, quick_comparison, read_with

N_EACH = 12


def peak(share):
    return 5 * np.exp(-0.5 * ((share - 0.52) / 0.05) ** 2)


def recording(rng, shares):
    waves = np.sin(np.outer(shares, [2, 5, 9, 13]) + rng.uniform(0, 2 * np.pi, 4))
    return (peak(shares) + 0.14 * waves @ rng.standard_normal(4))[:, None]


def devices(rng, sizes, vary=0):
    """Curves of one mean. With `vary`, their durations differ by up to so many samples."""
    pairs = []
    for size in np.repeat(sizes, N_EACH):
        n_points = size + round(rng.integers(-vary, vary + 1) * size / min(sizes))
        pairs.append((np.arange(n_points) / (size - 1), recording(rng, np.linspace(0, 1, n_points))))
    return long_table(pairs, ["x"], device=np.repeat(list("abc")[: len(sizes)], N_EACH))


def bias(data, **options):
    """The largest difference between two devices' mean errors, in standard errors."""
    dataset = read_with(data)
    prepared, _ = prepare(dataset, PreparationOptions.of(options), Journal(quiet=True))
    groups = pd.DataFrame(prepared.values[:, 0]).groupby(dataset.covariates["device"])
    means = groups.mean()
    return (means - means.iloc[0]) / np.sqrt(2 * groups.var().mean() / N_EACH)


@pytest.mark.parametrize(
    ("sizes", "vary", "options"),
    [
        ((101, 21), 0, {}),
        ((64, 21), 0, {}),
        ((25, 21), 0, {}),
        ((101, 31, 18), 0, {}),
        ((101, 21), 0, {"normalise": "time"}),
        ((101, 21), 4, {"normalise": "time"}),
        ((30, 21), 4, {"normalise": "time"}),
    ],
)
def test_devices_do_not_differ(rng, sizes, vary, options):
    biases = pd.concat([bias(devices(rng, sizes, vary), **options).stack() for _ in range(30)], axis=1)
    assert biases.mean(axis=1).abs().max() < 0.7


def test_durations_at_one_rate_do_not_differ(rng):
    table = devices(rng, (101, 21))
    table["t"] = table.groupby("curve").cumcount() / 100
    assert bias(table, normalise="time").abs().max(axis=None) < 3.5


def test_a_wide_table_with_every_fifth_cell_filled(rng):
    wide = devices(rng, (101, 21)).round({"t": 2}).pivot(index=["curve", "device"], columns="t", values="x")
    fit = quick_comparison(wide.reset_index(), "device")
    assert fit.regions().empty
    np.testing.assert_allclose(fit.trajectories.t, np.linspace(0, 1, 21))


def test_many_files(rng, tmp_path):
    for name, own in devices(rng, (64, 21)).groupby("curve"):
        own.drop(columns="curve").to_csv(tmp_path / f"{name}.csv", index=False)
    assert bias(sorted(tmp_path.iterdir())).abs().max(axis=None) < 3.5


def test_a_real_difference_is_still_found(rng):
    table = devices(rng, (101, 21))
    table["x"] += 0.1 * peak(table["t"]) * (table["device"] == "b")
    assert set(quick_comparison(table, "device").regions()["kind"]) == {"above"}


def test_lost_samples_are_gaps_and_no_other_rate(rng):
    table = devices(rng, (41, 41)).sample(frac=0.7, random_state=1)
    prepared, _ = prepare(read_with(table), PreparationOptions.of({"normalise": "none"}), Journal(quiet=True))
    assert len(prepared.t) == 41


def test_a_few_very_short_curves_do_not_thin_the_others(rng):
    shares = [np.linspace(0, 1, n_points) for n_points in [11, 12, *rng.integers(98, 102, 40)]]
    table = long_table([(np.arange(len(own)) / 100, recording(rng, own)) for own in shares], ["x"])
    journal = Journal(quiet=True)
    prepared, _ = prepare(read_with(table), PreparationOptions.of({"normalise": "time"}), journal)
    assert prepared.values[2:].mean(0).max() == pytest.approx(peak(prepared.t).max(), abs=0.15)
    assert "2 curves with under half" in journal.warnings[0]


def test_thinning_for_a_few_curves_of_another_device_is_warned_of(rng):
    axes = [np.linspace(0, 1, n_points) for n_points in [21] * 2 + [101] * 20]
    table = long_table([(t, recording(rng, t)) for t in axes], ["x"])
    journal = Journal(quiet=True)
    prepare(read_with(table), PreparationOptions(), journal)
    assert "Only 2 are so coarse" in journal.warnings[0]
