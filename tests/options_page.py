"""Writes the manual's table of options from their declarations: uv run python -m tests.options_page"""

from funcreg.options.alignment import AlignCommand
from funcreg.options.components import FindComponents
from funcreg.options.curves import Calibrate, FitFunctionOnScalar, FitMean
from funcreg.options.declaring import default_of, flag_of
from funcreg.options.norms import Compare
from funcreg.options.reading import ReadOptions
from funcreg.options.scalars import CrossValidate, FitScalarOnFunction
from funcreg.options.surfaces import FitFunctionOnFunction
from tests.helpers import ROOT

PAGE = ROOT / "docs" / "options.md"
COMMANDS = {
    "fit-mean": FitMean.groups().values(),
    "fit-function-on-scalar": FitFunctionOnScalar.groups().values(),
    "calibrate": Calibrate.groups().values(),
    "align": AlignCommand.groups().values(),
    "components": FindComponents.groups().values(),
    "fit-scalar-on-function": FitScalarOnFunction.groups().values(),
    "fit-function-on-function": FitFunctionOnFunction.groups().values(),
    "cross-validate": CrossValidate.groups().values(),
    "predict": [ReadOptions],
    "compare": Compare.groups().values(),
}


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
    for group in dict.fromkeys(group for groups in COMMANDS.values() for group in groups):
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
