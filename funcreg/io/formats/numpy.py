"""NumPy's files: one array in .npy, or several named ones in .npz."""

import numpy as np

from funcreg.curves.dataset import Curves
from funcreg.io.arrays import check_shape
from funcreg.io.formats.reader import File, Reader
from funcreg.io.variables import curves_from_variables
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.options.reading import ReadOptions


class NumpyReader(Reader):
    endings = (".npy", ".npz")

    def read(self, file: File, options: ReadOptions, journal: Journal) -> Curves:
        # Mapped, not loaded, so that too large an array is refused before it fills the memory.
        stored = np.load(file.path, mmap_mode="r", allow_pickle=False)
        if isinstance(stored, np.ndarray):
            check_shape(stored.shape, options)
            return curves_from_variables({"x": stored}, file.source, options, journal)
        with stored:
            unpacked_size = sum(member.file_size for member in stored.zip.infolist())
            check_limit("bytes in a file", unpacked_size)
            return curves_from_variables(dict(stored), file.source, options, journal)
