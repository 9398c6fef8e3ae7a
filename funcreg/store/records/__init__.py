"""The record of each kind of fit: one function writes it, and one reads it.

The keys here are the format, so a class may change freely as long as these functions keep to them.
"""

from pkgutil import resolve_name

from funcreg.numerics.stored import State
from funcreg.results.result import Result
from funcreg.store.files import Record
from funcreg.store.records.kinds import from_record, to_record

# For each class of result that can be opened again: the kind that its record states, and where that Kind is.
# A Kind is imported only when it is needed, and a saved file can choose only among these.
SAVED_RESULTS = {
    "CurveFit": ("curve response", "funcreg.store.records.curve_fit:CURVE_FIT"),
    "CountFit": ("event curves", "funcreg.store.records.count_fit:COUNT_FIT"),
    "ScalarFit": ("scalar response", "funcreg.store.records.scalar_fit:SCALAR_FIT"),
    "ImageFit": ("scalar response on images", "funcreg.store.records.image_fit:IMAGE_FIT"),
    "OutcomeFit": ("classes or times", "funcreg.store.records.scalar_fit:OUTCOME_FIT"),
    "SurfaceFit": ("curves from curves", "funcreg.store.records.surface_fit:SURFACE_FIT"),
    "Alignment": ("alignment", "funcreg.store.records.alignment:ALIGNMENT"),
    "Components": ("components", "funcreg.store.records.components:COMPONENTS"),
}


def record_of(result: Result) -> State | None:
    """None for a result that is saved as tables alone."""
    if type(result).__name__ not in SAVED_RESULTS:
        return None
    _, home = SAVED_RESULTS[type(result).__name__]
    return to_record(result, [resolve_name(home)])


def result_from(record: Record) -> Result:
    home_of_kind = dict(SAVED_RESULTS.values())
    result: Result = from_record(record, [resolve_name(home_of_kind[record["kind"]])])
    return result
