"""The course's notebook and figures are what its page gives today.

test_docs.py and python/test_examples.py check the outputs on the page itself.
"""

import os
import re
import subprocess
import sys

import nbformat
import pytest
from support.program import PROGRAM, ROOT

DOCS = ROOT / "docs"
PAGE = (DOCS / "course.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def notebook():
    return nbformat.read(DOCS / "course.ipynb", as_version=nbformat.NO_CONVERT)


def contents(folder):
    paths = [folder / "course.ipynb", *(folder / "images" / "course").rglob("*.*")]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_running_the_cells_gives_the_notebook_and_the_figures(tmp_path):
    command = [sys.executable, ROOT / "tools" / "course.py", "--into", tmp_path]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "build" / "python")}
    subprocess.run([*command, "--program", PROGRAM], env=environment, check=True)
    fresh, kept = contents(tmp_path), contents(DOCS)
    stale = [name for name in sorted({*fresh, *kept}) if fresh.get(name) != kept.get(name)]
    assert not stale, "run ./dev python tools/course.py"


def test_the_notebook_is_valid(notebook):
    nbformat.validate(notebook)


def test_the_notebook_has_every_line_of_the_page(notebook):
    held = set()
    for cell in notebook.cells:
        held.update(line.removeprefix("!") for line in cell.source.splitlines())
        for output in cell.get("outputs", []):
            held.update((output.get("text") or output.data["text/plain"]).splitlines())
    for line in PAGE.splitlines():
        if line not in ("", "...") and not line.startswith("```"):
            assert re.sub(r"^\$ |^>>> |^!\[(.*)\].*", r"\1", line) in held


def test_each_lesson_has_a_command_a_figure_and_an_answered_question():
    _, *lessons, answers = PAGE.split("\n## ")
    assert len(lessons) == 6
    for number, lesson in enumerate(lessons, 1):
        assert f"--figures lesson{number}" in lesson
        assert f"](images/course/lesson{number}" in lesson
        assert f"**Question {number}.**" in lesson
        assert f"**{number}.**" in answers
