"""The steps that options ask of the response and of each predictor. Where they cut, each cycle becomes a row."""

from dataclasses import replace

import numpy as np

from funcreg.curves.cycles import rows_of
from funcreg.curves.dataset import Dataset, Series
from funcreg.curves.names import plain, special, split_unit
from funcreg.curves.preparation import predictor_steps, prepare, steps_asked_for
from funcreg.curves.steps.step import Context, Step
from funcreg.curves.steps.where import chosen_new_rows
from funcreg.curves.trajectories import Trajectories, as_recorded
from funcreg.errors import InputError
from funcreg.journal import Journal
from funcreg.models.recordings import series_as, series_to_cut_by, with_only, with_triggers
from funcreg.models.scalar.fields import Field
from funcreg.models.scalar.preparing import Preparation, Prepared, kept_axis
from funcreg.models.scalar.recorded import function_name
from funcreg.models.surface.pairing import around_the_cut, cut_among, learn_together, replay_together
from funcreg.options.curves import PreparationOptions
from funcreg.options.preparation import RecordingOptions


def prepared_functions(
    recordings: Dataset, functions: list[str], response: str, options: RecordingOptions, journal: Journal
) -> tuple[list[Trajectories], list[Prepared]]:
    """The predictors, and last the response, whose values are taken as they stand too. All hold the same rows."""
    if recordings.aligned:
        options = recordings.aligned.still_to_apply(PreparationOptions(**vars(options)))
    names = [*functions, response]
    triggers = [name for name in with_only([], recordings, options.cut).series if name not in names]
    *recorded, curves = (as_recorded(with_only([name, *triggers], recordings, cut=None), [name]) for name in names)
    as_they_stand = replace(PreparationOptions(**vars(options)), angle="none", rotation="none")
    taken: list[Step] = []
    to_take: list[Step] = []
    if recordings.aligned:
        curves, taken = prepare(with_only([response], recordings, cut=None), as_they_stand, journal)
    else:
        to_take = steps_asked_for(as_they_stand)
    asked = [predictor_steps(own, options) for own in recorded]
    prepared, learned = learn_together([*asked, to_take], [*recorded, curves], Context(recordings, journal))
    learned[-1] = taken + learned[-1]
    if prepared[-1].is_sparse:
        raise InputError(f"The curves of '{response}' are sparse. Put them on one axis first.")
    parts = [
        Prepared([name], steps, kept_axis(recordings.series[name], curves, options))
        for name, curves, steps in zip(names, prepared, learned)
    ]
    return prepared, parts


def is_cut_by(name: str, steps: list[Step]) -> bool:
    cut = cut_among(steps)
    return cut is not None and bool(special([name], map(plain, cut.condition.names)))


def prepared_new_rows(
    preparation: Preparation,
    fields: list[Field],
    recordings: Dataset,
    response: str,
    response_steps: list[Step],
    journal: Journal,
) -> Dataset:
    """The response is needed only if the cut reads it, and then takes its steps as far as the cut."""
    recordings = chosen_new_rows(preparation.choosing, recordings, journal)
    # A table's only curves can stand for a predictor, but never if they are the response.
    others = replace(recordings, series={name: own for name, own in recordings.series.items() if name != response})
    for field in fields:
        others = field.received(others, preparation.recorded_axis(field), journal)
    series = {name: series_as(name, function_name(others, name), others) for name in preparation.functions}
    learned = [part.steps for part in preparation.parts]
    if is_cut_by(response, preparation.steps):
        series[response] = series_to_cut_by(response, recordings)
        learned.append(around_the_cut(response_steps)[0])
    recorded = []
    for name, own in series.items():
        is_empty = np.isnan(own.values).all(1)
        if is_empty.any():
            raise recordings.error(f"'{name}' has no values. Remove the row.", is_empty.argmax())
        alone = with_triggers(replace(recordings, series={name: own}), recordings, preparation.steps)
        recorded.append(as_recorded(alone, [name]))
    prepared = replay_together(learned, recorded, Context(replace(recordings, series=series), journal))
    return as_rows(prepared[: len(preparation.parts)], recordings)


def as_rows(prepared: list[Trajectories], recordings: Dataset) -> Dataset:
    """With these series in place of the recorded ones. All hold the same rows and cycles."""
    series = {}
    for curves in prepared:
        axis_name = split_unit(curves.axis_label)[0] if curves.axis_unit else curves.axis_label
        name = curves.channels[0]
        unit = recordings.series[name].unit if name in recordings.series else ""
        series[name] = Series(
            t=curves.stamps, values=curves.values[:, 0], axis_name=axis_name, axis_unit=curves.axis_unit, unit=unit
        )
    return replace(rows_of(prepared[0], recordings), series=series)
