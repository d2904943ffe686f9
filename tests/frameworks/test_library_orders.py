"""The real libraries' orders are named.

The kernel that a product or a convolution gets depends on the processor, so those tests ask only
for a name, and print it.
"""

from functools import partial

import numpy as np
import pytest
import torch
from support import models
from support.floats import FLOAT32, FLOAT64
from support.library import audit
from support.verdicts import gaussian, order_of
from torch.nn import functional


def onnxruntime(kind, *inputs, **attributes):
    return models.run_onnxruntime(*models.one_node(kind, *inputs, opset=11, **attributes))["y"]


def tensors(*arrays):
    return map(torch.from_numpy, arrays)


REDUCTIONS = {
    "numpy": lambda kind, x, axis: getattr(x, kind)(axis),
    "pytorch": lambda kind, x, axis: getattr(torch.from_numpy(x), kind)(axis).numpy(),
    "onnxruntime": lambda kind, x, axis: onnxruntime(
        f"Reduce{kind.title()}", x, axes=[axis], keepdims=0
    ),
}


def certain_names(operator, *inputs, got, **flags):
    cause = order_of(audit(operator, *inputs, got=got, **flags))
    assert cause
    assert cause["certain"], cause
    return cause["orders"]


@pytest.mark.parametrize("stored", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize("library", REDUCTIONS)
def test_sums_and_means_of_rows(library, stored):
    long_rows = [4100, 20001, 100003] if stored is FLOAT32 else [4100]
    for length in [*range(5, 70), 100, 129, 255, 768, 1000, *long_rows]:
        (x,) = gaussian(length, (256 if length < 5000 else 96, length), stored=stored)
        for kind in ["sum", "mean"]:
            got = REDUCTIONS[library](kind, x, 1)
            cause = order_of(audit(f"reduce_{kind}", x, got=got, axes=1, keepdims=False))
            assert cause, (length, kind)
            assert cause["explains"] == 1, (length, cause)
            assert library in cause["orders"], (length, cause)
            # Some reciprocals are so nearly exact that they change no element.
            assert cause["certain"] or f"{library}+reciprocal" in cause["orders"], (length, cause)


@pytest.mark.parametrize(
    ("library", "name"),
    [("numpy", "sequential"), ("pytorch", "pytorch-columns"), ("onnxruntime", "sequential")],
)
def test_means_of_columns(library, name):
    (x,) = gaussian(0, (300, 256))
    got = REDUCTIONS[library]("mean", x, 0)
    assert certain_names("reduce_mean", x, got=got, axes=0, keepdims=False)[0] == name


def test_pools():
    (x,) = gaussian(1, (2, 128, 7, 7))
    got = onnxruntime("GlobalAveragePool", x)
    assert certain_names("global_avg_pool", x, got=got)[0] == "lanes-4+tail-last"
    for got, name in [
        (onnxruntime("AveragePool", x, kernel_shape=[3, 3]), "columns-first+blocked-3"),
        (functional.avg_pool2d(*tensors(x), 3, 1).numpy(), "sequential"),
    ]:
        assert certain_names("avg_pool2d", x, got=got, kernel=3, stride=1)[0] == name


@pytest.mark.parametrize(("m", "k", "n"), [(16, 100, 64), (60, 301, 50), (64, 1100, 256)])
def test_matrix_products(m, k, n, figure):
    a, b, c = gaussian(2, (m, k), (k, n), n)
    linear = functional.linear(*tensors(a, b.T.copy(), c)).numpy()
    for library, got in {"PyTorch": linear, "ONNX Runtime": onnxruntime("Gemm", a, b, c)}.items():
        figure(f"{library}, {m}x{k}x{n}: {certain_names('gemm', a, b, c, got=got)[0]}")
    cause = order_of(audit("matmul", a, b, got=a @ b))
    assert cause["certain"] or "on the others" in cause["text"]
    figure(f"NumPy, {m}x{k}x{n}: {cause['text'].split('. ')[0]}")


@pytest.mark.parametrize(
    ("channels", "filters", "kernel", "size"), [(3, 16, 7, 100), (64, 64, 3, 28), (512, 128, 1, 14)]
)
def test_convolutions(channels, filters, kernel, size, figure):
    x, w, b = gaussian(3, (1, channels, size, size), (filters, channels, kernel, kernel), filters)
    pad = kernel // 2
    node = models.node("Conv", ["x", "w", "b"], ["y"], pads=[pad] * 4)
    model = models.build([node], {"x": x}, ["y"], {"w": w, "b": b})
    last = torch.from_numpy(x).contiguous(memory_format=torch.channels_last)
    for path, got in {
        "PyTorch": functional.conv2d(*tensors(x, w, b), padding=pad).numpy(),
        "PyTorch, channels last": functional.conv2d(last, *tensors(w, b), padding=pad).numpy(),
        "ONNX Runtime": models.run_onnxruntime(model, {"x": x})["y"],
        "ONNX Runtime, optimised": models.run_onnxruntime(model, {"x": x}, optimise=True)["y"],
    }.items():
        name = certain_names("conv2d", x, w, b, got=got, padding=pad)[0]
        figure(f"{path}, {channels} to {filters} channels, {kernel}x{kernel}: {name}")


@pytest.mark.parametrize("threads", [1, 2])
def test_equal_images_with_other_strides_take_other_orders(halfulp, threads, figure, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads)
    pixels = np.random.default_rng(4).integers(0, 256, (96, 128, 3), np.uint8)
    image = (torch.from_numpy(pixels) / 255).permute(2, 0, 1).unsqueeze(0)
    weights = gaussian(5, (129, 3, 3, 3), 129, (4, 129, 1, 1), 4)
    nodes = [
        models.node("Conv", ["x", "w1", "b1"], ["hidden"], name="first", pads=[1] * 4),
        models.node("Conv", ["hidden", "w2", "b2"], ["y"], name="second"),
    ]
    inputs = {"x": image.contiguous().numpy()}
    constants = dict(zip(["w1", "b1", "w2", "b2"], weights, strict=True))
    model = models.build(nodes, inputs, ["y"], constants)
    command = ["audit", *models.save(halfulp, model, inputs)]
    for label, x in {"image": image, "copy": image + torch.zeros_like(image)}.items():
        hidden = functional.conv2d(x, *tensors(*weights[:2]), padding=1)
        layers = {"hidden": hidden, "y": functional.conv2d(hidden, *tensors(*weights[2:]))}
        arrays = {name: layer.contiguous().numpy() for name, layer in layers.items()}
        command.append(f"--got={label}={models.save_arrays(halfulp, f'{label}.npz', arrays)}")
    report = halfulp.json(*command)
    (pair,) = report["pairs"]
    assert (report["verdict"], pair["first_differing"]) == ("rounding", "first")
    assert pair["different"] > pair["elements"] / 2
    causes = [order_of(result) for result in report["results"]]
    assert all(cause and cause["certain"] for cause in causes), causes
    assert causes[0]["order"] != causes[1]["order"]
    figure(halfulp(*command).stdout)
