"""Times halfulp against PyTorch and ONNX Runtime in one run, on the same threads, and measures
peak memory."""

import argparse
import os
import platform
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import failing
import networks
from measuring import MIB, median_times, peak_memory
from support.library import Job


@dataclass
class Workload:
    name: str
    operator: str
    shapes: list
    torch_call: object
    options: dict = field(default_factory=dict)


def convolution(name, x, w, **options):
    return Workload(name, "conv2d", [x, w], lambda x, w: F.conv2d(x, w, **options), options)


WORKLOADS = [
    convolution("ResNet 3x3", (8, 64, 56, 56), (64, 64, 3, 3), padding=1),
    convolution("deep 3x3", (8, 512, 7, 7), (512, 512, 3, 3), padding=1),
    convolution("photo", (1, 3, 575, 1024), (129, 3, 3, 3), padding=1),
    convolution("depthwise", (8, 144, 56, 56), (144, 1, 3, 3), padding=1, groups=144),
    Workload("matmul", "matmul", [(1024, 768), (768, 3072)], torch.matmul),
    Workload("mean, last axis", "reduce_mean", [(64, 1024, 768)], lambda x: x.mean(2), {"axes": 2}),
    Workload(
        "mean, first axis", "reduce_mean", [(64, 1024, 768)], lambda x: x.mean(0), {"axes": 0}
    ),
    Workload(
        "pool",
        "avg_pool2d",
        [(8, 64, 112, 112)],
        lambda x: F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
        {"kernel": 3, "stride": 2, "padding": 1, "ceil_mode": True},
    ),
]


def extra_memory(workload, inputs, output_bytes, threads):
    """The program's peak resident memory for `eval`, less the inputs and the output."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{i}.npy" for i in range(len(inputs))]
        for path, array in zip(paths, inputs, strict=True):
            np.save(path, array)
        flags = [f"--{name}={value}" for name, value in workload.options.items()]
        command = ["eval", workload.operator, *paths, *flags, f"--threads={threads}"]
        peak = peak_memory(*command, "-o", f"{folder}/y.npy")
    return peak - sum(array.nbytes for array in inputs) - output_bytes


def measure(workload, threads, repeats):
    random = np.random.default_rng(0)
    inputs = [random.standard_normal(shape, dtype=np.float32) for shape in workload.shapes]
    singles = [torch.from_numpy(array) for array in inputs]
    doubles = [tensor.double() for tensor in singles]
    theirs = workload.torch_call(*singles).numpy()

    def job():
        return Job(workload.operator, *inputs, threads=threads, **workload.options)

    def evaluate():
        with job() as running:
            return running.run()

    def audit():
        with job() as running:
            assert running.judge(theirs)["verdict"] in ("exact", "rounding")

    ours, float64, float32, audited = median_times(
        [
            evaluate,
            lambda: workload.torch_call(*doubles),
            lambda: workload.torch_call(*singles),
            audit,
        ],
        repeats,
    )
    report = evaluate()
    tiers = list(report["tiers"].values())[:4]
    shares = " / ".join(f"{100 * count / sum(tiers):.2f}" for count in tiers)
    memory = extra_memory(workload, inputs, theirs.nbytes, threads) / MIB
    print(
        f"| {workload.name} | {1e3 * ours:.1f} | {1e3 * float64:.1f} | {1e3 * float32:.1f} "
        f"| {float64 / ours:.2f} | {audited / ours:.1f} | {memory:.0f} | {shares} |",
        flush=True,
    )
    return report["cpu"]


def processor():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def operator_table(chosen, threads, repeats):
    torch.set_num_threads(threads)
    print(
        "| Workload | halfulp, ms | PyTorch float64, ms | PyTorch float32, ms "
        "| Speed-up on float64 | audit / eval | Extra MiB | Tiers 1 / 2 / 3 / 4, % |"
    )
    print("|---" * 8 + "|")
    levels = [measure(workload, threads, repeats) for workload in chosen]
    print(
        f"\n{processor()}, {threads} threads, {levels[0]} kernels, "
        f"PyTorch {torch.__version__}, medians of {repeats}.\n"
    )


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "only", nargs="?", default="", help="part of a workload's name, models or failing"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    chosen = [workload for workload in WORKLOADS if arguments.only in workload.name]
    models = [name for name in networks.MODELS if arguments.only in f"models: {name}"]
    # Four results of the photo would take gigabytes.
    usable = [each for each in WORKLOADS if each.name != "photo"] + failing.OTHERS
    faulty = [each for each in usable if arguments.only in f"failing: {each.name}"]
    if not chosen and not models and not faulty:
        parser.error(f"no workload has {arguments.only!r} in its name")
    if chosen:
        operator_table(chosen, arguments.threads, arguments.repeats)
    if faulty:
        failing.table(faulty, processor(), arguments.threads, arguments.repeats)
    if models:
        networks.table(models, processor(), arguments.threads, arguments.repeats)


if __name__ == "__main__":
    main()
