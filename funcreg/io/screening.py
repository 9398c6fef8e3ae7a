"""Checks for copied rows and mistyped labels. Only the data of a fit get them: among new data, a row may recur."""

from funcreg.curves.copies import without_copies
from funcreg.curves.dataset import Dataset
from funcreg.curves.slips import refuse_slips, refuse_stray_rows
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions


def screened(dataset: Dataset, options: ReadOptions, journal: Journal, *, curves_are_response: bool) -> Dataset:
    if options.copies != "keep":
        dataset = without_copies(dataset, journal, curves_are_response=curves_are_response)
    if options.labels != "exact":
        refuse_stray_rows(dataset)
    return dataset


def screen_labels(dataset: Dataset, columns: list[str], options: ReadOptions) -> None:
    if options.labels != "exact":
        refuse_slips(dataset, columns)
