"""The record of a regression on images, which has the keys of any scalar regression."""

from funcreg.results.image_fit import ImageFit
from funcreg.store.files import Record
from funcreg.store.records.kinds import Kind
from funcreg.store.records.scalar_fit import SCALAR_FIT, read_scalar_parts


def _read(record: Record) -> ImageFit:
    return ImageFit(**read_scalar_parts(record))


IMAGE_FIT = Kind("scalar response on images", ImageFit, SCALAR_FIT.write, _read)
