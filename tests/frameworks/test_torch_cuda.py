"""hu.torch.audit() on CUDA tensors.

Only the last test needs a GPU. The others use a stand-in: tensors that say they are on CUDA and are
computed on the CPU, with CUDA's own operators written out here from their documentation.
"""

import math

import halfulp as hu
import pytest
import torch
import torch.nn.functional as F
from frameworks.torch_cases import CASES, Fault, Maker, aten, tf32_inputs
from torch.utils._pytree import tree_map_only


def attention(q, k, v, mask, diagonal, scale):
    k, v = (t.repeat_interleave(q.shape[1] // t.shape[1], 1).float() for t in (k, v))
    scores = q.float() @ k.mT * (scale or q.shape[-1] ** -0.5) + (0 if mask is None else mask)
    if diagonal is not None:
        scores.masked_fill_(torch.ones_like(scores).triu(diagonal + 1).bool(), -math.inf)
    weights = (scores - scores.amax(-1, True)).exp()
    return (weights.to(q.dtype).float() @ v / weights.sum(-1, True)).to(q.dtype)


def flash(q, k, v, dropout_p=0, is_causal=False, *, scale=None):
    y = attention(q, k, v, None, k.shape[2] - q.shape[2] if is_causal else None, scale)
    return y, y[..., 0], None, None, 0, 0, torch.zeros(2, dtype=torch.uint64), y[:0], y[:0]


def biased(count):
    def kernel(q, k, v, bias, _, dropout_p=0, is_causal=False, *, scale=None):
        y = attention(q, k, v, bias, 0 if is_causal else None, scale)
        return (y, y[:0], y[:0], y[:0], 0, 0, y[:0], y[:0], y[:0])[:count]

    return kernel


def efficient_by_position(q, k, v, bias, *rest, scale=None):
    diagonal = (None, 0, k.shape[1] - q.shape[1])[rest[5]]
    y = attention(*(t.transpose(1, 2) for t in (q, k, v)), bias, diagonal, scale).transpose(1, 2)
    return y, y[:0], y[:0], y[:0], 0, 0


def cudnn_batch_norm(x, weight, bias, mean, variance, training, momentum, epsilon):
    y = F.batch_norm(x, mean, variance, weight, bias, training, momentum, epsilon)
    return y, mean[:0], mean[:0], torch.empty(0, dtype=torch.uint8)


def fused_rms_norm(x, shape, weight, eps):
    inverse = (x.float().square().mean(-1, True) + (eps or 2**-23)).rsqrt()
    return (x * inverse * weight).to(x.dtype), inverse


KERNELS = {
    aten._scaled_dot_product_flash_attention.default: flash,
    aten._scaled_dot_product_efficient_attention.default: biased(4),
    aten._scaled_dot_product_cudnn_attention.default: biased(9),
    aten._efficient_attention_forward.default: efficient_by_position,
    aten.cudnn_batch_norm.default: cudnn_batch_norm,
    aten._fused_rms_norm.default: fused_rms_norm,
    aten.cudnn_convolution.default: lambda x, w, padding, stride, dilation, groups, *_: F.conv2d(
        x, w, None, stride, padding, dilation, groups
    ),
    aten.cudnn_convolution_transpose.default: lambda x, w, padding, extra, stride, *_: (
        F.conv_transpose2d(x.float(), w.float(), None, stride, padding, extra).to(x.dtype)
    ),
    aten.cudnn_convolution_add_relu.default: lambda x, w, z, alpha, b, stride, padding, *_: (
        (F.conv2d(x.float(), w.float(), b.float(), stride, padding) + alpha * z).relu().to(x.dtype)
    ),
    aten._softmax.default: lambda x, dim, to_float: (x.float() if to_float else x).softmax(dim),
    aten.div.Tensor: lambda x, scalar: x * (1 / scalar),
}


class OnDevice(torch.Tensor):
    """Its elements can be had only by a copy to the CPU."""

    @staticmethod
    def __new__(cls, elements):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, elements.shape, elements.stride(), dtype=elements.dtype, device="cuda:0"
        )
        tensor.elements = elements
        return tensor

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        args, kwargs = tree_map_only(cls, lambda tensor: tensor.elements, (args, kwargs or {}))
        if operator is aten.to.dtype_layout or operator is aten.to.device:
            return args[0].clone()
        result = KERNELS.get(operator, operator)(*args, **kwargs)
        leaves = kwargs.get("device") == torch.device("cpu")
        return result if leaves else tree_map_only(torch.Tensor, cls, result)


@pytest.fixture
def on_device(monkeypatch):
    """Makes tensors of a type there. The audit takes them for plain ones."""
    monkeypatch.setattr(hu.torch._dispatch, "is_wrapper", lambda tensor: False)
    monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: None)

    def maker(dtype):
        r = Maker(dtype)
        return lambda *shape, positive=False: OnDevice(
            r.positive(*shape) if positive else r(*shape)
        )

    return maker


@pytest.fixture
def switch():
    """Sets one of PyTorch's switches for the length of a test."""
    before = {}

    def set_to(owner, name, value):
        before.setdefault((owner, name), getattr(owner, name))
        setattr(owner, name, value)

    yield set_to
    for (owner, name), value in before.items():
        setattr(owner, name, value)


def cuda_calls(r, wide):
    q, k, v = r(2, 4, 6, 16), r(2, 4, 11, 16), r(2, 4, 11, 16)
    x, w = r(2, 4, 7, 7), r(4, 4, 3, 3)
    statistics = wide(4), wide(4), wide(4), wide(4, positive=True)
    by_position = r(2, 6, 4, 16), r(2, 11, 4, 16), r(2, 11, 4, 16)
    grouped, bias, z, b, row = r(2, 2, 11, 16), r(2, 4, 6, 11), r(2, 4, 7, 7), r(4), r(7)
    switches = False, False, False
    return [
        lambda: aten._scaled_dot_product_flash_attention(q, grouped, grouped, 0, True, scale=0.3),
        lambda: aten._scaled_dot_product_efficient_attention(q, k, v, bias, False, 0, True),
        lambda: aten._scaled_dot_product_cudnn_attention(q, k, v, bias, False),
        lambda: aten._efficient_attention_forward(*by_position, *[None] * 5, 0, 2),
        lambda: aten.cudnn_batch_norm(x, *statistics, False, 0.1, 1e-3),
        lambda: aten._fused_rms_norm(x, [7], row, None),
        lambda: aten.cudnn_convolution(x, w, [1, 0], [2, 1], [1, 2], 1, *switches),
        lambda: aten.cudnn_convolution_transpose(
            x, w, [1, 0], [0, 1], [3, 2], [1, 1], 1, *switches
        ),
        lambda: aten.cudnn_convolution_add_relu(x, w, z, 0.5, b, [1, 1], [1, 1], [1, 1], 1),
        lambda: aten._softmax(x, 1, x.dtype == torch.float16),
        lambda: x / 0.3,
        lambda: x.mul_(x),
    ]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
def test_cudas_own_operators_on_the_stand_in(on_device, dtype):
    def scaled(operator, args, kwargs):
        result = operator(*args, **kwargs)
        (result if isinstance(result, torch.Tensor) else result[0]).elements.mul_(1.1)
        return result

    calls = cuda_calls(on_device(dtype), on_device(torch.float32))
    with torch.inference_mode(), hu.torch.audit() as report:
        for call in calls:
            call()
    assert report, report
    assert [result.device for result in report.results] == ["cuda:0"] * len(calls)
    with torch.inference_mode(), Fault(lambda _: True, scaled), hu.torch.audit() as report:
        for call in calls:
            call()
    assert report.counts.wrong + report.counts.imprecise == len(calls), report


def test_tf32_passes_only_where_a_switch_permits_it(on_device, switch):
    r = on_device(torch.float32)
    x, w, a = r(2, 8, 7, 7), r(8, 8, 3, 3), r(20, 20)

    def run(**options):
        fault = tf32_inputs(aten.convolution.default, aten.mm.default)
        with torch.inference_mode(), fault, hu.torch.audit(**options) as report:
            aten.convolution(x, w, None, [1], [0], [1], False, [0], 1)
            aten.mm(a, a)
        return [result.verdict for result in report.results], report

    verdicts, report = run()
    assert verdicts == ["rounding", "imprecise"]
    assert "torch.backends.cudnn.conv.fp32_precision" in report.results[0].permitted
    assert report.results[0].permitted in str(report)
    assert run(heed_switches=False)[0] == ["imprecise", "imprecise"]
    switch(torch.backends.cuda.matmul, "allow_tf32", True)
    switch(torch.backends.cudnn, "allow_tf32", False)
    assert run()[0][1] == "rounding"
    switch(torch.backends.cuda.matmul, "allow_tf32", False)
    assert run()[0] == ["imprecise", "imprecise"]


def test_split_sums_in_16_bits_pass_only_where_a_switch_permits_them(on_device, switch):
    def split(operator, args, kwargs):
        a, b = (tensor.elements for tensor in args)
        return OnDevice(sum(map(torch.mm, a.split(32, 1), b.split(32))))

    r = on_device(torch.float16)
    a, b = r(16, 256), r(256, 16)

    def run(kernel):
        with torch.inference_mode(), Fault({aten.mm.default}.__contains__, kernel):  # noqa: SIM117
            with hu.torch.audit() as report:
                aten.mm(a, b)
        return report

    assert "allow_fp16_reduced_precision_reduction" in run(split).results[0].permitted
    assert run(lambda op, args, _: op(*args)).results[0].permitted is None
    assert run(lambda op, args, _: op(*args) * 1.05).verdict == "wrong"
    switch(torch.backends.cuda.matmul, "allow_fp16_reduced_precision_reduction", False)
    assert run(split).verdict == "imprecise"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", CASES)
def test_pytorch_passes_on_a_gpu(name):
    for dtype in (torch.float32, torch.float16):
        with hu.torch.audit(allow="fast-convolution") as report:
            CASES[name](Maker(dtype, "cuda"))
        # A kernel that keeps its sums in float16 is rightly imprecise.
        is_narrow = dtype == torch.float16 and report.verdict == "imprecise" and report.complete
        assert report or is_narrow, f"{dtype}\n{report}"
        assert any(result.device.startswith("cuda") for result in report.results)
