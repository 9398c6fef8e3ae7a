"""A fit of curves of counts, or of 0 and 1."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcreg.curves.names import UNNAMED_CHANNEL, split_unit
from funcreg.formula.terms import Term
from funcreg.models.curve.counts.posterior import CountPosterior
from funcreg.results.curve_fit import CurveFit
from funcreg.results.evidence import smallest_risk, tested_terms
from funcreg.results.fit import TermAxes

# Of a test's risk. The rest goes to the average over the axis, which finds a slight change of the whole curve.
RISK_FOR_THE_BAND = 0.75


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CountFit(CurveFit):
    posterior: CountPosterior
    has_normal_curves = False

    @property
    def estimates_rates(self) -> bool:
        return not self.posterior.on_link_scale

    def axes(self, term: Term) -> TermAxes:
        return replace(super().axes(term), channel_labels=self.labels_as(self.posterior.quantity))

    def labels_as(self, quantity: str) -> list[str]:
        """The channels' labels, as in "rate of spikes". A unit that was recorded is not the quantity's."""
        names = [split_unit(label)[0] for label in self.trajectories.channel_labels]
        return [_label(name, quantity, self.posterior.link.quantity) for name in names]

    def _p_of_terms(self) -> dict[str, float]:
        return {name: self._p_of(terms) for name, terms in tested_terms(self.design, self.reported).items()}

    def _p_of(self, terms: list[Term]) -> float:
        by_band, by_average = self.posterior.tests_of(terms, self.provenance.seed)
        return smallest_risk(
            lambda risk: by_band(RISK_FOR_THE_BAND * risk) or by_average((1 - RISK_FOR_THE_BAND) * risk)
        )

    def _peaks_as_recorded(self, regions: pd.DataFrame, channel: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Missing where no curves of one condition differ: their scatter about the fit is then the prior's doing."""
        peaks = self._response_peaks(regions, channel, point)
        if self.trajectories.is_sparse:
            return peaks
        n_values = pd.DataFrame(self.trajectories.values[:, channel, point]).groupby(self.design.cell).nunique()
        return np.where(n_values.max() > 1, peaks, np.nan)

    def _response_peaks(self, regions: pd.DataFrame, channel: np.ndarray, point: np.ndarray) -> np.ndarray:
        posterior = self.posterior
        if not posterior.on_link_scale:
            return regions["peak"].to_numpy()
        against = self.provenance.against
        reference = 0 if against is None else posterior.link.mean(np.array(against))
        curves = {term.name: posterior.on_response_scale(term) - reference for term in self.effects}
        return np.array([curves[name][place] for name, place in zip(regions["term"], zip(channel, point))])

    def _own_summary(self) -> dict[str, object]:
        scale = "link" if self.posterior.on_link_scale else "response"
        return super()._own_summary() | {"family": self.posterior.link.family, "scale": scale}


def _label(name: str, quantity: str, unlinked: str) -> str:
    """`quantity` is `unlinked`, such as "rate", or its link. A name that already says it does not say it twice."""
    if name == UNNAMED_CHANNEL:
        return quantity
    says_it = re.compile(rf"(?<![a-z]){unlinked}(?=$| of )", re.IGNORECASE)
    if not says_it.search(name):
        return f"{quantity} of {name}"
    if unlinked in quantity:
        return quantity.replace(unlinked, name)  # "log firing rate"
    return says_it.sub(quantity, name)  # "log odds of licking"
