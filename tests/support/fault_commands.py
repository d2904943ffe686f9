"""The commands that faults are injected into, and their small inputs."""

import json
import shlex
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper
from PIL import Image
from support import models
from support.program import ROOT, Program

MODEL = "../in/model.onnx ../in/x.npy"
POOL = "avg_pool2d ../in/x.npy --kernel 3 --stride 2 --ceil-mode --count-include-pad"
MATMUL = "matmul normal:3x8 normal:8x2"
SUITE = "golden make ../in/suite.json -o cases"


@dataclass(frozen=True)
class Command:
    line: str
    exit: int = 0
    old: str = ""  # files that are there already
    after: str = ""  # a command that has run in the folder before

    def prepare(self, folder):
        for name in self.old.split():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"the old {name}")
        for line in filter(None, self.after.split(";")):
            done = Program(folder)(*shlex.split(line))
            assert done.returncode == 0, done.stderr


COMMANDS = {
    "eval to npy": Command("eval conv2d normal:1x2x4x4 normal:2x2x3x3 -o y.npy", old="y.npy"),
    "eval to raw": Command("eval softmax '[1e-40, 0.1, 3]' -o y.bin --json"),
    "eval to pb": Command("eval reduce_sum 'const(1e-40):2x3' --engine mpfr -o y.pb", old="y.pb"),
    "eval of a PNG": Command("eval relu ../in/image.png -o y.npy"),
    "eval of a JPEG": Command("eval relu ../in/image.jpg -o y.npy"),
    "eval of a raw file": Command("eval neg ../in/ordered.bin:float32:3x2 -o y.npy"),
    "eval in an order": Command(
        "eval reduce_mean normal:4x7 --axes 1 --order ../in/order.json --at 1 -o y.npy --json"
    ),
    "eval that is refused": Command("eval conv2d normal:1x2x4x4 normal:2x3x3x3 -o y.npy --json", 2),
    "model to npz": Command(
        f"eval {MODEL} --all -o y.npz --save-inputs x.json", old="x.json y.npz"
    ),
    "model to safetensors": Command(f"eval {MODEL} --all -o y.safetensors --json"),
    "model to json": Command("eval ../in/model.onnx ../in/x.json -o y.json --save-inputs x.npz"),
    "model to a new folder": Command(f"eval {MODEL} --all -o y/ --save-inputs y/"),
    "model to an old folder": Command(
        f"eval {MODEL} --all -o y/", old="y/test_data_set_0/output_1.pb y/notes"
    ),
    "model with external data": Command(
        "eval ../in/apart.onnx ../in/x.npy --order pairwise -o y.npy"
    ),
    "audit that passes": Command(f"audit {MATMUL} --got ../in/ordered.npy --json"),
    "audit of an order": Command(f"audit {MATMUL} --got ../in/ordered.npy --order lanes-2", 1),
    "audit of a convention": Command(f"audit {POOL} --got ../in/pooled.npy --at 0,0,2,2 --json", 1),
    "audit of less precision": Command(f"audit {MATMUL} --got ../in/short.npy", 1),
    "audit of two orders": Command(f"audit {MATMUL} --got ../in/ordered.npy --got ../in/lanes.npy"),
    "audit of a lost row": Command(f"audit {MATMUL} --got ../in/holed.npy --precision tf32", 1),
    "audit of another shape": Command(f"audit {POOL} --got normal:1x2x2x2", 1),
    "audit of noise": Command(f"audit {MATMUL} --got normal:3x2 --json", 1),
    "audit of a function": Command("audit gelu normal:9 --got uniform:9 --at 3", 1),
    "audit of a move": Command("audit transpose normal:3x3 --got normal:3x3", 1),
    "audit with pictures": Command(
        f"audit {POOL} --got ../in/pooled.npy --html a.html --heatmap a.png --extract case",
        1,
        old="a.html a.png",
    ),
    "audit of a dump": Command(
        f"audit {MODEL} --got a=../in/wrong.npz --got b=../in/all.safetensors --html a.html", 1
    ),
    "audit of a stretch": Command(f"audit {MODEL} --got ../in/last.json --at y:0,0,0,0 --json"),
    "audit of a wrong stretch": Command(f"audit {MODEL} --got normal:1x2x3x3 --extract case", 1),
    "audit of a folder": Command(f"audit {MODEL} --got ../in/all --json"),
    "orders of numbers": Command(
        "orders 1e8 0.1 -1e8 --dtype float32 --shuffles 4 --trace --figures f --html o.html",
        old="o.html f/tree.svg",
    ),
    "orders of a file": Command("orders ../in/numbers.csv --dtype float16 --shuffles 4 --json"),
    "orders of an element": Command(f"orders {MATMUL} --shuffles 4 --order lanes-2 --json"),
    "shape": Command("shape conv2d normal:1x3x9x9 normal:4x3x3x3 --stride 2 --padding same"),
    "shape of a model": Command(f"shape {MODEL} --json"),
    "diff": Command("diff ../in/wrong.npz ../in/all.safetensors --json", 1),
    "mark": Command("mark ../in/model.onnx -o marked.onnx", old="marked.onnx"),
    "ops": Command("ops avg_pool2d --json"),
    "golden make": Command("golden make ../in/suite.json -o new/cases --json"),
    "golden make over another suite": Command(
        f"{SUITE} --format c", after="golden make ../in/other.json -o cases"
    ),
    "golden make of the last shard": Command(f"{SUITE} --shard 2/2", after=f"{SUITE} --shard 1/2"),
    "golden make of a model": Command(f"golden make {MODEL} -o cases --format npy"),
    "golden make of functions": Command("golden make ../in/functions.json -o cases --format raw"),
    "golden merge": Command("golden merge cases", after=f"{SUITE} --shard 1/1"),
    "golden verify": Command("golden verify ../in/damaged --json", 1),
    "golden check": Command(
        "golden check ../in/cases --got ../in/damaged --html c.html --junit c.xml", 1, old="c.html"
    ),
    "golden check of raw results": Command("golden check ../in/raw --got ../in/raw_results --json"),
    "gpu": Command(
        f"gpu {MATMUL} --variant fma,exact --runs 2 --save rows --html g.html",
        old="rows/reference.npy",
    ),
    "reveal": Command("call reveal"),
    "a model in memory": Command("call model"),
    "a call that is refused": Command("call refusal", 3),
}


def write_inputs(folder):
    """Fills the folder that the commands know as ../in."""
    program = Program(folder)

    def run(line):
        done = program(*shlex.split(line))
        assert done.returncode == 0, done.stderr

    random = np.random.default_rng(0)
    x = random.standard_normal((1, 2, 6, 6), np.float32)
    np.save(folder / "x.npy", x)
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["convolved"], name="conv"),
        helper.make_node("Relu", ["convolved"], ["positive"], name="relu"),
        helper.make_node("AveragePool", ["positive"], ["y"], name="pool", kernel_shape=[3, 3]),
    ]
    weights = {"w": random.standard_normal((2, 2, 2, 2), np.float32)}
    onnx.save(models.build(nodes, {"x": x}, ["y"], weights), folder / "model.onnx")
    apart = {"save_as_external_data": True, "location": "apart.data", "size_threshold": 0}
    onnx.save(onnx.load(folder / "model.onnx"), folder / "apart.onnx", **apart)
    for output in ("all.npz", "all.safetensors", "all/"):
        run(f"eval {MODEL} --all -o {output}")
    run(f"eval {MODEL} -o last.json --save-inputs x.json")
    layers = dict(np.load(folder / "all.npz"))
    np.savez_compressed(folder / "wrong.npz", **{**layers, "y": layers["y"] * 1.5})

    run(f"eval {POOL} --divisor-override 9 -o pooled.npy")
    run(f"eval {MATMUL} --order sequential -o ordered.npy")
    run(f"eval {MATMUL} --order lanes-4 -o lanes.npy")
    np.load(folder / "ordered.npy").tofile(folder / "ordered.bin")
    np.save(folder / "holed.npy", np.load(folder / "ordered.npy") * np.float32([[1], [1], [0]]))
    np.save(folder / "short.npy", np.load(folder / "ordered.npy").astype("f2").astype("f4"))
    picture = Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8))
    for name in ("image.png", "image.jpg"):
        picture.save(folder / name)
    (folder / "numbers.csv").write_text("value\n0.1\n2048\n1e-7\n-2048\n")
    (folder / "order.json").write_bytes((ROOT / "golden/examples/order.json").read_bytes())

    mean = {"operator": "ReduceMean", "x": "2x{3..4}", "axes": 1}
    suites = {
        "suite": {"cases": [mean]},
        "functions": {
            "let": {"n": [3, 4]},
            "take": 1,
            "cases": [{"operator": "Softmax", "x": "{n}"}],
        },
        "other": {"seed": 1, "cases": [mean, {"operator": "Abs", "x": "3"}]},
    }
    for name, suite in suites.items():
        (folder / f"{name}.json").write_text(json.dumps({"suite": 1, **suite}))
    for name in ("cases", "damaged"):
        run(f"golden make suite.json -o {name}")
    for name in ("raw", "raw_results"):
        run(f"golden make functions.json -o {name} --format raw")
    output = min(folder.glob("damaged/*/*/output_0.pb"))
    output.write_bytes(output.read_bytes()[:-1] + b"\x42")
    (folder / "damaged/stray").touch()
