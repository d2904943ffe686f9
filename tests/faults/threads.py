"""ThreadSanitizer over every parallel loop, which `./dev test --threads` builds for and runs.
threads.c says what is done with each command."""

import json
import re
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from PIL import Image
from support import models
from support.program import ROOT, Program

WATCHED = ROOT / "build-threads/tests/faults/faults_threads"
MATMUL = "matmul normal:300x128 normal:128x300"
ROWS = "normal:600x256"
PLANES = "normal:1x8x150x150"

# Each is just large enough for several tasks.
COMMANDS = [
    f"eval {MATMUL}",
    f"eval {MATMUL} --order sequential",
    "eval matmul normal:100x64:float64 normal:64x100:float64",
    "eval matmul normal:48x48 normal:48x48 --engine mpfr",
    "eval matmul normal:48x48 normal:48x48 --engine mpfr --order pairwise",
    "eval matmul 'int(0,9):160x100:int32' 'int(0,9):100x160:int32'",
    "eval matmul 'int(0,9):300x128:float32' 'const(0.25):128x300' --out-dtype bfloat16",
    "eval reduce_sum 'const(0.1):3000000'",
    "eval avg_pool2d 'const(1):1x64x1x600' --kernel 3 --stride 1 --padding 1 --order gaps.json",
    f"eval conv2d {PLANES} normal:8x1x3x3 --groups 8",
    f"eval avg_pool2d {PLANES} --kernel 3 --stride 1 --padding 1",
    f"eval max_pool {PLANES} --kernel-shape 7,7",
    f"eval cumsum {ROWS} --axis 1",
    f"eval softmax {ROWS}",
    f"eval layer_norm {ROWS} normal:256",
    f"eval gelu {ROWS}",
    "eval erf normal:9000:float64 --engine mpfr",
    "eval transpose 'const(1):1000x1000'",
    f"eval gather {ROWS} 'int(0,600):2500'",
    "eval reduce_max 'const(1):1200x1000' --axes 1",
    "eval trilu 'const(1):800x800'",
    "eval where 'const(1):800x1:bool' normal:800 normal:800",
    "eval relu image.png",
    "audit matmul normal:4x1100 normal:1100x256 --got normal:4x256 --html a.html",
    f"audit reduce_sum {ROWS} --axes 0 --got normal:256 --precision tf32",
    f"audit cumsum {ROWS} --axis 1 --got {ROWS}",
    f"audit softmax {ROWS} --got {ROWS}",
    f"audit model.onnx {ROWS} --got layers.npz",
    f"audit model.onnx {ROWS} --got {ROWS}",
    f"diff {ROWS} uniform:600x256",
    "orders normal:3000 --shuffles 300",
    "golden make suite.json -o cases",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("threads")
    x = np.ones((600, 256), np.float32)
    nodes = [helper.make_node("Mul", ["x", "x"], ["h"]), helper.make_node("Add", ["h", "x"], ["y"])]
    onnx.save(models.build(nodes, {"x": x}, ["y"]), folder / "model.onnx")
    assert Program(folder)("eval", "model.onnx", ROWS, "-o", "layers.npz").returncode == 0
    Image.new("RGB", (400, 400)).save(folder / "image.png")
    order = json.loads((ROOT / "golden/examples/order.json").read_text())
    (folder / "gaps.json").write_text(json.dumps({**order, "terms": 9, "trees": ["3+4+5"]}))
    suite = {"suite": 1, "cases": [{"operator": "MatMul", "a": "100x64", "b": "64x100"}]}
    (folder / "suite.json").write_text(json.dumps(suite))
    return folder


@pytest.fixture(scope="module")
def tasks():
    """The offsets of the task functions that have run on several threads."""
    return set()


@pytest.mark.parametrize("line", COMMANDS)
def test_no_race(inputs, tasks, line):
    words = shlex.split(line) + ["-o", "y.npy"] * line.startswith("eval")
    done = Program(inputs, WATCHED)(*words, timeout=600)
    assert done.returncode == 0, done.stderr
    found = re.findall(r"task at (0x\w+)", done.stderr)
    assert found
    tasks.update(found)


def test_those_took_every_parallel_loop(tasks):
    places = subprocess.check_output(["addr2line", "-e", WATCHED, *tasks], text=True)
    ran = Counter(
        (ROOT / "build-threads" / p.partition(":")[0]).resolve() for p in places.splitlines()
    )
    sources = json.loads((ROOT / "build-threads/compile_commands.json").read_text())
    written = Counter()
    for path in {Path(source["directory"], source["file"]).resolve() for source in sources}:
        if path.is_file() and ROOT / "tests" not in path.parents:
            written[path] = len(re.findall(r"(?<!hu_status )\bhu_parallel\(", path.read_text()))
    assert written.total() > 20
    assert [str(path) for path in written - ran] == []
