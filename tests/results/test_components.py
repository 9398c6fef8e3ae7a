"""Modes of variation and reliability, against plain formulas and simulated truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import funcreg
from benchmarks.components import plain_svd
from funcreg.cli.main import main
from funcreg.models.components.latent import Factors, Seen, latents_of
from funcreg.report.component_figures import component_drawings
from tests.helpers import DATA, T, curves, noise, warned

SHAPES = np.sqrt(2) * np.array([np.sin(np.pi * T), np.cos(np.pi * T), np.sin(3 * np.pi * T)])


@pytest.fixture
def rng():
    return np.random.default_rng(14)


def shapes_of(result, level="between"):
    own = result.curves().query("level == @level")
    return np.array([np.interp(T, mode["t"], mode["mean"]) for _, mode in own.groupby("component")])


def cosine(one, other):
    return abs(one @ other) / np.linalg.norm(one) / np.linalg.norm(other)


def two_levels(rng, n_trials):
    subject = np.arange(len(n_trials)).repeat(n_trials)
    between = np.outer(rng.normal(0, 2, len(n_trials))[subject], SHAPES[0])
    within = np.outer(rng.normal(0, 1, len(subject)), SHAPES[2])
    return between + within + 0.2 * rng.standard_normal(within.shape), subject


def sparse_table(rng, values, n_points, **labels):
    curve = np.arange(len(values)).repeat(n_points)
    point = rng.random(values.shape).argsort(1)[:, :n_points].ravel()
    columns = {name: column[curve] for name, column in labels.items()}
    return pd.DataFrame({"curve": curve, **columns, "t": T[point], "y": values[curve, point]})


def test_smooth_curves_give_the_plain_svd(rng):
    values = noise(rng, 40)
    shares, shapes = plain_svd(values)
    result = funcreg.components(curves(values), modes=3)
    ours = shapes_of(result)
    np.testing.assert_allclose(result.shares()["share"], shares[:3], atol=1e-4)
    np.testing.assert_allclose(np.abs(ours), np.abs(shapes[:3]), atol=0.01)


def test_scores_and_modes_rebuild_the_curves(rng):
    subject = np.arange(12).repeat(3)
    values = 5 + rng.standard_normal((12, 3))[subject] * 9 @ SHAPES + rng.standard_normal((36, 3)) @ SHAPES
    result = funcreg.components(curves(values, subject=subject), modes=3)
    scores = result.scores()
    rebuilt = scores.filter(regex="^score").to_numpy() @ shapes_of(result)
    rebuilt += scores.filter(regex="^within_score").to_numpy() @ shapes_of(result, "within")
    np.testing.assert_allclose(result.mean()["mean"].to_numpy() + rebuilt, values, atol=0.02)


def test_many_long_curves_give_the_plain_svd(rng):
    values = rng.standard_normal((520, 510)).cumsum(1)
    shares, shapes = plain_svd(values)
    result = funcreg.components(funcreg.Curves(values), modes=1)
    assert result.shares()["share"][0] == pytest.approx(shares[0], abs=0.005)
    assert cosine(result.curves()["mean"], shapes[0]) > 0.9999


def test_noise_is_no_mode(rng):
    white = rng.standard_normal((200, len(T)))
    result = funcreg.components(curves(white))
    assert result.shares().empty
    assert "No mode stands out" in repr(result)
    result = funcreg.components(curves(white + np.outer(rng.standard_normal(200), SHAPES[0])))
    assert result.shares()["share"].tolist() == [pytest.approx(1, abs=0.05)]
    assert result.summary["noise_share"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("options", [{"points": 200}, {"normalise": "time", "points": 70}, {"lowpass": 6}])
def test_noise_that_a_step_has_smoothed_is_no_mode(rng, options):
    sizes = rng.normal(0, 0.5, 60)
    result = funcreg.components(curves(np.outer(sizes, SHAPES[0]) + rng.standard_normal((60, len(T)))), **options)
    assert result.shares()["share"].tolist() == [pytest.approx(1, abs=0.1)]
    assert result.shares()["sd"][0] == pytest.approx(sizes.std(), rel=0.15)


def test_a_shift_is_one_mode_and_is_drawn_on_one_scale(rng):
    t = np.arange(150.0)
    peaks = np.exp(-(((t - rng.normal(70, 3, (40, 1))) / 12) ** 2))
    values = 8 * peaks + rng.standard_normal(peaks.shape)
    result = funcreg.components(funcreg.Curves(values, t), align="shift")
    assert result.shares()["share"].tolist() == [pytest.approx(1, abs=0.1)]
    assert "later throughout" in " ".join(repr(result).split())

    result = funcreg.components(
        funcreg.Curves(values + rng.normal(0, 4, (40, 1)) * peaks.clip(0, 0.3), t), align="shift"
    )
    panels = next(component_drawings(result)).figure.axes
    assert len(panels) == 4
    assert [axes.get_ylim() for axes in panels[:2]] == [axes.get_ylim() for axes in panels[2:]]


def test_two_groups_are_not_offered_as_individuals(rng):
    group = np.arange(30) % 2
    result = funcreg.components(curves(noise(rng, 30) + 5 * group[:, None], group=np.array(["a", "b"])[group]))
    assert warned(result, "add it to the formula")
    assert not warned(result, "--random")


@pytest.mark.parametrize("kind", ["dense", "gappy", "sparse"])
def test_the_levels_are_found_whatever_the_order_of_the_rows(rng, kind):
    values, subject = two_levels(rng, rng.integers(1, 5, 65))
    if kind == "gappy":
        values[(T - rng.random((len(values), 1))) % 1 < 0.2] = np.nan
    table = sparse_table(rng, values, 6 if kind == "sparse" else len(T), subject=subject)
    options = {"normalise": "none"} if kind == "gappy" else {}
    result = funcreg.components(table, **options)
    assert shapes_of(result)[0] @ SHAPES[0] / len(T) > 0.93  # with the sign that raises the curve
    assert cosine(shapes_of(result, "within")[0], SHAPES[2]) > 0.97
    middle = result.reliability().iloc[len(T) // 2]
    assert middle["icc_lower"] < 0.8 < middle["icc_upper"]

    shuffled = funcreg.components(table.sample(frac=1, random_state=1), **options)
    pd.testing.assert_frame_equal(shuffled.shares(), result.shares(), atol=1e-6)
    pd.testing.assert_frame_equal(shuffled.curves(), result.curves(), atol=1e-6)
    scores = [own.scores().sort_values("curve")["within_score_1"].to_numpy() for own in (result, shuffled)]
    np.testing.assert_allclose(*scores, atol=1e-6)


def test_the_factor_models_likelihood_is_the_dense_normal_one(rng):
    unit = np.array([0, 0, 0, 1, 2, 2])
    functions = rng.standard_normal((6, 5, 4))
    y = rng.standard_normal((6, 5))
    seen = Seen(
        grams=functions.mT @ functions,
        moments=np.einsum("npk,np->nk", functions, y),
        squares=(y**2).sum(1, keepdims=True),
        counts=np.full((6, 1), 5),
        in_set=np.ones((4, 1)),
        penalty=np.eye(4),
        unit=unit,
        effects=np.ones((6, 1)),
        unit_effects=np.ones((3, 1)),
    )
    mean, between, within = np.split(rng.standard_normal((4, 6)), [1, 3], axis=1)
    latents = latents_of(seen, Factors(mean=mean, between=between, within=within, noise=np.array([0.4])))
    rows = functions.reshape(30, 4)
    curve = np.arange(6).repeat(5)
    covariance = (rows @ between @ between.T @ rows.T) * np.equal.outer(unit[curve], unit[curve])
    covariance += (rows @ within @ within.T @ rows.T) * np.equal.outer(curve, curve) + 0.4 * np.eye(30)
    expected = stats.multivariate_normal(rows @ mean[:, 0], covariance).logpdf(y.ravel())
    assert latents.log_likelihood.sum() == pytest.approx(expected)
    whitened = np.linalg.solve(covariance, y.ravel() - rows @ mean[:, 0]).reshape(6, 5)
    np.testing.assert_allclose(latents.within, np.einsum("npk,np->nk", functions, whitened) @ within)


def test_a_channels_unit_changes_nothing(rng):
    values = np.stack([noise(rng, 25), noise(rng, 25)], axis=2)

    def result_of(factor, channels, **options):
        return funcreg.components(funcreg.Curves(values * [1, factor], T, channels=channels), **options)

    plain, scaled = (result_of(factor, ["angle", "force"]) for factor in (1, 1000))
    pd.testing.assert_frame_equal(scaled.shares(), plain.shares())
    np.testing.assert_allclose(
        *(own.curves().query("channel == 'force'")["mean"] * k for own, k in [(plain, 1000), (scaled, 1)])
    )
    for channels in (["x", "y"], ["Fx", "Fz"], ["hip (deg)", "knee (degrees)"]):
        assert set(result_of(1000, channels).summary["channel_scales"].values()) == {1}
    assert result_of(1000, ["x", "y"], weigh_channels="equally").shares().equals(scaled.shares())


def test_reliability_is_that_of_the_analysis_of_variance(rng):
    values, subject = two_levels(rng, [4] * 12)
    table = funcreg.components(curves(values, subject=subject)).reliability(0.8)
    trials = values.reshape(12, 4, -1)
    f = stats.f_oneway(*trials).statistic
    within = trials.var(1, ddof=1).mean(0)
    np.testing.assert_allclose(table["icc"], ((f - 1) / (f + 3)).clip(0), atol=1e-9)
    np.testing.assert_allclose(table["detectable_change"], 1.96 * np.sqrt(2 * within))
    lowest = f / stats.f.ppf(0.975, 11, 36)
    exact = ((lowest - 1) / (lowest + 3)).clip(0)
    assert (table["icc_lower"] <= exact + 1e-9).all()
    assert np.median(exact - table["icc_lower"]) < 0.02

    icc, needed = table.query("icc > 0")[["icc", "trials_needed"]].to_numpy().T
    assert (needed * icc / (1 + (needed - 1) * icc) >= 0.8).all()
    assert ((needed - 1) * icc / (1 + (needed - 2) * icc) < 0.8).all()


def test_unbalanced_reliability_with_gaps_uses_what_was_seen(rng):
    values, subject = two_levels(rng, rng.integers(1, 9, 20))
    values[::3, 10] = np.nan
    row = funcreg.components(curves(values, subject=subject)).reliability().iloc[10]
    by_subject = pd.Series(values[:, 10]).groupby(subject)
    counts = by_subject.count()[by_subject.count() > 0]
    within = (by_subject.var() * (counts - 1)).sum() / (counts - 1).sum()
    assert row["within_sd"] ** 2 == pytest.approx(within)
    assert row["between_sd"] ** 2 == pytest.approx(by_subject.mean().var() - within * (1 / counts).mean(), rel=0.03)


def test_a_condition_is_named_and_its_formula_takes_it_off(rng):
    values, subject = two_levels(rng, [8] * 15)
    is_fast = rng.random(len(subject)) < 0.5
    response = rng.normal(4, 2, 15)[subject]  # each subject's own
    labels = {"subject": subject, "pace": np.where(is_fast, "fast", "slow"), "trial": np.arange(len(subject)) % 8}
    changed = curves(values + np.outer(is_fast * response, SHAPES[1]), **labels)
    clean = funcreg.components(curves(values, **labels))
    assert clean.summary["conditions"] == {}
    mixed = funcreg.components(changed)
    assert list(mixed.summary["conditions"]) == ["pace"]
    assert warned(mixed, "--formula")
    apart = funcreg.components(changed, formula="pace")
    assert apart.summary["conditions"] == {}
    np.testing.assert_allclose(apart.reliability()["within_sd"], clean.reliability()["within_sd"], rtol=0.15)


def test_one_curve_a_condition_gives_the_consistency_icc(rng):
    values, subject = two_levels(rng, [3] * 10)
    visit = np.tile(["a", "b", "c"], 10)
    table = funcreg.components(curves(values, subject=subject, visit=visit), formula="visit").reliability()
    cells = values.reshape(10, 3, -1)
    error = ((cells - cells.mean(0) - cells.mean(1, keepdims=True) + cells.mean((0, 1))) ** 2).sum((0, 1)) / 18
    rows = 3 * cells.mean(1).var(0, ddof=1)
    np.testing.assert_allclose(table["icc"], ((rows - error) / (rows + 2 * error)).clip(0), atol=1e-9)


def test_what_cannot_be_told_is_said(rng):
    with pytest.raises(funcreg.InputError, match="all the same"):
        funcreg.components(curves(np.tile(SHAPES[0], (8, 1))), copies="keep")
    with pytest.raises(funcreg.InputError, match="--subject"):
        funcreg.components(curves(noise(rng, 12))).reliability()
    with pytest.raises(funcreg.InputError, match="--target-icc"):
        funcreg.components(curves(noise(rng, 12)), target_icc=90)
    result = funcreg.components(curves(noise(rng, 12), subject=np.arange(12).clip(1)))
    assert warned(result, "not split")
    result = funcreg.components(curves(noise(rng, 3)))
    assert len(result.shares()) <= 2
    assert warned(result, "another sample")


def test_the_command_writes_a_report_that_reopens_whole(tmp_path):
    out = tmp_path / "out"
    main(["components", str(DATA / "reaches.csv"), "--normalise", "time", "--formula", "condition", "--out", str(out)])
    fresh = funcreg.components(DATA / "reaches.csv", "condition", normalise="time")
    opened = funcreg.load(out)
    assert opened.summary == fresh.summary
    assert repr(opened) == repr(fresh)
    for name, table in fresh.tables().items():
        pd.testing.assert_frame_equal(opened.tables()[name], table, check_dtype=False)
        assert len(pd.read_csv(out / f"{name}.csv")) == len(table)
    page = (out / "report.html").read_text()
    assert "Spearman-Brown" in page
    assert str(DATA) not in page
    assert {"modes-within", "shares", "scores-between", "reliability"} <= {
        file.stem for file in (out / "figures").iterdir()
    }
    with pytest.raises(funcreg.InputError, match="decomposition, and no fit"):
        funcreg.predict(out, DATA / "reaches.csv")
