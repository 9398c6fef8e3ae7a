"""A run that is killed outright leaves one whole set of files, at the latest when the folder is next opened."""

import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

import funcreg
from funcreg.store import swapping
from funcreg.store.folder import check_folder, publishing
from tests.helpers import contents

EARLIER = ["curves.csv", "fit.json", "figures/gone.png"]
LATER = ["curves.csv", "fit.json", "added.csv"]


def publish(out, names, text):
    with publishing(out, "fit") as staging:
        for name in names:
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def states_during(write, out, monkeypatch, interrupt_at=None):
    """Copies of the folder as a kill would leave it, before each rename or removal."""
    copies, renames = [], itertools.count()

    def copying(change):
        def first_copy(*arguments, **keywords):
            copies.append(shutil.copytree(out, out.with_name(f"killed-{len(copies)}")))
            if change.__name__ == "rename" and next(renames) == interrupt_at:
                raise KeyboardInterrupt
            return change(*arguments, **keywords)

        return first_copy

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, copying(getattr(os, name)))
        try:
            write()
        except KeyboardInterrupt:
            assert interrupt_at is not None
    return copies


def visible(folder):
    return {name: text for name, text in contents(folder).items() if not str(name).startswith(swapping.STAGING)}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    """The copies bear the id of this process, as if it had been used again."""
    monkeypatch.setattr(swapping, "LONGEST_SWAP_SECONDS", 0)


@pytest.mark.parametrize("interrupt_at", [None, 6])
def test_a_kill_at_any_moment_leaves_one_whole_set(tmp_path, monkeypatch, interrupt_at):
    wholes = []
    for text, names in (("earlier", EARLIER), ("later", LATER)):
        publish(tmp_path / text, names, text)
        (tmp_path / text / "notes.txt").write_text("mine")
        wholes.append(contents(tmp_path / text))
    out = tmp_path / "earlier"
    states = states_during(lambda: publish(out, LATER, "later"), out, monkeypatch, interrupt_at)
    assert any(visible(state) not in wholes for state in states)
    for state in states:
        check_folder(state, "fit", [])
        assert visible(state) in wholes


def test_loading_finishes_the_exchange(mean_fit, spectra_fit, tmp_path, monkeypatch):
    out = tmp_path / "fit"
    mean_fit.save(out, no_plots=True)
    states = states_during(lambda: spectra_fit.save(out, no_plots=True), out, monkeypatch)
    halfway = next(state for state in states if not (state / "fit.json").exists())
    assert funcreg.load(halfway).curves().equals(spectra_fit.curves())
    assert contents(halfway) == contents(out)


def test_a_plan_reaches_nothing_outside_its_folder(tmp_path):
    staging = tmp_path / "fit" / f"{swapping.STAGING}1-a"
    staging.mkdir(parents=True)
    (tmp_path / "mine.txt").write_text("mine")
    (staging / swapping.PLAN).write_text(json.dumps({"leaving": ["../mine.txt"], "arriving": []}))
    swapping.finish_swaps(tmp_path / "fit")
    assert contents(tmp_path) == {Path("mine.txt"): b"mine"}
