"""A stretch of a recording, beside what its filter makes of it."""

import numpy as np

from funcreg.report.drawing import BLUE, ORANGE, Drawing, label, legend, panels
from funcreg.results.scalar_fit import ScalarFit

MOST_SHOWN_STEPS = 300


def recording_drawing(fit: ScalarFit) -> Drawing:
    shown = fit.in_sample.head(MOST_SHOWN_STEPS)
    steps = np.arange(len(shown)) + 1
    columns = list(dict.fromkeys(field.function for field in fit.predictors.fields))
    figure, (*above, last) = panels(len(columns) + 1, n_columns=1, height=1.8)
    for axes, column in zip(above, columns):
        axes.plot(steps, fit.predictors.training[column].head(len(shown)), color="0.3", lw=0.8)
        label(axes, "", column)
    (observed,) = last.plot(steps, shown["observed"], ".", color=ORANGE, ms=3)
    (fitted,) = last.plot(steps, shown["fitted"], color=BLUE, lw=1)
    label(last, "time step, among those fitted", fit.response.name)
    legend(figure, [observed, fitted], ["observed", "fitted"])
    return Drawing("recording", f"The first {len(shown)} time steps that were fitted.", figure)
