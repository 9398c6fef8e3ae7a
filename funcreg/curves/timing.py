"""The channel that aligning adds: how much later than on average each point of a curve comes."""

from funcreg.curves.trajectories import Trajectories
from funcreg.numerics.warps import Axis

TIMING = "timing"


def axis_of(curves: Trajectories) -> Axis:
    holes = curves.continuity.holes
    if curves.period and not curves.continuity.is_closed:
        holes += ((float(curves.t[-1]), float(curves.t[0]) + curves.period),)
    return Axis(t=curves.t, period=curves.period, holes=holes)
