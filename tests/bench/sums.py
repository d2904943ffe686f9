"""Sums on Gaussian data, against PyTorch, the MPFR engine and the machine's limits."""

from functools import partial
from statistics import geometric_mean
from types import SimpleNamespace

import machine
import numpy as np
import torch
from markdown import at_least, at_most, header, milliseconds, paragraph, row
from measuring import MIB, median_times, time_of_slow
from workloads import SUMS, output_count

LEGEND = """\
halfulp's time is one hu_job_eval, from float32 in memory to float32, allocation included. PyTorch
float64 casts up, operates and casts down; on NHWC data PyTorch gets the faster of its two memory
formats for nothing. MPFR runs on a part of the outputs, and its time is scaled."""

LIMITS_LEGEND = """\
Terms count the padding, and bytes are those of the inputs and the output, once each. The audit is
of PyTorch's float32 result, and passes. Scratch is the peak resident memory of `halfulp eval` on
.npy files, less the inputs and the output."""


def mpfr_time(workload, inputs, outputs, threads):
    """What the MPFR engine would take for that many outputs."""
    corners = (tuple(map(slice, shape)) for shape in workload.part)
    part = [np.ascontiguousarray(x[corner]) for x, corner in zip(inputs, corners, strict=True)]
    seconds, report = time_of_slow(partial(workload.evaluate, part, threads, engine="mpfr"), 1)
    return seconds * outputs / output_count(report)


def terms_of(workload, inputs, outputs):
    if workload.operator == "conv2d":
        return outputs * inputs[1][0].size
    if workload.operator == "matmul":
        return outputs * len(inputs[1])
    if workload.operator == "avg_pool2d":
        return outputs * workload.options["kernel"] ** 2
    return inputs[0].size


def measure(workload, threads, repeats):
    inputs = workload.inputs()
    theirs = workload.torch_result(inputs)
    calls = [partial(workload.evaluate, inputs, count) for count in (threads, 1)]
    calls.append(partial(workload.audit, inputs, theirs, threads))
    for tensors in workload.torch_layouts(inputs):
        calls += [partial(call, *tensors) for call in (workload.torch_float64, workload.torch_call)]
    ours, alone, audit, *pytorch = median_times(calls, repeats)
    return SimpleNamespace(
        ours=ours,
        float64=min(pytorch[::2]),
        float32=min(pytorch[1::2]),
        mpfr=mpfr_time(workload, inputs, theirs.size, threads),
        scaling=alone / ours,
        audit=audit / ours,
        terms=terms_of(workload, inputs, theirs.size) / ours,
        bytes=sum(array.nbytes for array in (*inputs, theirs)) / ours,
        scratch=workload.memory(inputs, theirs, threads)[1] / MIB,
        tiers=workload.evaluate(inputs, threads)["tiers"],
    )


def speed_table(workloads, threads, repeats):
    header(
        *("Workload", "halfulp, ms", "PyTorch float64, ms", "PyTorch float32, ms", "MPFR, s"),
        *("float64 / halfulp", "halfulp / float32", "MPFR / halfulp"),
    )
    found, ratios = {}, {}
    for name, workload in workloads.items():
        m = found[name] = measure(workload, threads, repeats)
        ratios[name] = (m.float64 / m.ours, m.ours / m.float32, m.mpfr / m.ours)
        times = map(milliseconds, (m.ours, m.float64, m.float32))
        row(name, *times, f"{m.mpfr:.1f}", *ratio_cells(*ratios[name]))
    means = [geometric_mean(column) for column in zip(*ratios.values(), strict=True)]
    row("**Geometric mean**", *[""] * 4, *ratio_cells(*means))
    paragraph(machine.conditions(threads, repeats, f"PyTorch {torch.__version__}"), LEGEND)
    at_least(4, "float64 / halfulp in the geometric mean", means[0])
    at_least(1, "float64 / halfulp", {name: each[0] for name, each in ratios.items()})
    at_most(1.5, "halfulp / float32 in the geometric mean", means[1])
    return found


def ratio_cells(float64, float32, mpfr):
    return f"{float64:.2f}", f"{float32:.2f}", f"{mpfr:,.0f}"


def limits_table(found, peak, alone, threads):
    tiers = list(next(iter(found.values())).tiers)[:-1]  # the last is the MPFR engine's
    header(
        *("Workload", "Of the float64 peak", "Of the bandwidth", f"{threads} threads against 1"),
        *("audit / eval", "Scratch, MiB", f"Tiers, %: {' / '.join(tiers)}"),
    )
    for name, m in found.items():
        shares = (f"{100 * m.tiers[tier] / sum(m.tiers.values()):.2f}" for tier in tiers)
        limits = (f"{m.terms / peak.terms:.0%}", f"{m.bytes / peak.bytes:.0%}")
        ratios = (f"{m.scaling:.2f}", f"{m.audit:.1f}")
        row(name, *limits, *ratios, f"{m.scratch:.0f}", " / ".join(shares))
    paragraph(
        f"At best the machine does {peak.terms / 1e9:.1f} G float64 multiply-adds a second and "
        f"reads {peak.bytes / 1e9:.1f} GB/s;\non one thread, {alone.terms / 1e9:.1f} G and "
        f"{alone.bytes / 1e9:.1f} GB/s.",
        LIMITS_LEGEND,
    )
    dense = {name: m for name, m in found.items() if name in ("ResNet 3x3", "matmul")}
    means = {name: m for name, m in found.items() if name.startswith("mean")}
    at_least(70, "% of the peak", {name: 100 * m.terms / peak.terms for name, m in dense.items()})
    at_least(70, "% of the bandwidth", {n: 100 * m.bytes / peak.bytes for n, m in means.items()})
    if threads == 2:
        bound = {name: m.scaling for name, m in found.items() if name in (*dense, "deep 3x3")}
        at_least(1.8, "Two threads against one, where arithmetic is the limit", bound)
    at_most(4, "audit / eval", {name: m.audit for name, m in found.items()})
    at_most(128, "Scratch in MiB", {name: m.scratch for name, m in found.items()})


def run(settings):
    threads, workloads = settings.threads, settings.choose(SUMS)
    if not workloads:
        return
    before = machine.peak(threads)
    found = speed_table(workloads, threads, settings.repeats or 7)
    print()
    # A slow spell while the ceiling is measured would flatter every share of it.
    peak = machine.Peak(*map(max, before, machine.peak(threads)))
    limits_table(found, peak, machine.peak(1), threads)
