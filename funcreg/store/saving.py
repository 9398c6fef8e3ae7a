"""Saving a result, and opening a saved fit. docs/saved-fits.md describes the format."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from funcreg.errors import InputError
from funcreg.report.tellings import telling_of
from funcreg.results.csv_file import write_csv
from funcreg.results.result import FORMAT, Result
from funcreg.results.tables import write_json
from funcreg.store.files import read_content, read_record, write_record
from funcreg.store.folder import publishing
from funcreg.store.records import record_of, result_from
from funcreg.store.swapping import finish_swaps


def save(result: Result, folder: Path, figure_format: str | None, inputs: Iterable[Path]) -> None:
    """With no `figure_format`, there are no figures and no report."""
    with publishing(folder, result.folder_kind, inputs) as staging, ThreadPoolExecutor(1) as writer:
        written = [writer.submit(write_csv, table, staging / f"{name}.csv") for name, table in result.each_table()]
        write_json(result.summary, staging / "summary.json")
        if record := record_of(result):
            write_record(record, staging)
        if figure_format:
            telling_of(result).write(staging, figure_format)
        for table in written:
            table.result()  # raises any error of its writing


def open_saved(folder: Path) -> Result:
    from funcreg.store.format_1 import migrated_from_format_1  # which loads every model that it knew

    finish_swaps(folder)
    if not (folder / "fit.json").is_file():
        raise InputError(f"{folder} holds no saved fit (no fit.json). Name the folder that a fit wrote.")
    try:
        content = read_content(folder)
        saved_format = content["format"]
        if saved_format <= FORMAT:
            record = migrated_from_format_1(content, folder) if saved_format == 1 else read_record(content, folder)
            return result_from(record)
    except MemoryError:
        raise
    except Exception as error:  # one wrong bit can make JSON, zip and NumPy raise nearly anything
        raise InputError(f"The saved fit in {folder} is damaged ({error}). Copy it again, or refit.") from None
    raise InputError(
        f"{folder} was saved in format {saved_format}, which is newer than this funcreg reads ({FORMAT}). "
        "Upgrade funcreg."
    )
