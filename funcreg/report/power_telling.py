"""The words and the figure for a planned study."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from funcreg.assess.power.pilot import N_STUDIES
from funcreg.assess.power.plan import PILOT_LEVEL, SIZES, Plan
from funcreg.report.numbers import number, percent
from funcreg.report.telling import Telling

if TYPE_CHECKING:
    from funcreg.report.drawing import Drawing


@dataclass(frozen=True)
class PlanTelling(Telling):
    plan: Plan

    def has_converged(self) -> bool:
        return bool(self.plan["converged"])

    def text(self) -> str:
        return f"{self._answer()}\n\n{self._methods()}"

    def drawings(self) -> "Iterator[Drawing]":
        from funcreg.report.assessment_figures import power_by_size

        yield power_by_size(self.plan.table, self.plan["target"], self.plan["n_needed"], self._units(), PILOT_LEVEL)

    def _answer(self) -> str:
        plan = self.plan
        aim = f"To find {self._effect()} in {percent(plan['target'])} of studies"
        if plan["n_needed"] is None:
            return f"{aim}, {SIZES[-1]:,} {self._units()} are not enough."
        fewest, most = plan["n_needed_range"]
        return (
            f"{aim}, take {plan['n_needed']} {self._units()}.\n"
            f"A pilot of {plan['n_units']} tells the spread only roughly, so the true need may be from {fewest} to "
            f"{most or f'over {SIZES[-1]:,}'} ({percent(PILOT_LEVEL)} range)."
        )

    def _methods(self) -> str:
        plan = self.plan
        trials = ", each with as many curves as in the pilot" if plan["groupings"] else ""
        return (
            f"Methods: power was estimated with funcreg from a pilot of {plan['n_curves']} curves. At each sample "
            f"size, {N_STUDIES:,} studies were simulated by resampling the residual curves of the pilot's "
            f"{plan['n_units']} independent units{trials}, and adding the effect. A study counted if its "
            f"{percent(plan['level'])} simultaneous band excluded zero, on the right side, where the effect lay."
        )

    def _effect(self) -> str:
        plan = self.plan
        size = "the pilot's own effect" if plan["effect"] is None else f"an effect of {number(plan['effect'])}"
        words = [size, f"in '{plan['term']}'" if plan["term"] else "between two groups"]
        if plan["effect_channel"]:
            words.append(f"on {plan['effect_channel']}")
        if plan["effect_between"]:
            words.append("from {:g} to {:g}".format(*plan["effect_between"]))
        return " ".join(words)

    def _units(self) -> str:
        unit = self.plan["unit"]
        units = "subjects" if unit in (None, "subject") else f"levels of '{unit}'"
        return f"{units} in each of {self.plan['n_groups']} groups" if self.plan["n_groups"] > 1 else units
