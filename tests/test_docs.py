"""The README's and the docs' code runs, their links lead somewhere, and the quickstart is right."""

import re
import runpy
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text("utf-8"))


@pytest.mark.parametrize("page", [*filter(snippets, PAGES)], ids=lambda page: page.name)
def test_snippets_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples/data", tmp_path / "examples/data")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "docs"}
    for snippet in snippets(page):
        exec(compile(snippet, page.name, "exec"), names)
        printed = capsys.readouterr().out
        for promised in re.findall(r"# prints (.+)", snippet):
            assert promised in printed
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_quickstart():
    names = runpy.run_path(str(ROOT / "examples" / "quickstart.py"))
    assert names["result"].value == pytest.approx(339.65, abs=1)
    assert names["theta_y"] / names["theta_1"] == pytest.approx(339.65, abs=1)
    assert names["co2"][names["kept"]].mean() > 339.65 + 10
