"""The library's options as click's."""

from collections.abc import Callable
from typing import Any

import click

from funcreg.options.commands import COMMANDS
from funcreg.options.declaring import Option, default_of, flag_of

Handler = Callable[..., None]

files = click.argument("files", nargs=-1, required=True, metavar="FILE...")


def options_of(command_name: str) -> Callable[[Handler], Handler]:
    """A decorator that gives a command its options, with those that it requires first."""
    groups = COMMANDS[command_name]
    declared = [(name, option, group) for group in groups for name, option in group.declared().items()]
    declared.sort(key=lambda entry: not entry[1].required)

    def decorate(command: Handler) -> Handler:
        for name, option, group in reversed(declared):
            command = as_click(name, option, default_of(group, name))(command)
        return command

    return decorate


def as_click(name: str, option: Option, default: str | None) -> Callable[[Handler], Handler]:
    """The library fills in the default itself, so here it is only words."""
    words = [option.help]
    if option.repeats:
        words.append("Repeats.")
    if default:
        words.append(f"[default: {default}]")
    settings: dict[str, Any] = {"help": " ".join(words), "metavar": option.metavar, "required": option.required}
    if option.kind is bool:
        return click.option(flag_of(name), is_flag=True, **settings)
    kind = click.Choice(option.choices, case_sensitive=False) if option.choices else option.kind
    # The library must see a repeat to refuse it, where click would keep the last in silence.
    multiple = option.repeats or bool(option.instead_of_repeating)
    return click.option(flag_of(name), type=kind, nargs=option.n_values, multiple=multiple, **settings)
