"""The words for a scalar regression."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from funcreg.errors import counted
from funcreg.formula.terms import Term
from funcreg.models.scalar.fields import OBSERVED
from funcreg.models.scalar.measurements import WORDS
from funcreg.report.fit_telling import FitTelling
from funcreg.report.numbers import number, percent, readable
from funcreg.report.predictor_words import PRIOR_SHARES, averaging_in_words, group_directions, predictors_in_words
from funcreg.report.sentences import steps_in_words
from funcreg.results.scalar_fit import ScalarFit

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing

MOST_DESCRIBED_COVARIATES = 12


class ScalarTelling(FitTelling):
    fit: ScalarFit

    def heading(self) -> str:
        return f"{str(self.fit.provenance.formula).replace('`', '')}, on {self.size('row')}"

    def sentences(self) -> dict[str, str]:
        if not self.fit.provenance.prior_only:
            return super().sentences()
        return {name: self._prior_in_words(name) for name in self.fit.terms}

    def facts(self) -> list[str]:
        fit = self.fit
        if fit.provenance.prior_only:
            return []
        directions = [
            f"The data determine {counted(count, 'direction')} of beta for {name}."
            for name, count in fit.directions.items()
        ]
        loo = fit.summary["loo"]
        score = f"Leave-one-out score (elpd): {loo['elpd']:.1f}, standard error {loo['se']:.1f}; higher is better."
        scale = fit.response.family.facts(fit.response.name, fit.response.event)
        return [*self._covariates(), f"Smoothness of beta: {fit.smoothness}.", *directions, *scale, score]

    def data_in_words(self) -> str:
        fit = self.fit
        rows = WORDS.get(fit.predictors.measure, "observations")
        preparation = steps_in_words(fit.preparation.steps)
        model = (
            f"{fit.provenance.n_curves:,} {rows} were fitted by scalar-on-function regression "
            f"({fit.provenance.formula}) with {fit.response.family.likelihood_in_words(fit.response.event)}."
        )
        return " ".join([*preparation, *averaging_in_words(fit), model, *predictors_in_words(fit)])

    def directions(self, term: Term) -> tuple[str, str]:
        if term.kind == "difference":
            return group_directions(term)
        field = self.fit.predictors.field_of(term)
        if field.measure not in OBSERVED:
            return super().directions(term)
        response = self.fit.response
        outcome = response.family.outcome_in_words(response.name, response.event)
        curve = field.value_label or field.shared_name
        return f"more {curve} predicts a higher {outcome}", f"more {curve} predicts a lower {outcome}"

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.scalar_figures import scalar_drawings

        return scalar_drawings(self.fit)

    def _prior_in_words(self, term: str) -> str:
        """By quantiles, since a few draws of a heavy tail make up its standard deviation."""
        shares = sorted({*PRIOR_SHARES, self.fit.provenance.level})
        sizes = np.quantile(np.abs(self.fit.draws(term)), shares)
        parts = [f"{percent(share)} within ±{number(size)}" for share, size in zip(shares, sizes)]
        return f"Over all points, the prior has {'; '.join(parts)}."

    def _coefficient_names(self) -> list[str]:
        return self.fit.predictors.coding.names

    def _covariates(self) -> list[str]:
        # The coefficients come first among the parameters.
        coefficients = readable(self.fit.parameters()).head(len(self._coefficient_names()))
        is_intercept = coefficients["name"].str.fullmatch(r"intercept(\[.*)?")
        covariates = coefficients[~is_intercept].head(MOST_DESCRIBED_COVARIATES)
        return [
            f"The coefficient of {row['name']} is {row['mean']} "
            f"({percent(self.fit.provenance.level)} interval {row['lower']} to {row['upper']})."
            for _, row in covariates.iterrows()
        ]
