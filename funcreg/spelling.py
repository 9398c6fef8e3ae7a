"""Messages are written with the command line's options. A caller in Python is told of keywords instead."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager

_is_command_line = False  # of the whole process, as folds and shuffles run in threads


@contextmanager
def on_the_command_line(is_so: bool = True) -> Iterator[None]:
    global _is_command_line
    before, _is_command_line = _is_command_line, is_so
    try:
        yield
    finally:
        _is_command_line = before


def for_the_caller(message: str) -> str:
    """With its options as whoever called would type them."""
    if _is_command_line or "--" not in message:
        return message
    from funcreg.options.keywords import with_keywords

    return with_keywords(message)


def page_for_the_caller(page: str) -> str:
    """The same for the text between the tags of some HTML."""
    return re.sub(r"(?<=>)[^<]+", lambda text: _escaped_for_the_caller(text[0]), page)


def _escaped_for_the_caller(text: str) -> str:
    return html.escape(for_the_caller(html.unescape(text))) if "--" in text else text
