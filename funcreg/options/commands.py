"""The groups of options that each command takes."""

from collections.abc import Collection

from funcreg.options.alignment import AlignCommand
from funcreg.options.components import FindComponents
from funcreg.options.curves import Calibrate, FitFunctionOnScalar, FitMean
from funcreg.options.declaring import Group
from funcreg.options.norms import Compare
from funcreg.options.power import Power
from funcreg.options.reading import ReadOptions
from funcreg.options.scalars import CrossValidate, FitScalarOnFunction
from funcreg.options.surfaces import FitFunctionOnFunction

COMMANDS: dict[str, Collection[type[Group]]] = {
    "fit-mean": FitMean.groups().values(),
    "fit-function-on-scalar": FitFunctionOnScalar.groups().values(),
    "calibrate": Calibrate.groups().values(),
    "power": Power.groups().values(),
    "align": AlignCommand.groups().values(),
    "components": FindComponents.groups().values(),
    "fit-scalar-on-function": FitScalarOnFunction.groups().values(),
    "fit-function-on-function": FitFunctionOnFunction.groups().values(),
    "cross-validate": CrossValidate.groups().values(),
    "predict": [ReadOptions],
    "compare": Compare.groups().values(),
}
GROUPS = list(dict.fromkeys(group for groups in COMMANDS.values() for group in groups))
