"""Functions against PyTorch in float64."""

import time
from functools import partial

import machine
import numpy as np
import torch
import torch.nn.functional as F
from markdown import at_most, header, milliseconds, paragraph, row
from measuring import median_times
from support.library import Job
from workloads import CHEAP_FUNCTIONS, FUNCTIONS

LEGEND = """\
The data are Gaussian, [1024,3072], or [8,64,112,112] for BatchNormalization and MaxPool. PyTorch
float64 casts up, operates and casts down; "alone" is the operator on float64 inputs. The audit is
of PyTorch's float32 result, and passes."""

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
    ("`gelu`", "gelu", [X], {}, F.gelu),
    ("`gelu`, tanh", "gelu", [X], TANH, partial(F.gelu, **TANH)),
    ("`hard_swish`", "hard_swish", [X], {}, F.hardswish),
    ("`cast` to float16", "cast", [X], {"to": "float16"}, torch.Tensor.half),
]


def best_time(function, *arguments):
    times = []
    for _ in range(25):
        start = time.thread_time()
        function(*arguments)
        times.append(time.thread_time() - start)
    return min(times)


def evaluate(name, inputs, flags):
    with Job(name, *inputs, threads=1, **flags) as job:
        job.run()


def element_table():
    torch.set_num_threads(1)
    header("Operator", "halfulp", "PyTorch")
    for label, name, inputs, flags, function in CASES:
        overhead = best_time(evaluate, name, [np.ravel(x)[:1] for x in inputs], flags)
        ours = best_time(evaluate, name, inputs, flags) - overhead
        theirs = best_time(function, *(torch.from_numpy(np.array(x, "f8")) for x in inputs))
        row(label, *(f"{seconds / X.size * 1e9:.1f}" for seconds in (ours, theirs)))
    paragraph("Nanoseconds an element of [128,3072], by one thread's CPU time; PyTorch in float64.")


def measure(workload, threads, repeats):
    inputs = workload.inputs()
    (singles,) = workload.torch_layouts(inputs)
    calls = [
        partial(workload.evaluate, inputs, threads),
        partial(workload.torch_float64, *singles),
        partial(workload.torch_call, *(tensor.double() for tensor in singles)),
        partial(workload.audit, inputs, workload.torch_result(inputs), threads),
    ]
    return median_times(calls, repeats)


def function_table(workloads, threads, repeats):
    header(
        *("Function", "halfulp, ms", "PyTorch float64, ms", "Alone, ms"),
        *("halfulp / float64", "halfulp / alone", "audit / eval"),
    )
    cast, bare, audits = {}, {}, {}
    for name, workload in workloads.items():
        ours, float64, alone, audit = measure(workload, threads, repeats)
        if name in FUNCTIONS:
            cast[name], bare[name] = ours / float64, ours / alone
        audits[name] = audit / ours
        ratios = (f"{ours / float64:.2f}", f"{ours / alone:.2f}", f"{audit / ours:.1f}")
        row(name, *map(milliseconds, (ours, float64, alone)), *ratios)
    paragraph(machine.conditions(threads, repeats, f"PyTorch {torch.__version__}"), LEGEND)
    at_most(3, "halfulp / float64, from Erf to LayerNormalization", cast)
    at_most(3, "halfulp / alone, for the same", bare)
    at_most(4, "audit / eval", audits)


def run(settings):
    if not settings.only:
        element_table()
        torch.set_num_threads(settings.threads)
    if workloads := settings.choose(FUNCTIONS | CHEAP_FUNCTIONS):
        function_table(workloads, settings.threads, settings.repeats or 15)
