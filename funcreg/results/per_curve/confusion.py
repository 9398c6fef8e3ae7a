"""The peak of the mean curve is not the mean of the peaks, and whoever asks for the one is told of the other."""

from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.results.features import FEATURES, Feature, check_feature, name_of_feature


def tell_apart(term: str, feature: Feature | None, journal: Journal) -> Feature:
    """The feature in a call of `fit.feature`, once the caller knows which of the two that gives."""
    if feature is None:
        name = term if str(term) in FEATURES else "peak"
        raise InputError(
            f'Say which you mean: fit.per_curve("{name}") is the mean of each single curve\'s {name}, and '
            f'fit.feature(term, "{name}") is the {name} of a term\'s mean curve.'
        )
    check_feature(feature)
    # The area under the mean is the mean of the areas.
    if feature != "area":
        name = name_of_feature(feature)
        argument = name if callable(feature) else f'"{name}"'
        journal.warn(
            f"fit.feature gives the {name} of the mean curve, or of a difference or slope between mean curves. "
            f"For the mean of each single curve's {name}, use fit.per_curve({argument})."
        )
    return feature
