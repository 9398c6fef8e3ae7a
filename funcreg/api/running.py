"""What every public function does before and after its own work."""

from pathlib import Path

from funcreg.io.reading import Source
from funcreg.io.sources import paths_of
from funcreg.options.fitting import OutputOptions
from funcreg.options.reading import ReadOptions
from funcreg.results.result import Result
from funcreg.store.folder import check_folder


class Destination:
    """Where the results go, if anywhere. A folder that cannot take them is refused before the work starts."""

    def __init__(self, kind: str, output: OutputOptions, data: Source, reading: ReadOptions) -> None:
        self.output = output
        self.inputs = paths_of(data) + paths_of(reading.covariates)
        if output.out is not None:
            check_folder(Path(output.out), kind, self.inputs)

    def save(self, result: Result) -> None:
        if self.output.out is not None:
            result.save(self.output.out, self.output.no_plots, self.output.figure_format, self.inputs)
