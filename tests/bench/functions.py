"""Times the elementwise operators on one thread, against PyTorch in float64."""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.library import Job

X, Y = np.random.default_rng(0).normal(size=(2, 128, 3072)).astype("f4")
TANH = {"approximate": "tanh"}
CASES = [
    ("`add`", "add", [X, Y], {}, torch.add),
    ("`mul` by a row", "mul", [X, Y[0]], {}, torch.mul),
    ("`div` by a column", "div", [X, Y[:, :1]], {}, torch.div),
    ("x²", "pow", [X, np.float32(2)], {}, lambda x, _: x**2),
    ("x³", "pow", [X, np.float32(3)], {}, lambda x, _: x**3),
    ("`pow`", "pow", [abs(X), Y], {}, torch.pow),
    *((f"`{name}`", name, [abs(X)], {}, getattr(torch, name)) for name in ("sqrt", "log")),
    *(
        (f"`{name}`", name, [X], {}, getattr(torch, name))
        for name in ("relu", "exp", "sigmoid", "tanh", "erf", "sin")
    ),
    ("`gelu`", "gelu", [X], {}, functional.gelu),
    ("`gelu`, tanh", "gelu", [X], TANH, partial(functional.gelu, **TANH)),
    ("`hard_swish`", "hard_swish", [X], {}, functional.hardswish),
    ("`cast` to float16", "cast", [X], {"to": "float16"}, torch.Tensor.half),
]


def best_time(function, *arguments):
    times = []
    for _ in range(25):
        start = time.thread_time()
        function(*arguments)
        times.append(time.thread_time() - start)
    return min(times)


def run(name, inputs, flags):
    with Job(name, *inputs, threads=1, **flags) as job:
        job.run()


def main():
    torch.set_num_threads(1)
    print("| Operator | halfulp | PyTorch |\n|---|---|---|")
    for label, name, inputs, flags, function in CASES:
        overhead = best_time(run, name, [np.ravel(x)[:1] for x in inputs], flags)
        ours = best_time(run, name, inputs, flags) - overhead
        theirs = best_time(function, *(torch.from_numpy(np.array(x, "f8")) for x in inputs))
        print(f"| {label} | {ours / X.size * 1e9:.1f} | {theirs / X.size * 1e9:.1f} |")


if __name__ == "__main__":
    main()
