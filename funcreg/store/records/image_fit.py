"""The record of a regression on images, which has the keys of any scalar regression."""

from dataclasses import fields

from funcreg.results.image_fit import ImageFit
from funcreg.store.files import Record
from funcreg.store.records.kinds import Kind
from funcreg.store.records.scalar_fit import SCALAR_FIT


def _read(record: Record) -> ImageFit:
    fit = SCALAR_FIT.read(record)
    return ImageFit(**{own.name: getattr(fit, own.name) for own in fields(fit)})


IMAGE_FIT = Kind("scalar response on images", ImageFit, SCALAR_FIT.write, _read)
