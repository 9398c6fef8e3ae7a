"""Whether a table writes one and a half as 1.5 or as 1,5."""

import re
from collections.abc import Iterable

from funcreg.errors import InputError
from funcreg.io.cells import is_in_thousands, is_number

_HUNDREDS = re.compile(r"-?\d{3}")
_WHOLE = re.compile(r"-?(\d{1,3}|[1-9]\d{0,2}[.,]\d{3})")  # below a million, with its thousands marked


def decimal_mark(cells: Iterable[object], separator: str, source: str) -> str:
    """The mark that a sample of cells uses. Semicolons between cells speak for a decimal comma."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    if separator != ";" and not any("," in text for text in texts):
        return "."
    numbers = [text.strip().replace("−", "-") for text in texts if is_number(text)]
    with_comma = [number for number in numbers if "," in number]
    with_point = [number for number in numbers if "." in number]

    commas_may_mark_thousands = all(is_in_thousands(number, mark=",", decimal=".") for number in with_comma)
    if not commas_may_mark_thousands:
        return "," if len(with_comma) >= len(with_point) else "."
    if separator == ";" and with_point and _points_may_mark_thousands(with_point, numbers):
        raise InputError(
            f"{source}: the point in '{with_point[0]}' may mark decimals or thousands. Use --decimal . or ,"
        )
    if with_point or not with_comma:
        return "."
    if separator == ";":
        return ","
    raise InputError(f"{source}: the comma in '{with_comma[0]}' may mark decimals or thousands. Use --decimal , or .")


def without_thousands_marks(axis: list[str], decimal: str | None = None) -> list[str]:
    """998, 999, 1,000 as 998, 999, 1000.

    The marks are no decimals where hundreds run on into them, or where the table has another `decimal` mark.
    """
    has_another_mark = decimal is not None and not any(decimal in number for number in axis)
    if not (all(map(_WHOLE.fullmatch, axis)) and (has_another_mark or any(map(_HUNDREDS.fullmatch, axis)))):
        return axis
    unmarked = [number.replace(",", "").replace(".", "") for number in axis]
    values = list(map(int, unmarked))
    is_in_order = values in (sorted(values), sorted(values, reverse=True))
    return unmarked if is_in_order else axis


def _points_may_mark_thousands(with_point: list[str], numbers: list[str]) -> bool:
    """1.234 is in doubt where it stands beside numbers such as 987."""
    has_hundreds = any(map(_HUNDREDS.fullmatch, numbers))
    return has_hundreds and all(is_in_thousands(number, mark=r"\.", decimal=",") for number in with_point)
