"""Writes the manual's table of options from their declarations: uv run python -m tests.options_page"""

from funcreg.cli.main import commands
from funcreg.options.commands import COMMANDS, GROUPS
from funcreg.options.declaring import default_of, flag_of
from funcreg.options.reading import ReadOptions
from tests.helpers import ROOT

PAGE = ROOT / "docs" / "options.md"


def row_of(group, name, option):
    written = " ".join(filter(None, [flag_of(name), option.metavar or "|".join(option.choices)]))
    meaning = f"{option.help} Repeats." if option.repeats else option.help
    cells = [f"`{written}`", meaning, default_of(group, name) or ""]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def section_of(group, shown):
    """`shown` holds the rows of earlier sections, which are only named here. This one's are added to it."""
    takers = ", ".join(f"`{command}`" for command, groups in COMMANDS.items() if group in groups)
    rows = {name: row_of(group, name, option) for name, option in group.declared().items()}
    again = ", ".join(f"`{flag_of(name)}`" for name, row in rows.items() if row in shown)
    fresh = [row for row in rows.values() if row not in shown]
    shown.update(fresh)
    lines = ["", f"## {group.__doc__}", "", f"For {takers}."]
    if fresh:
        lines += ["", "| option | meaning | default |", "|---|---|---|", *fresh]
    if again:
        lines += ["", f"As above: {again}."]
    return lines


def page_text():
    lines = [
        "# Commands and options",
        "",
        "In Python, each command is a function and each option a keyword, with `_` for `-`.",
        "An option that repeats takes a list.",
        "",
        "| command | what it does |",
        "|---|---|",
        *(f"| `{name}` | {command.help} |" for name, command in commands.commands.items()),
    ]
    shown = set()
    for group in sorted(GROUPS, key=lambda group: group is not ReadOptions):
        lines += section_of(group, shown)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page_text())
