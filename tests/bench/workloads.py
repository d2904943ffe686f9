"""What is timed: each operator with its shapes, and the same in PyTorch."""

import math
import tempfile
from dataclasses import dataclass, field, replace

import numpy as np
import torch
import torch.nn.functional as F
from measuring import peak_memory
from support.library import Job, option_text


@dataclass
class Workload:
    name: str
    operator: str
    shapes: list
    torch_call: object
    options: dict = field(default_factory=dict)
    part: list = ()  # smaller shapes with sums as long, for the MPFR engine

    def inputs(self):
        random = np.random.default_rng(0)
        inputs = [random.standard_normal(shape, dtype=np.float32) for shape in self.shapes]
        if self.operator == "batch_norm":
            inputs[-1] = abs(inputs[-1])  # the variance
        return inputs

    def times(self, factor):
        """With the first axis of the first input that much longer."""
        (first, *rest), *others = self.shapes
        return replace(self, shapes=[(round(first * factor), *rest), *others])

    def evaluate(self, inputs, threads, **more):
        with Job(self.operator, *inputs, threads=threads, **self.options, **more) as job:
            return job.run()

    def audit(self, inputs, got, threads):
        with Job(self.operator, *inputs, threads=threads, **self.options) as job:
            result = job.judge(got)
        assert result["verdict"] in ("exact", "rounding"), (self.name, result)

    def torch_layouts(self, inputs):
        """The inputs in each memory format that PyTorch gets to try."""
        tensors = [torch.from_numpy(array) for array in inputs]
        if self.options.get("layout") != "nhwc":
            return [tensors]
        tensors[0] = tensors[0].permute(0, 3, 1, 2)
        formats = (torch.channels_last, torch.contiguous_format)
        return [[tensor.contiguous(memory_format=each) for tensor in tensors] for each in formats]

    def torch_result(self, inputs):
        result = self.torch_call(*self.torch_layouts(inputs)[0])
        if self.options.get("layout") == "nhwc":
            result = result.permute(0, 2, 3, 1)
        return result.contiguous().numpy()

    def torch_float64(self, *tensors):
        return self.torch_call(*(tensor.double() for tensor in tensors)).float()

    def memory(self, inputs, result, threads, audits=False):
        """The command's peak resident bytes, and its scratch: those less the inputs and the output.
        An audit has two outputs, the one that it judges and the reference."""
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{i}.npy" for i in range(len(inputs))]
            for path, array in zip(paths, inputs, strict=True):
                np.save(path, array)
            if audits:
                np.save(f"{folder}/y.npy", result)
            command, output = ("audit", "--got") if audits else ("eval", "-o")
            options = {"threads": threads, **self.options}
            flags = [f"--{name}={option_text(value)}" for name, value in options.items()]
            peak = peak_memory(command, self.operator, *paths, *flags, output, f"{folder}/y.npy")
        return peak, peak - sum(array.nbytes for array in inputs) - (1 + audits) * result.nbytes


def output_count(report):
    return math.prod(report["outputs"][0]["shape"])


def convolution(name, shapes, part, **options):
    return Workload(name, "conv2d", shapes, lambda x, w: F.conv2d(x, w, **options), options, part)


def mean(name, axis, part):
    options = {"axes": axis, "keepdims": False}
    return Workload(name, "reduce_mean", [(64, 1024, 768)], lambda x: x.mean(axis), options, [part])


def by_name(*workloads):
    return {workload.name: workload for workload in workloads}


SUMS = by_name(
    convolution(
        "ResNet 3x3", [(8, 64, 56, 56), (64, 64, 3, 3)], [(1, 64, 56, 56), (2, 64, 3, 3)], padding=1
    ),
    convolution(
        "deep 3x3", [(8, 512, 7, 7), (512, 512, 3, 3)], [(1, 512, 7, 7), (20, 512, 3, 3)], padding=1
    ),
    convolution(
        "photo, first",
        [(1, 3, 575, 1024), (129, 3, 3, 3)],
        [(1, 3, 64, 1024), (2, 3, 3, 3)],
        padding=1,
    ),
    convolution(
        "photo, second", [(1, 129, 575, 1024), (4, 129, 1, 1)], [(1, 129, 8, 1024), (4, 129, 1, 1)]
    ),
    Workload(
        "same-pad",
        "conv2d",
        [(2, 1200, 1920, 3), (32, 3, 3, 3)],
        lambda x, w: F.conv2d(F.pad(x, (0, 1, 0, 1)), w, stride=2),
        {"stride": 2, "padding": "same", "layout": "nhwc"},
        [(1, 64, 1920, 3), (4, 3, 3, 3)],
    ),
    convolution(
        "depthwise",
        [(8, 144, 56, 56), (144, 1, 3, 3)],
        [(1, 144, 56, 56), (144, 1, 3, 3)],
        padding=1,
        groups=144,
    ),
    Workload(
        "matmul", "matmul", [(1024, 768), (768, 3072)], torch.matmul, {}, [(2, 768), (768, 3072)]
    ),
    mean("mean, last axis", 2, (4, 1024, 768)),
    mean("mean, first axis", 0, (64, 64, 768)),
    Workload(
        "pool",
        "avg_pool2d",
        [(8, 64, 112, 112)],
        lambda x: F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
        {"kernel": 3, "stride": 2, "padding": 1, "ceil_mode": True},
        [(1, 64, 112, 112)],
    ),
)

ROWS = (1024, 3072)
IMAGES = (8, 64, 112, 112)
FUNCTIONS = by_name(
    Workload("Erf", "erf", [ROWS], torch.erf),
    Workload("Exp", "exp", [ROWS], torch.exp),
    Workload("Tanh", "tanh", [ROWS], torch.tanh),
    Workload("Gelu", "gelu", [ROWS], F.gelu),
    Workload("Softmax", "softmax", [ROWS], lambda x: x.softmax(-1)),
    Workload(
        "LayerNormalization",
        "layer_norm",
        [ROWS, ROWS[1:], ROWS[1:]],
        lambda x, scale, bias: F.layer_norm(x, ROWS[1:], scale, bias),
    ),
)
CHEAP_FUNCTIONS = by_name(
    Workload("Add", "add", [ROWS, ROWS], torch.add),
    Workload("Relu", "relu", [ROWS], torch.relu),
    Workload(
        "BatchNormalization",
        "batch_norm",
        [IMAGES, *[IMAGES[1:2]] * 4],
        lambda x, scale, bias, mean, variance: F.batch_norm(x, mean, variance, scale, bias),
    ),
    Workload(
        "MaxPool",
        "max_pool",
        [IMAGES],
        lambda x: F.max_pool2d(x, 3, 2, 1),
        {"kernel_shape": 3, "strides": 2, "pads": 1},
    ),
)
