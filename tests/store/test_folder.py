"""Nothing is lost: results appear whole, and only funcreg's own files are replaced."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest

import funcreg
from tests.helpers import DATA, contents, quick_mean


def test_a_refit_replaces_its_own_files_and_keeps_the_users(mean_fit, tmp_path):
    mean_fit.save(tmp_path)
    (tmp_path / "figures" / "mine.png").write_text("mine")
    mean_fit.save(tmp_path, no_plots=True)
    assert [file.name for file in (tmp_path / "figures").iterdir()] == ["mine.png"]
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("name", ["curves.csv", "report.html"])
def test_a_foreign_file_is_never_replaced(mean_fit, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(funcreg.InputError, match=f"{name}, which funcreg did not write"):
        mean_fit.save(tmp_path)
    assert contents(tmp_path) == {Path(name): b"mine"}


def test_the_input_is_never_replaced(mean_fit, tmp_path):
    mean_fit.save(tmp_path, no_plots=True)
    shutil.copy(DATA / "trajectories.csv", tmp_path / "fitted.csv")
    with pytest.raises(funcreg.InputError, match="replace the input"):
        quick_mean(tmp_path / "fitted.csv", out=tmp_path)


def test_a_cross_validation_does_not_replace_a_fit(mean_fit, tmp_path):
    mean_fit.save(tmp_path, no_plots=True)
    with pytest.raises(funcreg.InputError, match="holds a fit"):
        funcreg.cross_validate(DATA / "spectra.csv", out=tmp_path)


def test_a_full_disk_leaves_the_earlier_fit(mean_fit, spectra_fit, tmp_path, monkeypatch):
    def full(*arguments, **keywords):
        raise OSError(errno.ENOSPC, "No space left on device")

    mean_fit.save(tmp_path / "old", no_plots=True)
    before = contents(tmp_path)
    monkeypatch.setattr(np, "savez", full)
    for folder in ("old", "new/deeper"):
        with pytest.raises(funcreg.ToolchainError, match="No space left"):
            spectra_fit.save(tmp_path / folder)
    assert contents(tmp_path) == before
    assert [folder.name for folder in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("n_moves", [2, 11])
def test_an_interrupt_during_the_swap_is_undone(mean_fit, spectra_fit, tmp_path, monkeypatch, n_moves):
    mean_fit.save(tmp_path, no_plots=True)
    before, rename, moves = contents(tmp_path), Path.rename, []

    def interrupted(source, target):
        moves.append(rename(source, target))
        if len(moves) == n_moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        spectra_fit.save(tmp_path, no_plots=True)
    assert contents(tmp_path) == before
