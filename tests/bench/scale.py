"""How time and memory grow at ten times the size."""

from functools import partial

import machine
from markdown import at_most, header, milliseconds, paragraph, row
from measuring import MIB, median_times
from workloads import FUNCTIONS, SUMS, by_name

LEGEND = """\
The first axis of the first input grows tenfold; the mean starts from [16,1024,768]. Time is the
library's. Memory is the peak resident memory of the command on .npy files. Scratch is that at the
larger size, less the inputs and the output, and in an audit less the reference too."""

WORKLOADS = by_name(
    SUMS["ResNet 3x3"],
    SUMS["matmul"],
    SUMS["mean, last axis"].times(1 / 4),
    FUNCTIONS["Gelu"],
    FUNCTIONS["LayerNormalization"],
)


def measure(workload, threads, repeats):
    """For each task: the two times, the two peaks, and the larger size's scratch."""
    sizes = [each.inputs() for each in (workload, workload.times(10))]
    sizes = [(inputs, workload.torch_result(inputs)) for inputs in sizes]
    tasks = {
        "eval": [partial(workload.evaluate, inputs, threads) for inputs, _ in sizes],
        "audit": [partial(workload.audit, *size, threads) for size in sizes],
    }
    for task, calls in tasks.items():
        (small, _), (large, scratch) = (
            workload.memory(*size, threads, audits=task == "audit") for size in sizes
        )
        yield task, median_times(calls, repeats), (small / MIB, large / MIB), scratch / MIB


def run(settings):
    workloads, repeats = settings.choose(WORKLOADS), settings.repeats or 5
    if not workloads:
        return
    header(
        *("Workload", "Task", "ms", "At 10 times", "Growth"),
        *("Peak MiB", "At 10 times", "Growth", "Scratch, MiB"),
    )
    time_growth, memory_growth, scratches = {}, {}, {}
    for name, workload in workloads.items():
        for task, times, peaks, scratch in measure(workload, settings.threads, repeats):
            label = f"{name} ({task})"
            time_growth[label], memory_growth[label] = times[1] / times[0], peaks[1] / peaks[0]
            scratches[label] = scratch
            row(
                *(name, task, *map(milliseconds, times), f"{time_growth[label]:.1f}"),
                *(f"{peak:.0f}" for peak in peaks),
                *(f"{memory_growth[label]:.1f}", f"{scratch:.0f}"),
            )
    paragraph(machine.conditions(settings.threads, repeats), LEGEND)
    at_most(12, "Growth of time", time_growth)
    at_most(12, "Growth of memory", memory_growth)
    at_most(128, "Scratch in MiB", scratches)
