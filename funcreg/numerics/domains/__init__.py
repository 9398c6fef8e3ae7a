"""A file for each domain of a coefficient curve, with its prior."""

from funcreg.numerics.domains.cycle import Cycle
from funcreg.numerics.domains.domain import Domain
from funcreg.numerics.domains.image import Image
from funcreg.numerics.domains.interval import Interval
from funcreg.numerics.domains.windows import Windows

DOMAINS: tuple[type[Domain], ...] = (Interval, Cycle, Windows, Image)
