"""The manual's examples run, and print what the manual says."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}-{page.stem}")
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "programs", tmp_path / "programs")
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {}
    if re.search(r"^(>>> )?(import|from) .*\btorch\b", text, re.MULTILINE):
        pytest.importorskip("torch")
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            run_python(block, namespace, page)
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                run_command(command, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}-{page.stem}")
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    index = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = (page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").glob("*/*.md"))
    assert [page for page in pages if f"({page})" not in index] == []


def run_python(block, namespace, page):
    if ">>>" not in block:
        exec(compile(block, str(page), "exec"), namespace)
        return
    example = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=LOOSELY).run(example, clear_globs=False).failed
    namespace.update(example.globs)


def run_command(command, shown):
    done = subprocess.run(
        [sys.executable, "-m", *shlex.split(command, comments=True)], capture_output=True, encoding="utf-8"
    )
    assert (done.returncode != 0) == ("error:" in shown), f"{command}\n{done.stderr}"
    printed = done.stderr + done.stdout if re.search("error:|warning:", shown) else done.stdout
    assert doctest.OutputChecker().check_output(shown or "...", printed, LOOSELY), f"{command}\n{printed}"
