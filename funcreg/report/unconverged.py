"""The line on every figure of a result whose sampler did not converge. A figure travels without its report."""

from matplotlib.figure import Figure

from funcreg.report.house_style import LABEL_SIZE
from funcreg.report.margins import EDGE, text_height

MARK = "The sampler did not converge: do not trust this figure."  # fits a journal's column
MARK_COLOUR = "#B00020"


def mark_unconverged(figure: Figure) -> None:
    """Beneath the panels, before the margins are set. The figure grows by the line."""
    figure.set_figheight(figure.get_figheight() + text_height(MARK))
    height = EDGE / figure.get_figheight() if figure.get_layout_engine() is None else None
    figure.supxlabel(MARK, y=height, size=LABEL_SIZE, color=MARK_COLOUR)
