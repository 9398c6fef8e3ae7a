"""The cells of an Excel sheet that hold an error, such as #DIV/0!, which its reader gives as empty."""

import re
import zipfile
from pathlib import Path
from string import ascii_uppercase
from xml.etree import ElementTree

_ERROR_TYPE = re.compile(rb"""\bt=["']e["']""")
_ADDRESS = re.compile(r"(?P<letters>[A-Z]+)(?P<row>\d+)")


def error_cells(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    """Each error's text, by its row and column counted from 0. Only .xlsx and .xlsm files tell them."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        content = archive.read(_part_of(archive, sheet))
    if not _ERROR_TYPE.search(content):
        return {}
    errors = {}
    for cell in ElementTree.fromstring(content).iterfind(".//{*}c[@t='e']"):
        if address := _ADDRESS.fullmatch(cell.get("r", "")):
            errors[int(address["row"]) - 1, _column_number(address["letters"])] = cell.findtext("{*}v") or "#VALUE!"
    return errors


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    """The name of the file in the archive that holds a sheet."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(own for own in sheets if own.get("name") == sheet)
    link = next(value for name, value in entry.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(own.attrib["Target"] for own in links if own.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number - 1
