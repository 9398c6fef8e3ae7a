"""The methods paragraph of a model whose predictor is an image."""

from dataclasses import replace

from funcreg.models.posterior import Account
from funcreg.numerics.domains.image import FAR_SIZE, Image

ROOM_FOR_DETAIL = ", and are widened for edges and small spots that the prior would smooth away"


def for_images(account: Account, domain: Image, further: list[str]) -> Account:
    """`further` are the sentences that follow the one on the prior."""
    height, width = domain.shape
    down, across = domain.lengths
    spot = ""
    if domain.spot:
        row, column = domain.spot.centre
        spot = (
            f" Its size was largest about row {row:.0f}, column {column:.0f}, and fell away along each side as a bell "
            f"(sd {domain.spot.widths[0]:.2g} and {domain.spot.widths[1]:.2g} pixels) to {FAR_SIZE:g} of that; this "
            "spot was learned under the same model."
        )
    prior = (
        f"The coefficients of the {height} x {width} pixels had a squared-exponential Gaussian-process prior, in its "
        f"{domain.n_steps:,} leading eigenvectors. Its length scales, {down:.2g} pixels down and {across:.2g} across, "
        "were fixed at their posterior mode under a linear model of the response."
    )
    taus = {name: "size of a typical pixel's coefficient" for name in account.meanings if name.startswith("tau")}
    return replace(
        account,
        description=" ".join([prior + spot, *further]),
        meanings=account.meanings | taus,
        bands=account.bands.replace("curve", "image") + ROOM_FOR_DETAIL,
    )
