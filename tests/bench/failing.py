"""What explaining a failure costs: a failing audit's processor time over a passing one's."""

import time
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from measuring import median_times
from support.floats import TF32
from support.library import audit
from support.verdicts import outcome, passes

LEGEND = """\
The convention is a flipped kernel, or a pool that leaves the padding uncounted. The precision is
TF32 inputs. The unexplained fault puts every element off by a random 1%."""


def other_convention(workload, tensors):
    if workload.operator == "conv2d":
        return workload.torch_call(tensors[0], tensors[1].flip(2, 3)), "kernel-flipped"
    if workload.operator == "avg_pool2d":
        window = [workload.options[name] for name in ("kernel", "stride", "padding", "ceil_mode")]
        return F.avg_pool2d(*tensors, *window, count_include_pad=False), "count-include-pad"
    return None


def row(workload, threads, repeats):
    random = np.random.default_rng(0)
    inputs = [random.standard_normal(shape, dtype=np.float32) for shape in workload.shapes]
    tensors = [torch.from_numpy(array) for array in inputs]
    sound = workload.torch_call(*tensors)
    noise = torch.from_numpy(random.standard_normal(sound.shape, dtype=np.float32))
    faults = [
        other_convention(workload, tensors),
        (workload.torch_call(*(torch.from_numpy(TF32.array(x)) for x in inputs)), "tf32-inputs"),
        (sound * (1 + noise / 100), None),
    ]

    def judge(got):
        flags = {"threads": threads, **workload.options}
        return partial(audit, workload.operator, *inputs, got=got.contiguous().numpy(), **flags)

    assert passes(judge(sound)())
    for got, cause in filter(None, faults):
        result = judge(got)()
        assert not passes(result)
        assert cause is None or cause in outcome(result), (workload.name, result)
    calls = [judge(sound), *(judge(got) for got, _ in filter(None, faults))]
    passing, *others = median_times(calls, repeats, time.process_time)
    ratios = [f"{others.pop(0) / passing:.1f}" if fault else "" for fault in faults]
    return f"| {workload.name} | {1e3 * passing:.1f} | {' | '.join(ratios)} |"


def table(workloads, processor, threads, repeats):
    print("| Workload | Passing, ms | Convention | Precision | Unexplained |")
    print("|---" * 5 + "|")
    for workload in workloads:
        print(row(workload, threads, repeats), flush=True)
    print(f"\n{processor}, {threads} threads, medians of {repeats}.\n{LEGEND}\n")
