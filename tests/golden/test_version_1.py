"""A suite, manifests and cases of version 1, which every release must read."""

import json

import numpy as np
import pytest
from support.program import ROOT

FOLDER = ROOT / "tests" / "golden" / "version-1"
FORMATS = ["onnx", "npy", "raw"]


def cases_of(folder):
    """A later release may draw other data, so the hashes are left out."""
    cases = json.loads((folder / "manifest.json").read_text())["cases"]
    keys = ("name", "operator", "opset", "flags", "dtype", "data", "inputs", "outputs")
    return [{key: case[key] for key in keys} for case in cases]


def test_the_suite_means_the_same_cases(halfulp):
    assert halfulp("golden", "make", FOLDER / "suite.json", "-o", "cases").returncode == 0
    assert cases_of(halfulp.folder / "cases") == cases_of(FOLDER / "onnx")


@pytest.mark.parametrize("form", FORMATS)
def test_the_cases_verify(halfulp, form):
    report = halfulp.json("golden", "verify", FOLDER / form)
    assert report["cases"] == 2
    # A later release may have other limits.
    assert [
        p for p in report["problems"] if p["problem"] != "differs" or "output_" in p["path"]
    ] == []


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("file", "factor", "statuses"),
    [
        ("output_0.npy", 1, ["passed", "passed"]),
        ("output_0.npy", 1.01, ["failed", "failed"]),
        ("other_0_ceil-keeps-last-window.npy", 1, ["passed", "missing"]),
    ],
)
def test_the_cases_judge_results(halfulp, form, file, factor, statuses):
    (halfulp.folder / "results").mkdir()
    for path in (FOLDER / "npy").glob(f"*/{file}"):
        halfulp.save(f"results/{path.parent.name}.npy", np.load(path) * factor)
    report = halfulp.json("golden", "check", FOLDER / form, "--got", "results")
    assert [case["status"] for case in report["cases"]] == statuses
