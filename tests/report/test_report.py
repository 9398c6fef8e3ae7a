import csv
import re
from dataclasses import replace

import arviz
import numpy as np
import pandas as pd

import funcreg
from funcreg.report.tellings import telling_of
from tests.helpers import curves, noise, quick_comparison, quick_mean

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
        "More figures",
        "What was read",
        "Model and priors",
        "Sampler",
        "Methods",
    ]
    assert "More x predicts a higher moisture" in page and "seed 1" in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert (tmp_path / "figures" / "beta.pdf").read_bytes().startswith(b"%PDF")


def test_the_figure_of_beta_shows_its_table(spectra_fit):
    axes, below = spectra_fit.plot()["beta"].axes
    curve, regions = spectra_fit.curve(), spectra_fit.regions()
    assert below.get_xlabel() == "wavelength (nm)"
    assert axes.get_ylabel().replace("\n", " ") == "effect of the curve on moisture, per nm"
    np.testing.assert_allclose(axes.lines[-1].get_xydata(), curve[["t", "mean"]])
    for shading, ends in zip(axes.collections, [["band_lower", "band_upper"], ["lower", "upper"]], strict=True):
        outline = pd.DataFrame(shading.get_paths()[0].vertices).groupby(0)[1]
        np.testing.assert_allclose(outline.agg(["min", "max"]), curve[ends])
    # A marked stretch reaches half a step of 6 nm beyond its first and last points.
    marked = [(patch.get_x() + 3, patch.get_x() + patch.get_width() - 3) for patch in axes.patches]
    assert len(regions) > 0
    np.testing.assert_allclose(marked, regions[["start", "end"]])


def test_arviz_gets_every_parameter_and_curve_chain_by_chain(mean_fit):
    data = mean_fit.to_arviz()
    ours = mean_fit.parameters().set_index("name")
    theirs = arviz.summary(data, var_names=list(ours.index), round_to="none")
    np.testing.assert_allclose(theirs[["mean", "sd", "r_hat"]], ours[["mean", "sd", "rhat"]])
    np.testing.assert_allclose(theirs["ess_bulk"], ours["ess"], rtol=0.1)
    draws, curve = data.posterior["mean"], mean_fit.curve()
    assert dict(draws.sizes) == {"chain": 4, "draw": 500, "channel": 1, "t": 25}
    np.testing.assert_array_equal(draws["t"], curve["t"])
    np.testing.assert_array_equal(draws.isel(chain=1), mean_fit.draws()[500:1000])


def test_the_methods_of_a_norm_name_only_the_software_that_ran(rng):
    norm = quick_mean(curves(noise(rng, 12)))
    unsampled = replace(norm, provenance=replace(norm.provenance, versions={"funcreg": "1.0", "Stan": ""}))
    methods = telling_of(funcreg.compare(unsampled, curves(noise(rng, 2)))).methods()
    assert methods.endswith("Software of the norm: funcreg 1.0; seed 1.")
