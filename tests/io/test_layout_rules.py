"""Each rule that tells a layout has an example, on which it is the first to speak."""

from dataclasses import dataclass
from io import StringIO

import pandas as pd
import pytest

from funcreg import InputError
from funcreg.io.cells import Table
from funcreg.io.layouts.detection import LAYOUT_RULES, clues_of, detect_layout
from funcreg.options.reading import ReadOptions


@dataclass
class Example:
    text: str  # with a space between rows
    layout: str | None  # None where the user is asked
    needs_curves: bool = True
    fitted: tuple[str, ...] | None = None  # the functions of a fit, if these are new rows for it

    def clues(self):
        frame = pd.read_csv(StringIO(self.text.replace(" ", "\n")))
        return clues_of(Table("The table", frame), ReadOptions(signs_of_one_curve=self.fitted), self.needs_curves)


TWO_AXES = "t,1,2,3,4 0,5,1,4,2 1,6,2,5,1 2,4,1,3,3 3,5,2,4,2"
EXAMPLES = {
    "no_time_column": Example("id,0,1,2,3 a,5,1,4,2 b,6,2,5,1", "wide"),
    "times_out_of_order": Example("time,0,1,2,3 9,5,1,4,2 7,6,2,5,1 8,4,1,3,3 6,5,2,4,2", "wide"),
    "too_few_times": Example("time,0,1,2,3 1,5,1,4,2 1,6,2,5,1 2,4,1,3,3 2,5,2,4,2", "wide"),
    "named_rows": Example("id,time,0,1,2,3 a,1,5,1,4,2 b,2,6,2,5,1 c,3,4,1,3,3 d,4,5,2,4,2", "wide"),
    "fractions_in_headers": Example("time,0,0.5,1,1.5 1,5,1,4,2 2,6,2,5,1 3,4,1,3,3 4,5,2,4,2", "wide"),
    "new_curves_in_columns": Example("t,a,b 0,5,6 1,1,2 2,4,5 3,2,1", "columns", needs_curves=False, fitted=("x",)),
    "response_in_each_row": Example(TWO_AXES, "wide", needs_curves=False),
    "either_axis": Example(TWO_AXES, None),
    "one_row_a_name": Example("id,time,y a,1,5 b,2,6 c,3,4", "wide", needs_curves=False),
    "named_curves": Example("id,t,x a,0,5 a,1,1 b,0,6 b,1,2", "long"),
}


@pytest.mark.parametrize("rule", LAYOUT_RULES)
def test_rule(rule):
    example = EXAMPLES[rule.__name__]
    clues = example.clues()
    earlier_rules = LAYOUT_RULES[: LAYOUT_RULES.index(rule)]
    assert not any(earlier(clues) for earlier in earlier_rules)
    if example.layout is None:
        with pytest.raises(InputError, match="--layout"):
            rule(clues)
    else:
        assert rule(clues) == detect_layout(clues) == example.layout


def test_a_time_column_alone_has_a_curve_in_each_other_column():
    example = Example("t,left,right 0,5,6 1,1,2 2,4,5 3,2,1", "columns")
    assert detect_layout(example.clues()) == example.layout
