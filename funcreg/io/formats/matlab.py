"""MATLAB's .mat files."""

from funcreg.curves.dataset import Curves
from funcreg.io.formats.reader import File, Reader
from funcreg.io.variables import curves_from_variables
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


class MatlabReader(Reader):
    endings = (".mat",)

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Curves:
        from pymatreader import read_mat

        variables: dict[str, object] = {}
        for name, value in read_mat(file.path).items():
            if name.startswith("__"):  # about the file, such as __version__
                continue
            if isinstance(value, dict):  # a struct, whose fields count as variables
                variables.update(value)
            else:
                variables[name] = value
        return curves_from_variables(variables, file.source, options, journal)
