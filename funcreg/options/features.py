"""The options for features of single curves."""

from dataclasses import dataclass

from funcreg.options.declaring import Group, Option


@dataclass(frozen=True, kw_only=True)
class FeatureOptions(Group):
    """Features of single curves"""

    per_curve: tuple[str, ...] = Option(
        "Also analyse each single curve's peak, peak_time, trough, trough_time, area or range.", "FEATURE", repeats=True
    ).with_default()
