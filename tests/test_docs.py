"""The manual's code and the examples run, its commands exist, and its links lead somewhere."""

import doctest
import re
import runpy
import shlex
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


def code_blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("page", list(filter(code_blocks, PAGES)), ids=lambda path: path.name)
def test_python_blocks(page):
    names = {"__name__": "__main__"}
    for block in code_blocks(page):
        if block.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
        else:
            exec(compile(block, str(page), "exec"), names)


def test_shell_blocks_use_real_commands_and_options():
    from qgan_demo.cli import app as qgan
    from qwd.cli.app import app as qwd

    blocks = [block for page in PAGES for block in code_blocks(page, "sh")]
    lines = re.findall(r"^(?:qwd|qgan) .*", "".join(blocks), re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        program, name, *words = shlex.split(line, comments=True)
        {"qwd": qwd, "qgan": qgan}[program].commands[name].make_context(name, words)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_examples(example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)[^)]*\)", page.read_text())
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_map_of_the_papers_names_real_code():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"\| `(\w+(?:\.\w+)+)` \| (`.+) \|$", page, re.MULTILINE)
    assert len(rows) > 20
    for module, names in rows:
        attrgetter(*re.findall(r"`(.+?)`", names))(import_module(module))


@pytest.mark.parametrize("package", ["qwd", "qwd.qlp", "qgan_demo"])
def test_the_api_page_lists_every_public_name(package):
    page = (ROOT / "docs/reference/api.md").read_text()
    listed = set(re.findall(rf"^::: {package}\.(\w+)", page, re.MULTILINE))
    if package == "qwd.qlp":
        listed |= set(import_module("qwd").__all__)
    assert set(import_module(package).__all__) <= listed
