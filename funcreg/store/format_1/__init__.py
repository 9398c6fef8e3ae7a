"""The migration from format 1, which held the fields of that release's classes and none of its constants or words.

Those are supplied here, as they were. Nothing in this folder may follow a later change to the models.
"""

from pathlib import Path

from funcreg.store.files import Record
from funcreg.store.format_1.curve_fit import curve_fit_record
from funcreg.store.format_1.reading import read_fields
from funcreg.store.format_1.scalar_fit import scalar_fit_record


def migrated_from_format_1(content: Record, folder: Path) -> Record:
    migrations = {"CurveFit": curve_fit_record, "ScalarFit": scalar_fit_record}
    return migrations[content["fit"]["class"]](read_fields(content, folder))
