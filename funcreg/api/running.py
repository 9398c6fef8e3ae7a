"""What every public function does before and after its own work."""

from pathlib import Path
from typing import Any

from funcreg.curves.dataset import Dataset
from funcreg.engine.processes import available_cores
from funcreg.engine.sampling import Run
from funcreg.errors import counted, listing
from funcreg.io.reading import paths_of
from funcreg.options import FitOptions
from funcreg.store.folder import check_folder


def run_of(options: FitOptions, one_of_many: bool = False) -> Run:
    """A fold or a shuffle keeps to one core, as others run beside it."""
    return Run(options.method, int(options.seed), 1 if one_of_many else available_cores(), quiet=one_of_many)


def check_out(data: object, options: FitOptions, kind: str) -> None:
    """A folder that cannot take the results is refused before the work starts."""
    if options.out is not None:
        check_folder(Path(options.out), kind, _inputs(data, options))


def save_if_asked(result: Any, data: object, options: FitOptions) -> None:
    if options.out is not None:
        result.save(options.out, options.no_plots, options.figure_format, _inputs(data, options))


def what_was_read(dataset: Dataset) -> str:
    parts = []
    for name, series in dataset.series.items():
        ends = f"{series.t[0]:g} to {series.t[-1]:g} {series.axis_unit}".strip() if series.t.ndim == 1 else ""
        parts.append(
            (f"{len(series.t):,} points, {ends}" if ends else f"up to {series.t.shape[1]:,} points each", name)
        )
    axes = "; ".join(f"{listing(name for own, name in parts if own == axis)}: {axis}" for axis in dict(parts))
    size = f"{counted(len(dataset), 'curve')} ({axes})" if parts else counted(len(dataset), "row")
    others = f", with the columns {listing(dataset.covariates.columns, 10)}" if dataset.covariates.shape[1] else ""
    return f"Read {size}{others}."


def _inputs(data: object, options: FitOptions) -> list[Path]:
    return paths_of(data) + paths_of(options.covariates)
