"""Sums on data that the first tier cannot settle, against Gaussian data and the MPFR engine."""

from functools import partial

import hard_data
import machine
import numpy as np
import torch
from markdown import at_least, at_most, header, milliseconds, paragraph, row
from measuring import median_times, time_of_slow
from sums import mpfr_time
from workloads import SUMS, output_count

LEGEND = """\
Each cell is the time as a multiple of Gaussian data's; then the share of the outputs that tier 1
did not settle, where that is 1% or more. A mean tries tier 2 first. All tensors are float32. The
integers are Gaussian with a deviation of 2. The NaN and the outlier, 1e30, are in the first
input. Without 3x3 weights, the flat image goes with no Sobel filter."""

WIDE_LEGEND = """\
Each cell is halfulp's time in ms; that as a multiple of Gaussian data's; and how many times as fast
it is as the MPFR engine on the same data. A call of over 0.3 s is timed once."""

SOBEL = np.float32([[1, 0, -1], [2, 0, -2], [1, 0, -1]])


def valued_as(dtype, inputs):
    return [torch.from_numpy(x).to(dtype).float().numpy() for x in inputs]


def with_one(value, inputs):
    x = inputs[0].copy()
    x.flat[x.size // 3 + 5] = value
    return [x, *inputs[1:]]


def sobel_on_flat(inputs):
    weights = (np.tile(SOBEL, (*w.shape[:2], 1, 1)) if w.shape[2:] == (3, 3) else w for w in inputs)
    return [np.full_like(inputs[0], 200 / 255), *list(weights)[1:]]


KINDS = {
    "bfloat16 values": partial(valued_as, torch.bfloat16),
    "float16 values": partial(valued_as, torch.float16),
    "Small integers": lambda inputs: [np.rint(2 * x) for x in inputs],
    "ReLU outputs": lambda inputs: [np.maximum(inputs[0], 0), *inputs[1:]],
    "Sobel, flat image": sobel_on_flat,
    "One NaN": partial(with_one, np.nan),
    "One outlier": partial(with_one, 1e30),
}
WIDE_KINDS = {"Cancelling": hard_data.cancelling, "float64": hard_data.float64}


def later_share(report):
    share = 1 - report["tiers"]["interval"] / sum(report["tiers"].values())
    return f"; {share:.0%}" if share >= 0.01 else ""


def hard_table(workloads, threads, repeats):
    """Gives the times on Gaussian data."""
    header("Workload", "Gaussian, ms", *KINDS)
    gaussian, ratios = {}, {}
    for name, workload in workloads.items():
        inputs, cells, plain_times = workload.inputs(), [], []
        for kind, make in KINDS.items():
            calls = [partial(workload.evaluate, data, threads) for data in (inputs, make(inputs))]
            plain, hard = median_times(calls, repeats)
            plain_times.append(plain)
            ratios[f"{name} ({kind})"] = hard / plain
            cells.append(f"{hard / plain:.1f}{later_share(calls[1]())}")
        gaussian[name] = np.median(plain_times)
        row(name, milliseconds(gaussian[name]), *cells)
    paragraph(machine.conditions(threads, repeats), LEGEND)
    at_most(3, "Hard data / Gaussian data", ratios)
    return gaussian


def wide_table(workloads, gaussian, threads, repeats):
    header("Workload", *WIDE_KINDS)
    ratios = {}
    for name, workload in workloads.items():
        inputs, cells = workload.inputs(), []
        for kind, make in WIDE_KINDS.items():
            data = make(inputs, workload.operator, np.random.default_rng(1))
            ours, report = time_of_slow(partial(workload.evaluate, data, threads), repeats)
            ratio = mpfr_time(workload, data, output_count(report), threads) / ours
            ratios[f"{name} ({kind})"] = ratio
            cells.append(f"{milliseconds(ours)}; {ours / gaussian[name]:.1f}; {ratio:.0f}")
        row(name, *cells)
    paragraph(WIDE_LEGEND)
    at_least(10, "MPFR / halfulp", ratios)


def run(settings):
    workloads, repeats = settings.choose(SUMS), settings.repeats or 3
    if workloads:
        gaussian = hard_table(workloads, settings.threads, repeats)
        print()
        wide_table(workloads, gaussian, settings.threads, repeats)
