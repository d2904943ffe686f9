"""PyTorch's orders are uncovered, and replay bit for bit."""

from functools import partial

import halfulp as hu
import pytest
import torch
from frameworks.photo import layers, two_paths
from support.black_boxes import assert_mean_replays
from torch.nn import functional


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def bits(tensor):
    return tensor.contiguous().view(torch.uint8).numpy().tobytes()


def normal(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(len(shape))).to(dtype)


@pytest.mark.parametrize("length", [7, 100, 768, 4096])
def test_a_mean(halfulp, length):
    def mean(x):
        return torch.from_numpy(x).mean(-1)

    order = hu.reveal(mean, length)
    assert (order.kind, order.operator) == ("tree", "reduce_mean")
    assert_mean_replays(halfulp, order, mean, length)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_a_mean_of_another_type(dtype):
    order = hu.reveal(partial(torch.mean, dim=-1), 768, dtype=dtype, rows=256)
    assert order.accumulator == ("float64" if dtype == torch.float64 else "float32")
    x = normal(256, 768, dtype=dtype)
    assert bits(hu.reduce_mean(x, axes=1, order=order)) == bits(x.mean(-1))


@pytest.mark.parametrize(
    ("operator", "function", "shapes", "flags"),
    [
        ("matmul", torch.dot, [(100,), (100,)], {}),
        ("matmul", torch.matmul, [(37, 500), (500, 45)], {}),
        ("gemm", functional.linear, [(16, 500), (40, 500), (40,)], {"transb": True}),
        (
            "conv2d",
            partial(functional.conv2d, padding=1),
            [(2, 32, 20, 20), (24, 32, 3, 3), (24,)],
            {"padding": 1},
        ),
        (
            "conv2d",
            partial(functional.conv2d, padding=2, stride=2, groups=8),
            [(2, 8, 15, 15), (8, 1, 5, 5), (8,)],
            {"padding": 2, "stride": 2, "groups": 8},
        ),
        (
            "avg_pool2d",
            partial(functional.avg_pool2d, kernel_size=3, stride=2, ceil_mode=True),
            [(1, 4, 16, 16)],
            {"kernel": 3, "stride": 2, "ceil_mode": True},
        ),
    ],
)
def test_an_operator(operator, function, shapes, flags):
    inputs = [normal(*shape) for shape in shapes]
    order = hu.reveal(function, operator=operator, inputs=inputs, **flags)
    assert bits(hu.evaluate(operator, *inputs, order=order, **flags).ravel()) == bits(
        function(*inputs).ravel()
    )


def test_both_paths_of_the_photo(tmp_path):
    pixels = torch.randint(256, (48, 64, 3), generator=torch.Generator().manual_seed(0)) / 255
    for image in two_paths(pixels).values():
        ours = image
        for _, function, inputs, flags in layers(image):
            hu.reveal(function, operator="conv2d", inputs=inputs, **flags).save(tmp_path / "o.json")
            ours = hu.conv2d(ours, *inputs[1:], order=tmp_path / "o.json", **flags)
            assert bits(ours) == bits(function(*inputs))
