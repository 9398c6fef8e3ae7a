"""How often an image's band holds the whole template: python -m benchmarks.images"""

import logging
from dataclasses import dataclass

import click
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

import funcreg
from benchmarks.scoring import band_holds
from funcreg.results.image_fit import ImageFit

NOTHING = 0.01  # of the peak: a region on a pixel with less is false
LOGISTIC_SD = 2  # about the noise with which a Gaussian response says as much as a yes-or-no one


@dataclass(frozen=True, kw_only=True)
class Study:
    side: int
    n_rows: int
    signal: float  # the template's length, over the noise's sd
    is_binary: bool = False
    blur: float = 0  # the sd, in pixels, over which the stimuli are smoothed

    def sample(self, rng: np.random.Generator, template: np.ndarray) -> funcreg.Images:
        values = gaussian_filter(rng.standard_normal((self.n_rows, *template.shape)), (0, self.blur, self.blur))
        values /= values.std()
        drive = (values * template).sum((1, 2))
        y = drive > rng.logistic(size=self.n_rows) if self.is_binary else rng.normal(drive, LOGISTIC_SD)
        return funcreg.Images(values, {"y": y})


STUDIES = {
    "Gaussian, 200": Study(side=16, n_rows=200, signal=1),
    "Gaussian, 2,000": Study(side=16, n_rows=2000, signal=1),
    "binary, 500": Study(side=16, n_rows=500, signal=1, is_binary=True),
    "binary, 3,000": Study(side=16, n_rows=3000, signal=0.7, is_binary=True),
    "blurred stimuli, 600": Study(side=16, n_rows=600, signal=0.4, blur=0.8),
    "32 x 32, 2,000": Study(side=32, n_rows=2000, signal=0.5),
}


def templates(side: int) -> dict[str, np.ndarray]:
    """Each of length 1, but for the last."""
    s, t = (np.mgrid[:side, :side] + 0.5) / side

    def blob(row: float, column: float, sd: float) -> np.ndarray:
        return np.exp(-0.5 * ((s - row) ** 2 + (t - column) ** 2) / sd**2)

    from_middle = np.abs([s - 0.5, t - 0.5])
    shapes = {
        "blob": blob(0.4, 0.55, 0.12),
        "Gabor": blob(0.5, 0.5, 0.17) * np.sin(2 * np.pi * (2 * s + t)),
        "two blobs": blob(0.3, 0.35, 0.13) + 0.6 * blob(0.78, 0.7, 0.06),
        "blob and dot": blob(0.6, 0.6, 0.15) - 1.2 * blob(0.22, 0.28, 0.025),
        "disc": 1.0 * (np.hypot(s - 0.45, t - 0.5) < 0.26),
        "cross": 1.0 * ((from_middle.min(0) < 0.12) & (from_middle.max(0) < 0.37)),
    }
    return {name: shape / np.linalg.norm(shape) for name, shape in shapes.items()} | {"none": np.zeros((side, side))}


def trial(study: Study, template: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    fit = funcreg.fit_scalar_on_function(study.sample(rng, template), "y ~ A(x)", method="laplace")
    assert isinstance(fit, ImageFit)
    surface = fit.surface("x")
    truth = template.ravel()
    sign = (surface["band_lower"] > 0).astype(int) - (surface["band_upper"] < 0)
    found: dict[str, float] = {
        "holds": band_holds(surface, truth),
        "false region": ((sign != 0) & (sign * truth <= NOTHING * truth.max())).any(),
    }
    if not truth.any():
        return found
    in_regions = (truth[sign != 0] ** 2).sum() / (truth**2).sum()
    return found | {"in regions": in_regions, "correlation": np.corrcoef(surface["mean"], truth)[0, 1]}


@click.command(help=__doc__)
@click.option("--repeats", default=6, help="Of each template in each study.")
@click.option("--seed", default=1)
def main(repeats: int, seed: int) -> None:
    logging.getLogger("funcreg").setLevel(logging.ERROR)
    rng = np.random.default_rng(seed)
    trials = pd.DataFrame(
        {"study": name, "template": shape} | trial(study, LOGISTIC_SD * study.signal * template, rng)
        for name, study in STUDIES.items()
        for shape, template in templates(study.side).items()
        for _ in range(repeats)
    )
    for by in ("template", "study"):
        means = trials.groupby(by, sort=False).mean(numeric_only=True)
        click.echo(means.to_string(float_format="{:.2f}".format) + "\n")


if __name__ == "__main__":
    main()
