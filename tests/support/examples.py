"""Runs the Python examples of a page of the manual."""

import doctest
import re

from support.manual import PAGES, blocks
from support.program import ROOT

FRAMEWORK = re.compile(r"torch|tensorflow|tvm|polygraphy")


def pages_with_python(needing_frameworks):
    for page in PAGES:
        code = "".join(text for _, text in blocks(page.read_text(), "python", "pycon"))
        lines = re.findall(r"^.*(?:import |runner=).*$", code, re.MULTILINE)
        if code and any(map(FRAMEWORK.search, lines)) == needing_frameworks:
            yield page


def run_examples(page, folder, monkeypatch):
    """In order and in one namespace. A `pycon` block must also print what it says."""
    (folder / "golden").symlink_to(ROOT / "golden")
    monkeypatch.chdir(folder)
    names = {"__name__": "__main__"}
    for kind, text in blocks(page.read_text(), "python", "pycon"):
        if kind == "python":
            exec(compile(text, page.name, "exec"), names)
            continue
        test = doctest.DocTestParser().get_doctest(text, names, page.name, page.name, 0)
        complaints = []
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        result = runner.run(test, out=complaints.append, clear_globs=False)
        assert result.attempted > 0
        assert result.failed == 0, "".join(complaints)
        names = test.globs
