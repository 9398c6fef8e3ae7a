import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.models.curve.bands import multipliers
from funcreg.results.result import FORMAT
from funcreg.store.records import SAVED_RESULTS
from tests.helpers import ROOT
from tests.saved_fits import SAVED, answer_for_new_data, examples

OF_FORMAT_1 = sorted(SAVED.glob("format-1/*"))
OF_LATER_FORMATS = sorted(set(SAVED.glob("*/*")) - set(OF_FORMAT_1))
# These come from a seeded simulation in single precision, whose last digits depend on the processor.
SIMULATED = ["band_lower", "band_upper", "mean_band_lower", "mean_band_upper"]
LIMITS = ["lower", "upper", *SIMULATED]


def assert_matches(table, file, simulated=()):
    stored = pd.read_csv(file)
    # Later columns come after those of the release.
    assert list(table.columns)[: stored.shape[1]] == list(stored.columns)
    for name, column in stored.items():
        if name in simulated:
            np.testing.assert_allclose(table[name] - table["mean"], column - stored["mean"], rtol=0.03, err_msg=name)
        elif column.dtype.kind in "fi":
            np.testing.assert_allclose(table[name].astype(float), column, rtol=1e-6, atol=1e-9, err_msg=name)
        else:
            assert table[name].tolist() == column.tolist(), name


def assert_predicts_as_before(fit, folder):
    predicted = fit.predict(folder / "new.csv")
    if fit.summary["model"] == "adaptive":
        # Its limits are worked out afresh from the saved residuals, by today's rule.
        stored = pd.read_csv(folder / "predicted.csv")
        for name in LIMITS:
            ratio = (predicted[name] - predicted["mean"]).mean() / (stored[name] - stored["mean"]).mean()
            assert 0.5 < ratio < 2, name
        predicted = predicted.assign(**stored[LIMITS])
    assert_matches(predicted, folder / "predicted.csv", SIMULATED)


def name_of(folder):
    return f"{folder.parent.name}-{folder.name}"


@pytest.mark.parametrize("folder", OF_LATER_FORMATS, ids=name_of)
def test_every_later_result_opens_with_the_same_answers(folder, tmp_path):
    funcreg.load(folder).save(tmp_path, no_plots=True)
    result = funcreg.load(tmp_path)
    tables = result.tables()
    for name in {file.stem for file in folder.glob("*.csv")} - {"new", "predicted"}:
        assert_matches(tables[name], folder / f"{name}.csv")
    stored = json.loads((folder / "summary.json").read_text()) | {"format": FORMAT}
    assert stored.items() <= (result.summary | {"format": FORMAT}).items()
    if not isinstance(result, funcreg.Components):
        simulated = LIMITS if isinstance(result, funcreg.CurveFit | funcreg.SurfaceFit) else ()
        assert_matches(answer_for_new_data(result, folder), folder / "predicted.csv", simulated)


def test_every_kind_of_result_has_a_saved_example_whose_keys_are_documented():
    records = [json.loads(file.read_text()) for file in SAVED.glob(f"format-{FORMAT}/*/fit.json")]
    assert {record["fit"]["kind"] for record in records} == {kind for kind, _ in SAVED_RESULTS.values()}
    assert undocumented_keys(records) == []


@pytest.mark.parametrize("folder", OF_FORMAT_1, ids=name_of)
def test_every_fit_of_format_1_opens_whole(folder, tmp_path):
    opened = funcreg.load(folder)
    opened.save(tmp_path)
    for fit in (opened, funcreg.load(tmp_path)):
        tables = fit.tables()
        for name in {file.stem for file in folder.glob("*.csv")} - {"new", "predicted"}:
            assert_matches(tables[name], folder / f"{name}.csv")
        assert_predicts_as_before(fit, folder)
        stored = json.loads((folder / "summary.json").read_text()) | {"format": FORMAT}
        assert stored.items() <= fit.summary.items()
        for term in fit.terms:
            curve, draws = fit.curve(term), fit.draws(term).reshape(2000, -1)
            assert (np.abs(draws.mean(0) - curve["mean"]) < 0.1 * curve["sd"]).all()
            np.testing.assert_allclose(draws.std(0), curve["sd"], rtol=0.15)
    assert opened.posterior.account.description in (tmp_path / "report.html").read_text().replace("&#39;", "'")
    assert len(list((tmp_path / "figures").iterdir())) >= 3


@pytest.mark.parametrize("kind", examples())
def test_a_new_fit_is_the_same_once_it_is_opened(kind, tmp_path):
    function, data, options, new = examples()[kind]
    fit = function(data, out=tmp_path, no_plots=True, method="laplace", **options)
    opened = funcreg.load(tmp_path)
    assert (opened.summary, repr(opened)) == (fit.summary, repr(fit))
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(opened.tables()[name], table, check_exact=True)
    pd.testing.assert_frame_equal(opened.predict(new), fit.predict(new), rtol=1e-3)
    np.testing.assert_allclose(opened.draws(fit.terms[-1]), fit.draws(fit.terms[-1]), atol=1e-9)

    assert undocumented_keys(json.loads((tmp_path / "fit.json").read_text())) == []


def undocumented_keys(record):
    page = (ROOT / "docs" / "saved-fits.md").read_text()
    return [key for key in keys_of(record) if f"`{key}`" not in page]


def keys_of(value):
    if isinstance(value, dict):
        return set(value) | keys_of(list(value.values()))
    return {key for item in value for key in keys_of(item)} if isinstance(value, list) else set()


def test_a_saved_fit_keeps_its_bands_and_draws_when_the_rule_changes(monkeypatch):
    folder = SAVED / "format-1" / "comparison"
    before = funcreg.load(folder)
    draws = before.draws(before.terms[-1])
    monkeypatch.setattr(multipliers, "_quantiles", lambda largest, level: np.full(len(largest), 99.0))
    after = funcreg.load(folder)
    assert_matches(after.curves(), folder / "curves.csv")
    np.testing.assert_array_equal(after.draws(after.terms[-1]), draws)


def test_a_name_cannot_pass_for_a_key_of_the_format(rng, tmp_path):
    values = rng.standard_normal((30, 8))
    data = funcreg.Curves(values, None, {"y": values.sum(1), "array": rng.standard_normal(30)})
    fit = funcreg.fit_scalar_on_function(data, "y ~ 0 + A(x) + array", method="laplace", out=tmp_path, no_plots=True)
    assert funcreg.load(tmp_path).parameters().equals(fit.parameters())


def test_predicting_needs_no_stan():
    folder = SAVED / "format-1" / "gaussian"
    script = "import sys; sys.modules['cmdstanpy'] = None; import funcreg; print(len(funcreg.predict(*sys.argv[1:])))"
    assert subprocess.check_output([sys.executable, "-c", script, folder, folder / "new.csv"], text=True) == "2\n"


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("fit.json", lambda content: content[:200], "damaged"),
        ("fit.json", lambda content: b"[]", "damaged"),
        ("fit.json", lambda content: content.replace(b"0.95", b"0.5"), "damaged"),
        ("fit.json", lambda content: content.replace(b'"format": %d' % FORMAT, b'"format": 99'), "Upgrade funcreg"),
        ("arrays.npz", lambda content: content[:-300], "damaged"),
        ("arrays.npz", lambda content: (SAVED / "format-1" / "mean" / "arrays.npz").read_bytes(), "damaged"),
    ],
)
def test_damaged_and_newer_fits_are_refused(mean_fit, tmp_path, file, damage, message):
    mean_fit.save(tmp_path, no_plots=True)
    (tmp_path / file).write_bytes(damage((tmp_path / file).read_bytes()))
    with pytest.raises(funcreg.InputError, match=message):
        funcreg.load(tmp_path)


@pytest.mark.parametrize("saved_format", [1, FORMAT])
def test_one_flipped_bit_gets_a_message(rng, tmp_path, saved_format):
    """In format 1, a bit that means nothing, such as one of the archive's dates, may pass."""
    released = SAVED / "format-1" / "rotation"
    fit = funcreg.load(released)
    if saved_format == 1:
        shutil.copytree(released, tmp_path, dirs_exist_ok=True)
    else:
        fit.save(tmp_path, no_plots=True)
    whole = (tmp_path / "arrays.npz").read_bytes()
    # The first array's headers, the archive's directory, and anywhere.
    for position in [*range(190), *range(-120, 0), *rng.integers(len(whole), size=40)]:
        damaged = bytearray(whole)
        damaged[position] ^= 1 << rng.integers(8)
        (tmp_path / "arrays.npz").write_bytes(damaged)
        try:
            opened = funcreg.load(tmp_path)
        except funcreg.InputError as error:
            assert "damaged" in str(error)
        else:
            assert saved_format == 1 and opened.parameters().equals(fit.parameters())
