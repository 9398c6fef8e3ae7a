"""JCAMP-DX spectra: records such as `##XUNITS=1/CM`, in one block or several."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from funcreg.errors import InputError, counted
from funcreg.io.formats.jcamp_numbers import DamagedTable, Line, ordinates, pairs
from funcreg.io.formats.reader import File
from funcreg.io.missing_codes import codes_as_gaps
from funcreg.io.recordings.export import lines_of, setting
from funcreg.io.recordings.reader import RecordingReader
from funcreg.io.recordings.recording import Channel, Recording, Section
from funcreg.journal import Journal
from funcreg.limits import check_limit
from funcreg.options.reading import ReadOptions

# The name and unit of the axis, by XUNITS.
AXES = {
    **dict.fromkeys(("1/cm", "cm-1", "cm^-1"), ("wavenumber", "cm-1")),
    **dict.fromkeys(("nanometers", "nm", "wavelength (nm)"), ("wavelength", "nm")),
    **dict.fromkeys(("micrometers", "um", "wavelength (um)"), ("wavelength", "µm")),
    "hz": ("frequency", "Hz"),
    "ppm": ("shift", "ppm"),
    "seconds": ("time", "s"),
}
TABLES = ("XYDATA", "XYPOINTS", "DATATABLE")

_RECORD = re.compile(r"\s*##(?P<label>[^=]*)=(?P<value>.*)")
_SIGNATURE = re.compile(r"(?i)\s*##\s*JCAMP.?DX\s*=")
_FORM = re.compile(r"\((?P<x>\w)(?:\+\+\()?(?P<y>\w)\.\.")  # (X++(Y..Y)) or (XY..XY)


@dataclass
class _Table:
    form: str
    row: int
    lines: list[Line] = field(default_factory=list)


@dataclass
class _Block:
    records: dict[str, str] = field(default_factory=dict)
    tables: list[_Table] = field(default_factory=list)


class JcampReader(RecordingReader):
    endings = (".jdx", ".dx", ".jcm", ".jcamp")

    def claims(self, file: File) -> bool:
        return super().claims(file) or any(map(_SIGNATURE.match, file.line_starts))

    def recordings(self, file: File, options: ReadOptions, journal: Journal) -> list[Recording]:
        blocks = _blocks(lines_of(file, options))
        has_peaks = any("PEAKTABLE" in block.records for block in blocks)
        try:
            spectra = [(block, spectrum) for block in blocks for spectrum in _spectra(block, options)]
        except DamagedTable as error:
            raise InputError(f"{file.source}, {error}. Correct it, or export it again.") from None
        if not spectra:
            held = "only a table of peaks, which is no curve" if has_peaks else "no ##XYDATA"
            raise InputError(f"{file.source} holds {held}. Export the whole spectrum.")
        if has_peaks:
            journal.note("Tables of peaks are no curves, and are not read.")
        if len(spectra) == 1:
            return [spectra[0][1]]
        return [
            replace(spectrum, labels={"block": str(number), "title": block.records.get("TITLE", "")})
            for number, (block, spectrum) in enumerate(spectra, 1)
        ]


def _blocks(lines: list[str]) -> list[_Block]:
    """Each starts at a ##TITLE. A label may be spelt with any spaces, dashes, slashes and underscores."""
    blocks = [_Block()]
    table = None
    for number, line in enumerate(lines, 1):
        # A spreadsheet that saved the file has quoted some lines, and padded the short ones.
        text = line.partition("$$")[0].replace('"', "").strip(" \t,;\x1a")
        record = _RECORD.match(text)
        if record is None:
            if table and text:
                table.lines.append((number, text))
            continue
        label = re.sub(r"[\s/_-]", "", record["label"]).upper()
        value = record["value"].strip()
        if not label:  # ##= starts a comment
            continue
        if label == "TITLE":
            blocks.append(_Block())
        table = None
        if label == "DATATABLE" and "PEAKS" in value.upper():
            label = "PEAKTABLE"
        if label in TABLES:
            table = _Table(form=value.upper().replace(" ", ""), row=number)
            blocks[-1].tables.append(table)
        blocks[-1].records[label] = value
    return blocks


def _spectra(block: _Block, options: ReadOptions) -> list[Recording]:
    """The pages of a block are channels, as the real and the imaginary part are, until one recurs."""
    spectra: list[Recording] = []
    for table in block.tables:
        form = _FORM.match(table.form)
        if form is None:
            raise DamagedTable(f"row {table.row}: the form {table.form} is neither (X++(Y..Y)) nor (XY..XY)")
        records = block.records
        if "NTUPLES" in records:
            records = _as_plain_records(records, form["x"], form["y"])
        x, y = _points(table, records)
        y = codes_as_gaps(y, options.missing)
        name = {"R": "real", "I": "imaginary"}.get(form["y"], "x")
        channel = Channel(name=name, values=y, unit=records.get("YUNITS", "").lower())
        section = Section(name=name, t=x, channels=[channel])
        if spectra and name not in [own.name for own in spectra[-1].channels]:
            spectra[-1].sections.append(section)
        else:
            unit = records.get("XUNITS", "").lower()
            axis_name, axis_unit = AXES.get(unit, ("t", unit))
            spectra.append(
                Recording(sections=[section], axis_name=axis_name, axis_unit=axis_unit, starts_anywhere=False)
            )
    return spectra


def _as_plain_records(records: dict[str, str], x: str, y: str) -> dict[str, str]:
    """NTUPLES list each attribute for all variables, in the order of their symbols."""
    symbols = [symbol.strip().upper() for symbol in records.get("SYMBOL", "").split(",")]

    def attribute(label: str, symbol: str) -> str:
        return dict(zip(symbols, records.get(label, "").split(","))).get(symbol, "").strip()

    return {
        "FIRSTX": attribute("FIRST", x),
        "LASTX": attribute("LAST", x),
        "NPOINTS": attribute("VARDIM", x),
        "XFACTOR": attribute("FACTOR", x),
        "YFACTOR": attribute("FACTOR", y),
        "XUNITS": attribute("UNITS", x),
        "YUNITS": attribute("UNITS", y),
    }


def _points(table: _Table, records: dict[str, str]) -> tuple[np.ndarray, np.ndarray]:
    def number(label: str, default: str = "") -> float:
        value = setting(records.get(label) or default)
        if not np.isfinite(value):
            raise DamagedTable(f"row {table.row}: the table needs a number in ##{label}")
        return value

    n_points = int(number("NPOINTS"))
    check_limit("points a curve", n_points)
    is_even = "++" in table.form
    n_numbers = n_points if is_even else 2 * n_points
    numbers = ordinates(table.lines, n_points) if is_even else pairs(table.lines)
    # A comma separates numbers. Only where that gives too many was it a computer's decimal mark.
    if len(numbers) > n_numbers:
        with_points = [(row, re.sub(r"(?<=\d),(?=\d)", ".", text)) for row, text in table.lines]
        numbers = ordinates(with_points, n_points) if is_even else pairs(with_points)
    if len(numbers) != n_numbers:
        amount = "more" if len(numbers) > n_numbers else "fewer"
        raise DamagedTable(f"row {table.row}: the table has {amount} than its {counted(n_points, 'point')}")
    if is_even:
        return np.linspace(number("FIRSTX"), number("LASTX"), n_points), numbers * number("YFACTOR", "1")
    return numbers[::2] * number("XFACTOR", "1"), numbers[1::2] * number("YFACTOR", "1")
