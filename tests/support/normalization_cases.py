"""Wide-ranging uses of the normalizations, for judging what libraries make of them."""

from dataclasses import dataclass

import numpy as np
from support import models
from support.library import audit
from support.verdicts import outcome

ONNX_NAMES = {
    "softmax": "Softmax",
    "log_softmax": "LogSoftmax",
    "layer_norm": "LayerNormalization",
    "rms_norm": "RMSNormalization",
    "instance_norm": "InstanceNormalization",
    "group_norm": "GroupNormalization",
    "batch_norm": "BatchNormalization",
    "reduce_l2": "ReduceL2",
}


@dataclass
class Case:
    operator: str
    kind: str
    inputs: list[np.ndarray]

    def __str__(self):
        return f"{self.operator} of {self.kind} {self.inputs[0].shape}"

    def run_onnxruntime(self):
        attributes = {"group_norm": {"num_groups": 2}, "reduce_l2": {"keepdims": 0}}
        axes = [np.int64([2])] if self.operator == "reduce_l2" else []
        arguments = [ONNX_NAMES[self.operator], *self.inputs, *axes]
        model = models.one_node(*arguments, opset=23, **attributes.get(self.operator, {}))
        return models.run_onnxruntime(*model)["y"]

    def judge(self, got, **flags):
        own = {"group_norm": {"num_groups": 2}, "reduce_l2": {"axes": 2, "keepdims": False}}
        return audit(self.operator, *self.inputs, got=got, **own.get(self.operator, {}), **flags)


def rows(random, shape, masks):
    normal = random.standard_normal(shape)
    is_first = np.arange(shape[-1]) == 0
    yield from {
        "normal": normal,
        "wide": normal * 30,
        "tiny": normal * 1e-22,
        "large": normal * 1e15,
        "mean 10": normal + 10,
        "mean 1e3": normal + 1e3,
        "mean 1e6": normal + 1e6,
        "constant": np.broadcast_to(random.uniform(-5, 5, (*shape[:-1], 1)), shape),
        "outlier": normal + 1e4 * is_first,
        "lognormal": np.exp(3 * normal),
        "plateau": np.where(is_first, 0, random.uniform(-20, 0, (*shape[:-1], 1))),
    }.items()
    for mask in (-1e4, -3.4e38, -np.inf) if masks else ():
        yield f"mask {mask}", np.where(random.random(shape) < 0.5, mask, normal * 3)


def cases(operator, lengths, dtype=np.float32):
    """Rows lie along the last of three axes."""
    for length in lengths:
        random = np.random.default_rng(length)
        channels = 2 if length > 1000 else 8
        lists = {"layer_norm": [length] * 2, "rms_norm": [length]}.get(operator, [channels] * 2)
        for kind, x in rows(random, (1, channels, length), "softmax" in operator):
            inputs = [x] + [random.standard_normal(n) for n in lists if operator.endswith("norm")]
            if operator == "batch_norm":
                inputs += [x.mean((0, 2)), x.var((0, 2))]
            yield Case(operator, kind, [np.ascontiguousarray(each, dtype) for each in inputs])


def is_true_of_honest(result, got):
    """Whether it passes, or is blamed for no more than the NaN of a one-pass variance."""
    lost = outcome(result) == ("imprecise", "one-pass-variance") and not np.isfinite(got).all()
    return result["verdict"] in ("exact", "rounding") or lost
