"""The manual's examples run, and print what the manual says."""

import doctest
import re
import shlex
from inspect import isfunction, signature
from pathlib import Path

import pytest

import dtree_rules as dt
from dtree_rules.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def pages_with(text):
    pages = [page for page in PAGES if text in page.read_text("utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with(">>> ")
@pytest.mark.usefixtures("folder")
def test_python_examples(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 0) == (0, True)


@pages_with("$ dtree-rules")
@pytest.mark.usefixtures("folder")
def test_command_examples(page, capsys):
    examples = re.findall(
        r"^\$ dtree-rules (.*)\n((?:(?!\$ |```).*\n)*)", page.read_text("utf-8"), re.MULTILINE
    )
    for arguments, expected in examples:
        assert main(shlex.split(arguments)) == 0
        assert capsys.readouterr().out == expected


@pages_with("](")
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([\w./-]+)[)#]", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", dt.__all__)
def test_the_reference_has_each_name_with_its_arguments(name):
    found = re.search(rf"`{name}(?:\((.*?)\))?`", (ROOT / "docs/reference.md").read_text("utf-8"))
    assert found
    if isfunction(function := getattr(dt, name)):
        listed = re.findall(r"\w+", found[1])
        actual = list(signature(function).parameters)
        assert listed == (actual[: len(listed)] if "..." in found[1] else actual)
