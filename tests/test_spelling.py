"""A message speaks of an option as its caller would type it."""

import ast
import html
import logging
import re

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.cli.main import main
from funcreg.errors import listing
from funcreg.options.commands import GROUPS
from funcreg.spelling import for_the_caller, on_the_command_line
from tests.helpers import DATA, ROOT


@pytest.fixture(autouse=True)
def from_python(monkeypatch):
    logger = logging.getLogger("funcreg")  # the command takes it over
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)
    with on_the_command_line(False):
        yield


@pytest.mark.parametrize(
    ("written", "told"),
    [
        ("Use --normalise time to compare them.", 'Use normalise="time" to compare them.'),
        ("--equivalent-within 0.5 is one number.", "equivalent_within=0.5 is one number."),
        ("--between -1 2.5 holds 3 points.", "between=(-1, 2.5) holds 3 points."),
        ("Use --missing=-999, or correct it.", "Use missing=-999, or correct it."),
        ("It needs --family bernoulli or poisson.", 'It needs family="bernoulli" or "poisson".'),
        ("The prior's. Refit without --prior-only.", "The prior's. Refit without prior_only=True."),
        ("Use --random item.", 'Use random="item".'),
        ("Use --subject none to judge each.", 'Use subject="none" to judge each.'),
        ("So --value must keep x.", "So `value=` must keep x."),
        ('--where "a > --level" keeps 3.', 'where="a > --level" keeps 3.'),
    ],
)
def test_options_become_keywords(written, told):
    assert for_the_caller(written) == told
    with on_the_command_line():
        assert for_the_caller(written) == written


@pytest.mark.parametrize(
    "own",
    [
        "pre--time",
        "'--value'",
        "'my --level b'",
        "--level.csv",
        "run --level 2.csv",
        "runs/first --level",
        "--unknown",
        "group: --time - --value",
        "group=--time",
        listing(["a", "--value", "b --time c"]),
    ],
)
def test_the_users_own_text_stays(own):
    assert for_the_caller(f"See {own}, and use --align warp.") == f'See {own}, and use align="warp".'


def test_python_and_the_command_each_hear_their_own(tmp_path, capsys):
    file = tmp_path / "reaches --normalise none.csv"
    file.write_text((DATA / "reaches.csv").read_text())
    with pytest.raises(SystemExit):
        main(["fit-mean", str(file), "--out", str(tmp_path / "fit")])
    assert "Use --normalise time" in capsys.readouterr().err
    with pytest.raises(funcreg.InputError, match='Use normalise="time"') as refusal:
        funcreg.fit_mean(file)
    assert str(file) in str(refusal.value)
    with pytest.raises(funcreg.InputError, match="^`equivalent_within=` is -1"):
        funcreg.fit_function_on_scalar(file, "condition", equivalent_within=-1)


def test_warnings_and_the_printed_fit_have_keywords(rng, caplog):
    t, group = np.arange(40), np.repeat(["a--early", "b--late"], 10)
    peaks = 18 + 2 * (group == "b--late") + 0.3 * rng.standard_normal(20)
    values = np.exp(-(((t - peaks[:, None]) / 6) ** 2)) + 0.01 * rng.standard_normal((20, 40))
    with caplog.at_level(logging.INFO, "funcreg"):
        fit = funcreg.fit_function_on_scalar(pd.DataFrame(values).assign(group=group), "group", method="laplace")
    for text in (caplog.text, repr(fit), html.unescape(fit._repr_html_())):
        assert 'align="warp"' in text
        assert "--align" not in text
    assert "group: b--late - a--early" in repr(fit)
    assert any("--align warp" in sentence for sentence in fit.summary["notes"] + fit.summary["warnings"])


def test_every_option_in_the_librarys_messages_is_one_that_exists():
    names = {name for group in GROUPS for name in group.declared()}
    of_other_programs = {"install", "show_sdk_path", "help"}
    for file in (ROOT / "funcreg").rglob("*.py"):
        if "cli" in file.parts or not re.search(r"--[a-z]", source := file.read_text()):
            continue
        texts = [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
        flags = re.findall(r"""(?<![^\s'"])--([a-z][a-z-]+)""", " ".join(map(str, texts)))
        assert {flag.replace("-", "_") for flag in flags} <= names | of_other_programs, file
