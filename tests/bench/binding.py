"""Times calls from Python: small ones alone, and large ones against the C function that does the
work. It is CPU time on one thread."""

import platform
import time
import timeit

import halfulp as hu
import numpy as np
import torch
from machine import processor
from support import library
from workloads import SUMS

LARGE = ("ResNet 3x3", "matmul", "mean, last axis", "pool")
SMALL = (
    "hu.relu(x)",
    "hu.mul(x, 0.1)",
    "hu.reduce_mean(x, axes=-1)",
    "hu.softmax(x)",
    'hu.conv2d(x, w, b, stride=2, padding="same")',
)


def small_table(repeats):
    random = np.random.default_rng(0)
    shapes = {"x": (1, 3, 8, 8), "w": (4, 3, 3, 3), "b": (4,)}
    arrays = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    print("| Call, with x of [1,3,8,8] | NumPy, µs | PyTorch, µs |\n|---|---|---|")
    for call in SMALL:
        timers = [
            timeit.Timer(call, timer=time.thread_time, globals={"hu": hu, **names})
            for names in (arrays, tensors)
        ]
        costs = [np.median(timer.repeat(repeats, 200)) / 200 * 1e6 for timer in timers]
        print(f"| `{call}` | {costs[0]:.0f} | {costs[1]:.0f} |", flush=True)


def measure(workload, repeats):
    """Of C, only hu_job_eval is timed: making the job is not. Neither side is timed freeing."""
    inputs = workload.inputs()
    options = {"threads": 1, **workload.options}
    pairs = []
    for _ in range(repeats + 1):
        with library.Job(workload.operator, *inputs, **options) as job:
            start = time.thread_time()
            job.call("hu_job_eval", job.job, None, None)
            direct = time.thread_time() - start
        start = time.thread_time()
        output = hu.evaluate(workload.operator, *inputs, **options)
        pairs.append((direct, time.thread_time() - start))
        del output
    direct, python = np.array(pairs[1:]).T
    print(
        f"| {workload.name} | {1e3 * np.median(direct):.1f} | {1e3 * np.median(python):.1f} "
        f"| {np.median(python / direct) - 1:+.1%} |",
        flush=True,
    )


def run(settings):
    repeats = settings.repeats or 21
    small_table(repeats)
    print("\n| Workload | hu_job_eval, ms | From Python, ms | Difference |\n|---|---|---|---|")
    for workload in settings.choose({name: SUMS[name] for name in LARGE}).values():
        measure(workload, repeats)
    print(f"\n{processor()}, Python {platform.python_version()}, medians of {repeats}.")
