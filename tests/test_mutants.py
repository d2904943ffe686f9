"""The planted faults still fit the code, and `./dev mutate` and `./dev coverage` can fail."""

import importlib
import json
import re
from dataclasses import replace

import pytest
from support.program import ROOT

SMALL_PROJECT = {
    "meson.build": "project('small', 'c')\nsubdir('tests')\n",
    "tests/meson.build": "executable('twice', 'twice.c')\n",
    "tests/twice.c": """
        int puts(const char *);
        static int twice(int x) { return x + x; }
        int main(void) { return twice(2) != 4 && puts("[  FAILED  ] two_and_two"); }
    """,
}


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return importlib.import_module


def test_each_fault_has_one_place_and_tests_that_exist(tool):
    faults = tool("mutate").read_faults()
    assert len({fault.name for fault in faults}) == len(faults) >= 30
    programs = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("meson.build"))
    for fault in faults:
        source = (ROOT / fault.file).read_text("utf-8")
        assert source.count(fault.text) == 1, f"mend {fault.name} in tests/mutants/{fault.kind}.ini"
        assert fault.replacement != fault.text
        assert fault.tests
        for test in fault.tests:
            path, _, function = test.partition("::")
            if "/" in path:
                assert f"def {function}" in (ROOT / path).read_text("utf-8"), fault.name
            else:
                assert f"'{test}':" in programs, fault.name


def test_only_a_failed_test_catches_a_fault(tool, tmp_path, capsys):
    mutate, origin = tool("mutate"), tmp_path / "origin"
    (origin / "tests").mkdir(parents=True)
    for name, text in SMALL_PROJECT.items():
        (origin / name).write_text(text)
    copy = mutate.TreeCopy(tmp_path / "copy")
    copy.update(origin)
    fault = mutate.Fault("name", "kind", "effect", "tests/twice.c", "x + x", "x - x", ("twice",))
    for change, outcome, code in (
        ({}, "caught +name +twice: two_and_two", 0),
        ({"replacement": "x * x"}, "survived", 1),
        ({"replacement": "x +"}, "error", 2),
        ({"text": "x"}, "error", 2),
    ):
        assert mutate.try_faults(copy, [replace(fault, **change)]) == code
        assert re.match(outcome, capsys.readouterr().out)
        assert (copy.folder / fault.file).read_text() == SMALL_PROJECT[fault.file]
    with mutate.planted(fault, copy.folder):
        assert (origin / fault.file).read_text() == SMALL_PROJECT[fault.file]
        assert mutate.try_faults(copy, [fault]) == 2
    assert "with no fault planted" in capsys.readouterr().err


def test_each_folder_needs_95_percent_of_its_lines_run_in_some_object(tool, capsys):
    coverage = tool("line_coverage")

    def counts(file, ran):
        lines = [{"line_number": n, "count": int(n in ran)} for n in range(1, 101)]
        return json.dumps({"files": [{"file": file, "lines": lines}]})

    oracle = [counts("../oracle/a.h", range(60)), counts("../ops/../oracle/a.h", range(50, 101))]
    assert coverage.report(coverage.merge([*oracle, counts("../ops/b.c", range(96))]))
    assert capsys.readouterr().out.splitlines() == [
        "ops/b.c: not run: 96-100",
        "oracle/: 100 of 100 lines ran, 100.0%",
        "ops/: 95 of 100 lines ran, 95.0%",
    ]
    assert not coverage.report(coverage.merge([*oracle, counts("../ops/b.c", range(95))]))
    assert not coverage.report(coverage.merge(oracle))
