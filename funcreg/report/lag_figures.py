"""A stretch of a recording, beside what its filter makes of it."""

import numpy as np

from funcreg.report.drawing import (
    BLUE,
    Drawing,
    explain,
    label,
    panels,
)
from funcreg.report.house_style import WIDTH
from funcreg.results.scalar_fit import ScalarFit

MOST_SHOWN_STEPS = 300
PANEL_HEIGHT = 1.2  # inches


def recording_drawing(fit: ScalarFit) -> Drawing:
    shown = fit.in_sample.head(MOST_SHOWN_STEPS)
    steps = np.arange(len(shown)) + 1
    columns = list(dict.fromkeys(field.function for field in fit.predictors.fields))
    figure, (*above, last) = panels(len(columns) + 1, n_columns=1, height=PANEL_HEIGHT, width=WIDTH)
    for axes, column in zip(above, columns):
        axes.plot(steps, fit.predictors.training[column].head(len(shown)), color="0.3", lw=0.6)
        label(axes, "", column)
    (observed,) = last.plot(steps, shown["observed"], ".", color="black", ms=2.5)
    (fitted,) = last.plot(steps, shown["fitted"], color=BLUE, lw=0.9)
    label(last, "time step, among those fitted", fit.response.name)
    explain(figure, {f"observed {fit.response.name}": observed, "fitted mean": fitted})
    return Drawing("recording", f"The first {len(shown)} time steps that were fitted.", figure)
