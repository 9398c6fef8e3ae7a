"""The words for a fit of curves of counts, or of 0 and 1."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from funcreg.formula.terms import Term
from funcreg.report.curve_telling import MOST_DESCRIBED_CHANNELS, CurveTelling
from funcreg.report.numbers import number, percent, place
from funcreg.results.count_fit import RISK_FOR_THE_BAND, CountFit

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing


class CountTelling(CurveTelling):
    fit: CountFit
    test_in_words = (
        "Each term's p-value is the smallest risk at which its band or its average over the axis excludes zero, with "
        f"{percent(RISK_FOR_THE_BAND)} of the risk given to the band."
    )

    def facts(self) -> list[str]:
        posterior = self.fit.posterior
        per_point = ", in events for each point of a curve" if posterior.link.family == "poisson" else ""
        return [f"Means and effects are those of the {posterior.quantity}{per_point}.", *super().facts()]

    def likelihood_in_words(self) -> str:
        posterior = self.fit.posterior
        formula = self.fit.provenance.formula
        mean = f"a functional linear model in {formula}" if formula else "one curve"
        return (
            f"events with a {posterior.link.family.capitalize()} working likelihood, and {mean} for the "
            f"{posterior.link.linked_quantity}; results are given for the {posterior.quantity}"
        )

    def mean_in_words(self, term: Term) -> str:
        axes = self.fit.axes(term)
        estimate = self.fit.estimate(term)
        band = f"{percent(self.fit.provenance.level)} band"

        def value_at(channel: int, point: np.integer) -> str:
            limits = f"{number(estimate.band_lower[channel, point])} to {number(estimate.band_upper[channel, point])}"
            return f"{number(estimate.mean[channel, point])} at {place(axes.t[point])} ({band} {limits})"

        return " ".join(
            f"The {label} runs from a low of {value_at(channel, mean.argmin())} "
            f"to a high of {value_at(channel, mean.argmax())}."
            for channel, (label, mean) in enumerate(zip(axes.channel_labels[:MOST_DESCRIBED_CHANNELS], estimate.mean))
        )

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.count_figures import count_drawings

        return count_drawings(self.fit)
