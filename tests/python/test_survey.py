"""The survey: what it finds in ONNX Runtime, and how it bears a framework that misbehaves."""

import json
import os
import shlex
import subprocess
import sys

import numpy as np
import onnx
import pytest
from halfulp import survey
from support import models

SUITE = json.dumps({"suite": 1, "cases": [{"operator": "Relu", "x": list("123456789")}]})

FICKLE = """
import ctypes, os, time
import numpy as np

has_run = False

def relu(path, inputs):
    global has_run
    (x,) = inputs.values()
    print("chatter on standard output", flush=True)
    is_worn, has_run = has_run, True
    if x.size == 1:
        ctypes.string_at(0)
    if x.size == 2:
        time.sleep(600)
    if x.size == 3:
        raise ValueError("no threes \\x1b[2J")
    if x.size == 4:
        os._exit(7)
    if x.size in (5, 6):
        return [x + 1]
    if x.size == 7 and is_worn:
        os.abort()
    return [np.maximum(x, 0)]
"""


def command(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "halfulp", *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        capture_output=True,
        text=True,
    )


def test_it_finds_the_known_faults_of_onnxruntime_and_no_other(tmp_path):
    report = survey.run("onnxruntime", output=tmp_path / "kept")
    assert (report.version, report.verdict) == ("1.24.2", "wrong")
    groups = {(*group.operators, group.cause): group for group in report.failures}
    assert {key: group.opsets for key, group in groups.items()} == {
        ("AveragePool", "divisor-full-kernel"): [18],
        ("AveragePool", "divisor"): [19, 22],
        ("AveragePool", "dilation-ignored"): [22],
        ("MaxPool", "dilation-ignored"): [22],
        ("Slice", "slice-clamp"): [18, 19, 22],
    }
    sizes = {case.name: case.size for case in report.cases}
    for group in groups.values():
        assert group.smallest.size == min(sizes[name] for name in group.cases)
        assert group.smallest.name in report.text
        again = command(tmp_path, *shlex.split(group.smallest.command)[1:])
        assert (again.returncode, group.cause in again.stdout) == (1, True)
    assert sum(sum(row.values()) for row in report.matrix.values()) == len(sizes) >= 500


def test_a_model_keeps_its_inputs_and_outputs_apart(tmp_path):
    """The first input has a default, and the outputs are named as Keras names them."""
    x, bias = np.float32([1, 2]), np.float32([5, 7])
    nodes = [models.node("Sub", ["x", "b"], ["output_1"]), models.node("Neg", ["x"], ["output_2"])]
    model = models.build(nodes, {"b": bias, "x": x}, ["output_1", "output_2"], {"b": 0 * bias})
    onnx.save(model, tmp_path / "model.onnx")
    np.savez(tmp_path / "in.npz", x=x, b=bias)
    report = survey.run("onnxruntime", tmp_path / "model.onnx", inputs=[tmp_path / "in.npz"])
    assert report.verdict == "exact"


def test_it_says_why_nothing_was_judged():
    report = survey.run("numpy", only="Erf")
    assert (report.verdict, report.cases[0].reason in report.text) == ("unchecked", True)


def test_a_crash_or_a_hang_costs_one_case(tmp_path):
    (tmp_path / "suite.json").write_text(SUITE)
    (tmp_path / "fickle.py").write_text(FICKLE)
    flags = ["--suite", "suite.json", "--timeout", "3", "--json"]
    done = command(tmp_path, "survey", "fickle:relu", *flags)
    assert (done.returncode, done.stderr) == (1, "")
    report = json.loads(done.stdout)
    cases = sorted(report["cases"], key=lambda case: case["size"])
    outcomes = "crashed crashed refused crashed wrong wrong exact exact exact"
    assert [case["outcome"] for case in cases] == outcomes.split()
    for case, words in zip(cases, ["Segmentation", "in 3 s", "no threes", "with 7"], strict=False):
        assert words in case["reason"]
    smallest = {group["outcome"]: group["smallest"] for group in report["failures"]}
    assert smallest == {"crashed": cases[0], "wrong": cases[4]}


def test_the_text_and_the_exit_codes(tmp_path):
    (tmp_path / "suite.json").write_text(SUITE)
    done = command(tmp_path, "survey", "numpy", "--suite", "suite.json")
    assert done.returncode == 0
    assert done.stdout.splitlines()[2:] == [
        "operator  exact  rounding  imprecise  wrong  refused",
        "Relu          9         .          .      .        .",
        "all           9         .          .      .        .",
    ]
    parts = [survey.run("numpy", tmp_path / "suite.json", shard=f"{i}/2") for i in (1, 2)]
    assert len({case.name for part in parts for case in part.cases}) == 9
    assert sum(part.counts.exact for part in parts) == 9
    nothing = command(tmp_path, "survey", "numpy", "--only", "Softmax")
    assert (nothing.returncode, nothing.stdout.split(":")[0]) == (3, "unchecked")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["abacus"], 2, "there is no runner 'abacus', only onnxruntime"),
        (["nowhere:run"], 2, "No module named 'nowhere'"),
        (["numpy", "--timeout", "nan"], 2, "timeout"),
        (["numpy", "--json=true", "--engine", "slow"], 2, "--engine: 'slow' is not"),
        (["numpy", "-o", "."], 2, "is not empty"),
        (["tvm"], 3, "pip install 'halfulp[tvm]'"),
    ],
)
def test_errors(tmp_path, arguments, code, words):
    (tmp_path / "tvm.py").write_text("raise ImportError('it is not installed', name='tvm')")
    done = command(tmp_path, "survey", *arguments, "--json")
    assert done.returncode == code
    assert words in json.loads(done.stdout)["error"]["message"]
    assert words in done.stderr
