"""Standard output and standard error, which may be full, closed, or in an encoding that lacks a label's letters."""

import io
import logging
import os
import sys
from collections.abc import Iterable
from typing import TextIO

import click

from funcreg.errors import ToolchainError


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        tell(prefix + record.getMessage())


def prepare_streams() -> None:
    if sys.stderr is None:
        sys.stderr = io.StringIO()  # progress bars need somewhere to write
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def tell(message: str) -> None:
    """On standard error. A message that cannot be shown is no reason to give up a fit."""
    try:
        click.echo(message, err=True)
    except OSError:
        _abandon(sys.stderr)


def show(pieces: Iterable[str], remedy: str) -> None:
    """On standard output. `remedy` ends the error's message if that fails."""
    if sys.stdout is None:
        raise ToolchainError(f"Standard output is closed. {remedy}")
    try:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except BrokenPipeError:
        _abandon(sys.stdout)  # its reader, such as head, has all that it wants
    except OSError as error:
        _abandon(sys.stdout)
        raise ToolchainError(f"Standard output cannot be written ({error.strerror}). {remedy}") from error


def drop_unwritable_output() -> None:
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        _abandon(sys.stdout)


def _abandon(stream: TextIO) -> None:
    """Python would try again at its exit to write what is left, and then report that."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, stream.fileno())
    os.close(nowhere)
