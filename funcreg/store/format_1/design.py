"""A design from format 1, where a curve's row was each between-unit column times each within-unit one."""

import math

import numpy as np

from funcreg.numerics.linear import row_products
from funcreg.store.files import Record


def design_record(design: Record, subject: str | None) -> Record:
    stratum = {
        "name": subject,
        "unit": design["unit"],
        "group": design["group"],
        "n_between": design["between_rows"].shape[1],
        "slopes": design["within_names"],
        "coding": design["within"],
        "rows": design["within_rows"],
    }
    return design | {
        "coding": _product(design["between"], design["within"]),
        "rows": row_products(design["between_rows"][design["unit"]], design["within_rows"]),
        "strata": [stratum],
    }


def _product(between: Record, within: Record) -> Record:
    """One coding. Its columns come block by block, so the standardiser also puts them back in their old order."""
    n_within = len(within["names"])
    blocks = []
    old_positions = []
    for outer, outer_columns in _blocks(between):
        for inner, inner_columns in _blocks(within):
            blocks.append(outer + inner)
            old_positions += [column * n_within + own for column in outer_columns for own in inner_columns]
    names = [f"{outer}:{inner}" for outer in between["names"] for inner in within["names"]]
    return {
        "blocks": blocks,
        "names": [names[position] for position in old_positions],
        "standardiser": np.kron(between["standardiser"], within["standardiser"])[old_positions],
    }


def _blocks(coding: Record) -> list[tuple[list[object], range]]:
    """Each block with the positions of its columns."""
    blocks = []
    first = 0
    for block in coding["blocks"]:
        width = math.prod(code.shape[1] for _, code in block)
        blocks.append((block, range(first, first + width)))
        first += width
    return blocks
