"""Writes the manual's table of options from their declarations: uv run python -m tests.options_page"""

from funcreg.options.commands import COMMANDS, GROUPS
from funcreg.options.declaring import default_of, flag_of
from tests.helpers import ROOT

PAGE = ROOT / "docs" / "options.md"


def row_of(group, name, option):
    written = " ".join(filter(None, [flag_of(name), option.metavar or "|".join(option.choices)]))
    meaning = f"{option.help} Repeats." if option.repeats else option.help
    cells = [f"`{written}`", meaning, default_of(group, name) or ""]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def page_text():
    lines = [
        "# Options",
        "",
        "In Python, each option is a keyword with `_` for `-`, and one that repeats takes a list.",
    ]
    for group in GROUPS:
        commands = ", ".join(f"`{command}`" for command, groups in COMMANDS.items() if group in groups)
        lines += [
            "",
            f"## {group.__doc__}",
            "",
            f"For {commands}.",
            "",
            "| option | meaning | default |",
            "|---|---|---|",
        ]
        lines += [row_of(group, name, option) for name, option in group.declared().items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page_text())
