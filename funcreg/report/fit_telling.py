"""What is said of every fit: its answers, and a paragraph that could go into a paper."""

import textwrap
from abc import abstractmethod

from funcreg.curves.names import SUBJECT, special
from funcreg.engine.verdict import Verdict
from funcreg.errors import counted, listing
from funcreg.formula.terms import Term
from funcreg.report.numbers import number, percent, readable
from funcreg.report.page import Picture, Section, prior_in_words, rendered
from funcreg.report.sentences import effect_sentence, mean_sentence, reference_in_words
from funcreg.report.telling import LINE_WIDTH, MOST_PRINTED, ReportTelling, hanging_lines
from funcreg.results.fit import Fit, Provenance


class FitTelling(ReportTelling):
    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def has_converged(self) -> bool:
        return self.fit.posterior.account.verdict.converged

    @abstractmethod
    def data_in_words(self) -> str:
        """The start of the methods paragraph, which the posterior's own words follow."""

    def sections(self) -> list[Section]:
        return []

    def further_methods(self) -> list[str]:
        """The methods paragraph's sentences on what only this kind of fit has."""
        return []

    def directions(self, term: Term) -> tuple[str, str]:
        """What it means for a term to lie above zero, and below."""
        return "above zero", "below zero"

    def mean_in_words(self, term: Term) -> str:
        return mean_sentence(self.fit, term, channel=0)

    def size(self, row: str) -> str:
        return size_in_words(self.fit.provenance, row)

    def sentences(self) -> dict[str, str]:
        """Each term's. Where there are effects, the means behind them are left to the figures."""
        fit = self.fit
        if fit.provenance.prior_only:
            return {
                term.name: f"The prior has a standard deviation of about {number(fit.estimate(term).sd.mean())}."
                for term in fit.reported
            }
        if not fit.effects:
            return {term.name: self.mean_in_words(term) for term in fit.reported}
        regions = fit.regions()
        return {
            term.name: effect_sentence(fit, term, regions[regions["term"] == term.name], *self.directions(term))
            for term in fit.effects
        }

    def model_in_words(self) -> str:
        return f"{self.data_in_words()} {self.fit.posterior.account.description}"

    def methods(self) -> str:
        provenance = self.fit.provenance
        account = self.fit.posterior.account
        sampling = _sampling_in_words(account.verdict, account.n_chains, provenance.prior_only)
        has_pairs = any(term.kind == "difference" for term in self.fit.reported)
        pairs = ", and they hold all pairs of a factor together" if has_pairs else ""
        sentences = [self.model_in_words(), sampling, f"{percent(provenance.level)} {account.bands}{pairs}."]
        if self.fit.effects:
            sentences.append(f"An effect is reported where its band excludes {reference_in_words(self.fit)}.")
        if provenance.equivalent_within:
            sentences.append(f"Equivalence is reported where the band lies within ±{provenance.equivalent_within:g}.")
        sentences += self.further_methods()
        return " ".join([*sentences, f"Software: {software_in_words(provenance)}."])

    def text(self) -> str:
        fit = self.fit
        lines = self._named_sentences()
        if len(lines) > MOST_PRINTED:
            lines[MOST_PRINTED:] = [f"{len(lines) - MOST_PRINTED} more terms are in curves.csv and the report."]
        tables = [fit.regions()]
        if fit.posterior.account.prints_parameters:
            tables.append(fit.parameters())
        printed = [readable(table).to_string(index=False, max_rows=MOST_PRINTED) for table in tables if len(table)]
        for section in self.sections():
            printed.append(textwrap.fill(f"{section.title}. {section.words}", LINE_WIDTH))
            printed.append(section.table.to_string(index=False, max_rows=MOST_PRINTED))
        answer = hanging_lines(lines + self.facts())
        return "\n\n".join([self.heading(), answer, *printed, fit.posterior.account.verdict.sentence])

    def html(self) -> str:
        return rendered("notebook.html", **self._answer(), **self._tables())

    def page(self, pictures: list[Picture]) -> str:
        provenance = self.fit.provenance
        account = self.fit.posterior.account
        return self._filled(
            "report.html",
            pictures,
            path=provenance.source,
            notes=provenance.notes,
            model=self.model_in_words(),
            priors=[(name, prior_in_words(prior), account.meanings[name]) for name, prior in account.priors.items()],
            **self._tables(),
        )

    def _tables(self) -> dict[str, object]:
        """What follows the answer, in the report and in a notebook."""
        fit = self.fit
        return {
            "sections": self.sections(),
            "warnings": fit.provenance.warnings,
            "regions": readable(fit.regions()) if fit.effects else None,
            "parameters": readable(fit.parameters()),
            "verdict": fit.posterior.account.verdict.sentence,
        }


def size_in_words(provenance: Provenance, row: str) -> str:
    size = counted(provenance.n_curves, row)
    if not provenance.groupings:
        return size
    if len(provenance.groupings) == 1 and special(provenance.groupings, SUBJECT):
        return f"{size} from {counted(provenance.n_units, 'subject')}"
    return f"{size}, grouped by {listing(f'{name} ({n:,})' for name, n in provenance.groupings.items())}"


def software_in_words(provenance: Provenance) -> str:
    """Stan has no version where nothing needed sampling."""
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items() if version)
    return f"{versions}; seed {provenance.seed}"


def _sampling_in_words(verdict: Verdict, n_chains: int, prior_only: bool) -> str:
    subject = "The likelihood was left out. The prior" if prior_only else "The posterior"
    if verdict.method == "exact":
        return "No parameter needed sampling."
    if verdict.method == "laplace":
        return (
            f"{subject} of the scale parameters was approximated at its mode by Laplace's method "
            f"({verdict.n_draws:,} draws)."
        )
    return (
        f"{subject} was sampled with the No-U-Turn sampler in {n_chains} chains ({verdict.n_draws:,} draws; "
        f"R-hat at most {verdict.rhat:.3f}, effective sample size at least {verdict.ess:,.0f}, "
        f"{verdict.divergences} divergent)."
    )
