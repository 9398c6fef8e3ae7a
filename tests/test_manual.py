"""Every command, snippet and example file in the manual works."""

import re
import shlex

import numpy as np
import pytest

from funcreg.cli.main import main
from tests.helpers import DATA, ROOT, read_with

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").symlink_to(DATA)
    names = {}
    for language, text in blocks(page):
        assert language in ("python", "sh", "csv")
        if language == "python":
            exec(text, names)
        elif language == "csv":
            (tmp_path / "example.csv").write_text(text)
            (series,) = read_with("example.csv").series.values()
            np.testing.assert_array_equal(series.t, [0, 1, 2, 3])
            np.testing.assert_array_equal(series.values, [[1.5, 2.5, 4, 3], [2, 3.5, 5, 2.5]])
        else:
            for words in filter(
                None, (shlex.split(line.removeprefix("uv run "), comments=True) for line in text.splitlines())
            ):
                assert words[0] == "funcreg"
                main(words[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_headings_that_exist(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#([^)]+)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target
