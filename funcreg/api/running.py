"""What every public function does before and after its own work."""

from pathlib import Path

from funcreg.curves.aligned import HoldsAligned
from funcreg.engine.meanwhile import load_meanwhile
from funcreg.errors import InputError
from funcreg.io.reading import Source
from funcreg.io.sources import names_in, paths_of
from funcreg.options.fitting import OutputOptions
from funcreg.options.reading import ReadOptions
from funcreg.results.result import Result
from funcreg.store.folder import check_folder
from funcreg.store.saving import open_saved


class Destination:
    """Where the results go, if anywhere. A folder that cannot take them is refused before the work starts."""

    def __init__(self, kind: str, output: OutputOptions, data: Source, reading: ReadOptions) -> None:
        self.output = output
        self.inputs = paths_of(data) + paths_of(reading.covariates)
        if output.out is not None:
            check_folder(Path(output.out), kind, self.inputs)
            if not output.no_plots:
                load_meanwhile("funcreg.report.figures", "jinja2")

    def save(self, result: Result) -> None:
        if self.output.out is not None:
            result.save(self.output.out, self.output.no_plots, self.output.figure_format, self.inputs)


def opened(data: Source) -> Source:
    """The aligned curves in a folder that `align` wrote; or any other data, as they are."""
    paths = [Path(name) for name in names_in(data)]
    if len(paths) != 1 or not (paths[0] / "fit.json").is_file():
        return data
    saved = open_saved(paths[0])
    if not isinstance(saved, HoldsAligned):
        raise InputError(
            f"{paths[0]} holds a {saved.folder_kind}, and no curves to read. "
            "Name the data, or a folder that align wrote."
        )
    return saved
