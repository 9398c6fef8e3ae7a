import csv
import re

import arviz
import pytest

from tests.helpers import curves, noise, quick_comparison

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$\\bad{$ & co"]


def test_labels_stay_text_in_the_page_the_figures_and_the_tables(rng, tmp_path):
    values = noise(rng, 15)
    values[::3] += 5
    fit = quick_comparison(curves(values, **{"@g": HOSTILE * 5}), "`@g`", out=tmp_path, figure_format="svg")
    for page in (
        (tmp_path / "report.html").read_text(),
        fit._repr_html_(),
        (tmp_path / "figures/curves.svg").read_text(),
    ):
        assert "<script" not in page
        assert "&lt;script&gt;" in page
    for file in tmp_path.glob("*.csv"):
        cells = [cell for row in csv.reader(file.read_text().splitlines()) for cell in row]
        assert not any(cell.startswith(("=", "@", "+")) for cell in cells), file.name


def test_the_report_answers_first_and_needs_no_network(spectra_fit, tmp_path):
    spectra_fit.save(tmp_path, figure_format="pdf")
    page = (tmp_path / "report.html").read_text()
    assert re.findall("<h2>(.*?)</h2>", page) == [
        "Answer",
        "Figures",
        "Regions",
        "What was read",
        "Model and priors",
        "Sampler",
        "Methods",
    ]
    assert "More x predicts a higher moisture" in page and "seed 1" in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert (tmp_path / "figures" / "beta.pdf").read_bytes().startswith(b"%PDF")


def test_figures_carry_the_users_names_and_units(spectra_fit):
    (axes,) = spectra_fit.plot()["beta"].axes
    assert "nm" in axes.get_xlabel() and "moisture" in axes.get_ylabel()


def test_arviz_agrees_with_the_parameters(mean_fit):
    data = mean_fit.to_arviz()
    assert data.posterior["mean"].dims == ("chain", "draw", "channel", "t")
    theirs = arviz.summary(data, var_names=["alpha", "rho", "sigma", "delta"], round_to="none")
    assert theirs["r_hat"].tolist() == pytest.approx(mean_fit.parameters()["rhat"].tolist())
    assert arviz.plot_forest(data, var_names="rho")[0].has_data()
