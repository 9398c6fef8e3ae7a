"""A command imports what its own kind of result needs, from fixed lists."""

import subprocess
import sys
from pkgutil import resolve_name

import pytest

from funcreg.report.telling import Telling
from funcreg.report.tellings import TELLINGS
from funcreg.store.records import SAVED_RESULTS, result_from

SAVE_A_MEAN = """
import sys, funcreg
repr(funcreg.fit_mean(funcreg.simulate("trajectories"), method="laplace", out=sys.argv[1], no_plots=True))
funcreg.load(sys.argv[1])
print(*sys.modules)
"""


def test_the_lists_name_what_is_there():
    for home in TELLINGS.values():
        assert issubclass(resolve_name(home), Telling)
    for class_name, (name, home) in SAVED_RESULTS.items():
        kind = resolve_name(home)
        assert (kind.name, kind.of.__name__) == (name, class_name)
        assert class_name in TELLINGS


def test_a_record_cannot_name_a_module():
    with pytest.raises(KeyError):
        result_from({"kind": "funcreg.store.records.curve_fit:CURVE_FIT"})


def test_a_mean_imports_no_other_kind_of_result(tmp_path):
    done = subprocess.run([sys.executable, "-c", SAVE_A_MEAN, tmp_path], capture_output=True, text=True, check=True)
    others = ["models.scalar", "models.components", "assess.norms", "assess.power", "results.count_fit"]
    others += ["models.curve.kernel.model", "models.curve.counts.errors", "results.log_likelihood"]
    assert not {f"funcreg.{name}" for name in others} & set(done.stdout.split())
