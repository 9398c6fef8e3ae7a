"""The package works away from the checkout, and adds no top-level module but funcreg."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import DATA, ROOT

UV = os.environ.get("UV") or shutil.which("uv")


@pytest.mark.skipif(not (UV and (ROOT / ".git").exists()), reason="needs uv and a git checkout")
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_elsewhere(tmp_path, route):
    source, site = f"git+{ROOT.resolve().as_uri()}", tmp_path / "site"
    if route == "wheel":
        subprocess.run([UV, "build", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
        (source,) = tmp_path.glob("*.whl")
    subprocess.run(
        [UV, "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", site, source],
        check=True,
        cwd=tmp_path,
    )
    assert {entry.name for entry in site.iterdir() if not entry.name.startswith((".", "funcreg-"))} == {
        "funcreg",
        "bin",
    }
    script = "import funcreg.cli.main as cli; cli.main(); print(cli.__file__)"
    command = [sys.executable, "-c", script, "fit-mean", DATA / "trajectories.csv"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    assert printed.splitlines()[-1].startswith(str(site))
    assert (tmp_path / "trajectories-fit" / "report.html").exists()
