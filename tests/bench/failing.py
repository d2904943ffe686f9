"""What explaining a failure costs: a failing audit's processor time over a passing one's."""

import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from functools import partial

import machine
import numpy as np
import torch
import torch.nn.functional as F
from markdown import header, paragraph
from measuring import median_times
from support.floats import TF32
from support.library import audit, evaluate, option_text
from support.program import PROGRAM
from support.verdicts import outcome, passes
from workloads import IMAGES, ROWS, SUMS, by_name

LEGEND = """\
Each cell is for the command, on .npy files; then for the library, on arrays in memory. The
precision is TF32 inputs. The unexplained fault puts every element off by a random 1%."""


@dataclass
class Case:
    name: str
    operator: str
    shapes: list
    torch_call: object
    options: dict = field(default_factory=dict)
    slip: tuple = ()  # a cause, and the flags that give it


OTHERS = [
    Case("softmax", "softmax", [(2048, 2048)], lambda x: x.softmax(-1), {}, ("axis", {"axis": 0})),
    Case(
        "layer_norm",
        "layer_norm",
        [ROWS, ROWS[1:]],
        lambda x, scale: F.layer_norm(x, ROWS[1:], scale),
        slip=("epsilon", {"epsilon": 1e-3}),
    ),
    Case("gelu", "gelu", [ROWS], F.gelu, slip=("gelu-tanh", {"approximate": "tanh"})),
    Case("add", "add", [ROWS, ROWS], torch.add),
    Case(
        "max_pool",
        "max_pool",
        [IMAGES],
        lambda x: F.max_pool2d(x, 3, 2, 1),
        {"kernel_shape": 3, "strides": 2, "pads": 1},
        ("same-upper", {"pads": "0,0,1,1"}),
    ),
    Case(
        "slice",
        "strided_slice",
        [IMAGES],
        lambda x: x[::2],
        {"index": "0:8:2"},
        ("slice-step-ignored", {"index": "0:4"}),
    ),
    Case(
        "pad",
        "pad",
        [IMAGES],
        lambda x: F.pad(x, (1, 1, 1, 1)),
        {"pads": "0,0,1,1,0,0,1,1"},
        ("mode", {"mode": "edge"}),
    ),
]


def other_convention(case, inputs):
    if case.operator == "conv2d":
        return evaluate(
            "conv2d", inputs[0], inputs[1][..., ::-1, ::-1], **case.options
        ), "kernel-flipped"
    slip = getattr(case, "slip", ())
    if case.operator == "avg_pool2d":
        slip = ("count-include-pad", {"count_include_pad": False})
    return slip and (evaluate(case.operator, *inputs, **case.options | slip[1]), slip[0])


def results_of(case, inputs, random):
    """A sound result, and then each fault's with its cause."""
    sound = case.torch_call(*map(torch.from_numpy, inputs)).contiguous().numpy()
    rounded = case.torch_call(*(torch.from_numpy(TF32.array(x)) for x in inputs))
    is_move = case.operator in ("strided_slice", "pad")
    return sound, [
        other_convention(case, inputs),
        (rounded.contiguous().numpy(), None if is_move else "tf32-inputs"),
        (sound * (1 + random.standard_normal(sound.shape, dtype=np.float32) / 100), None),
        (np.full_like(sound, np.nan), None),
    ]


def children_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command_times(case, inputs, gots, flags, repeats):
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{i}.npy" for i in range(len(inputs) + len(gots))]
        for path, array in zip(paths, [*inputs, *gots], strict=True):
            np.save(path, array)
        command = [PROGRAM, "audit", case.operator, *paths[: len(inputs)]]
        command += [f"--{name}={option_text(value)}" for name, value in flags.items()]

        def run(got):
            done = subprocess.run([*command, "--got", got], capture_output=True, check=False)
            assert done.returncode == (got != paths[len(inputs)]), done.stderr

        return median_times(
            [partial(run, got) for got in paths[len(inputs) :]], repeats, children_time
        )


def row(case, threads, repeats):
    random = np.random.default_rng(0)
    inputs = [random.standard_normal(shape, dtype=np.float32) for shape in case.shapes]
    sound, faults = results_of(case, inputs, random)
    flags = {"threads": threads, **case.options}
    judge = partial(audit, case.operator, *inputs, **flags)
    assert passes(judge(got=sound))
    for got, cause in filter(None, faults):
        result = judge(got=got)
        assert not passes(result)
        assert cause is None or cause in outcome(result), (case.name, result)
    gots = [sound, *(got for got, _ in filter(None, faults))]
    command = command_times(case, inputs, gots, flags, repeats)
    library = median_times([partial(judge, got=got) for got in gots], repeats, time.process_time)
    ratios = (
        f"{a / command[0]:.1f}; {b / library[0]:.1f}"
        for a, b in zip(command[1:], library[1:], strict=True)
    )
    cells = " | ".join(next(ratios) if fault else "" for fault in faults)
    return f"| {case.name} | {1e3 * command[0]:.0f}; {1e3 * library[0]:.0f} | {cells} |"


def run(settings):
    # Five results of the photo, or of an image as large, would take gigabytes.
    sums = (each for each in SUMS.values() if not each.name.startswith(("photo", "same-pad")))
    cases, repeats = settings.choose(by_name(*sums, *OTHERS)), settings.repeats or 3
    if not cases:
        return
    header("Workload", "Passing, ms", "Convention", "Precision", "Unexplained", "All NaN")
    for case in cases.values():
        print(row(case, settings.threads, repeats), flush=True)
    paragraph(machine.conditions(settings.threads, repeats), LEGEND)
