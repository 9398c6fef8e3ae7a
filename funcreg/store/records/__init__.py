"""The record of each kind of fit: one function writes it, and one reads it.

The keys here are the format, so a class may change freely as long as these functions keep to them.
"""

from funcreg.results.fit import Fit
from funcreg.store.records.count_fit import COUNT_FIT
from funcreg.store.records.curve_fit import CURVE_FIT
from funcreg.store.records.kinds import Kind
from funcreg.store.records.scalar_fit import SCALAR_FIT
from funcreg.store.records.surface_fit import SURFACE_FIT

KINDS_OF_FIT: list[Kind[Fit]] = [CURVE_FIT, COUNT_FIT, SCALAR_FIT, SURFACE_FIT]
