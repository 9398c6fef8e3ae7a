"""Reliability from one session to another, against the nested analysis of variance and simulated truth."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from tests.helpers import T, curves, warned
from tests.results.test_components import SHAPES, sparse_table

SHAPE = 1 + 0.2 * SHAPES[0]


def retest(n_subjects, n_trials=4, session_sd=3):
    rng = np.random.default_rng(5)
    cell = np.arange(2 * n_subjects).repeat(n_trials)
    sizes = rng.normal(0, 3, n_subjects)[cell // 2] + rng.normal(0, session_sd, 2 * n_subjects)[cell]
    values = np.outer(sizes + rng.normal(0, 2, len(cell)), SHAPE) + rng.normal(0, 0.2, (len(cell), len(T)))
    return values, cell // 2, cell % 2


def nested_anova(values):
    """The variances of subjects, sessions and trials."""
    cells = values.reshape(-1, 2, 4, len(T))
    trials = cells.var(2, ddof=1).mean((0, 1))
    of_means = cells.mean(2).var(1, ddof=1).mean(0)
    return cells.mean((1, 2)).var(0, ddof=1) - of_means / 2, of_means - trials / 4, trials


@pytest.mark.parametrize(
    ("name", "labels", "options"),
    [
        ("session", [1, 2], {}),
        ("phase", ["test", "retest"], {}),
        ("termin", [1, 2], {}),
        ("termin", [1, 2], {"random": "termin"}),
        ("termin", [1, 2], {"formula": "1 + (1 | subject:termin)"}),
    ],
)
def test_sessions_give_the_nested_analysis_of_variance(name, labels, options):
    values, subject, session = retest(30)
    columns = {"subject": subject, name: np.array(labels)[session], "trial": np.arange(len(values)) % 4}
    result = funcreg.components(curves(values, **columns), **options)
    table = result.reliability(0.45)
    between, sessions, trials = nested_anova(values)
    np.testing.assert_allclose(table["icc"], between / (between + sessions + trials))
    np.testing.assert_allclose(table["detectable_change"], 1.96 * np.sqrt(2 * (sessions + trials)))
    assert result.summary["level_shares"]["between"] == pytest.approx(table["icc"].mean(), abs=0.01)
    assert not result.summary["warnings"]

    target = np.mean(between / (between + sessions + trials / 2.5))
    assert (result.reliability(target)["trials_needed"] == 3).all()
    assert np.isinf(result.reliability(0.9)["trials_needed"]).all()
    assert "however many trials" in " ".join(repr(result).split())


@pytest.mark.parametrize("kind", ["unbalanced", "gappy", "sparse"])
def test_sessions_count_as_within_in_incomplete_curves(kind):
    rng = np.random.default_rng(6)
    values, subject, session = retest(60)
    between, sessions, trials = (part.mean() for part in nested_anova(values))
    is_kept = rng.random(len(values)) < (0.7 if kind == "unbalanced" else 1)
    if kind == "gappy":
        values[(T - rng.random((len(values), 1))) % 1 < 0.2] = np.nan
    n_points = 6 if kind == "sparse" else len(T)
    table = sparse_table(rng, values[is_kept], n_points, subject=subject[is_kept], session=session[is_kept])
    result = funcreg.components(table, **({"normalise": "none"} if kind == "gappy" else {}))
    icc = between / (between + sessions + trials)
    assert result.reliability()["icc"].mean() == pytest.approx(icc, abs=0.06)
    assert result.summary["level_shares"]["between"] == pytest.approx(icc, abs=0.06)
    assert (result.reliability()["session_sd"] ** 2).mean() == pytest.approx(sessions, rel=0.2)


def test_practice_is_pointed_out_and_sessions_are_saved(tmp_path):
    values, subject, session = retest(20, session_sd=1)
    data = curves(values + 4 * session[:, None], subject=subject, session=session)
    result = funcreg.components(data, out=tmp_path / "out")
    assert warned(result, "practice")
    pd.testing.assert_frame_equal(funcreg.load(tmp_path / "out").reliability(), result.reliability())
    assert "session_sd" not in funcreg.components(data, "session").reliability()


def test_a_target_out_of_reach_is_put_in_words():
    values, subject, _ = retest(10)
    values -= values.reshape(10, 8, -1).mean(1)[subject]
    assert "out of reach on the whole axis" in " ".join(
        repr(funcreg.components(curves(values, subject=subject))).split()
    )
