"""What a model's account says where the predictor is an image."""

from dataclasses import replace

from funcreg.models.posterior import Account
from funcreg.numerics.domains import Image


def for_images(account: Account, domain: Image, further: list[str]) -> Account:
    """`further` are the sentences that follow the one on the prior."""
    height, width = domain.shape
    down, across = domain.lengths
    prior = (
        f"The coefficients of the {height} x {width} pixels had a squared-exponential Gaussian-process prior, in its "
        f"{domain.n_steps:,} leading eigenvectors. Its length scales, {down:.2g} pixels down and {across:.2g} across, "
        "were fixed at their posterior mode under a linear model of the response."
    )
    taus = {name: "size of a typical pixel's coefficient" for name in account.meanings if name.startswith("tau")}
    return replace(
        account,
        description=" ".join([prior, *further]),
        meanings=account.meanings | taus,
        bands=account.bands.replace("curve", "image"),
    )
