"""The five scripts print what docs/field-cases.md shows."""

import re
import runpy
import sys

import numpy as np
import pytest
from PIL import Image
from support.program import ROOT

SCRIPTS = ROOT / "examples" / "field_cases"
PAGE = (ROOT / "docs" / "field-cases.md").read_text()
SHOWN = dict(re.findall(r"^\[(\w+)\.py\].*?```text\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))


def run(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    return runpy.run_path(str(SCRIPTS / f"{name}.py"))


def on_any_processor(text):
    """Without the measured numbers, and the ends of lines that depend on a kernel's order."""
    text = re.sub(r"(grows most|nearer the truth|orders there|--order) .*", r"\1", text)
    return re.sub(r" *\d+(\.\d+)?(e[-+]\d+)?", "#", text)


def test_the_page_shows_every_script():
    assert sorted(SHOWN) == sorted(path.stem for path in SCRIPTS.glob("*.py"))
    assert len(SHOWN) == 5


@pytest.mark.parametrize("name", SHOWN)
def test_script(monkeypatch, capsys, name):
    left = run(monkeypatch, name)
    shown, printed = SHOWN[name], capsys.readouterr().out
    if name in ("photo", "mean_drift"):
        shown, printed = on_any_processor(shown), on_any_processor(printed)
        (pair,) = left["report"].pairs
        assert name != "photo" or pair.different > 0.8 * pair.elements
    parts = re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)
    assert re.fullmatch("(?:.*\n)*".join(map(re.escape, parts)), printed), printed


def test_the_photo_may_be_a_file(monkeypatch, capsys, tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (40, 50, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.jpg")
    report = run(monkeypatch, "photo", tmp_path / "photo.jpg")["report"]
    assert "the strides (3, 1, 150, 3) and (6000, 1, 150, 3)" in capsys.readouterr().out
    assert (report.verdict, report.results[-1].shape) == ("rounding", [1, 4, 40, 50])
