"""hu.torch.audit() passes PyTorch's own kernels, and fails each of them once it is spoiled."""

import itertools
import math

import halfulp as hu
import pytest
import torch
import torch.nn.functional as F
from frameworks.torch_cases import CASES, Fault, Maker, attend

TYPES = [torch.float32, torch.float64, torch.bfloat16, torch.float16]
FLASH = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu.default


@pytest.mark.parametrize("name", CASES)
def test_pytorch_passes_with_nothing_left_unjudged(name):
    for dtype, mode in zip(TYPES, itertools.cycle([torch.no_grad, torch.inference_mode])):
        with mode(), hu.torch.audit(threads=1) as report:
            CASES[name](Maker(dtype))
        assert report, f"{dtype}\n{report}"


@pytest.fixture(scope="module")
def tried():
    return set()


def sizes(tensor):
    return tensor.double().nan_to_num(0, 0, 0).abs()


def spoiled(operator, args, kwargs):
    """One element of the first output is changed: the largest, beside which a stretch sees best."""
    result = operator(*args, **kwargs)
    first = result if isinstance(result, torch.Tensor) else result[0]
    if operator.is_view or "view" in str(operator):
        first = first.clone()
        result = first if isinstance(result, torch.Tensor) else [first, *result[1:]]
    if first.numel() == 0:
        return result
    corner = first[
        tuple(map(int, torch.unravel_index(sizes(first).argmax(), first.shape or 1)))[: first.dim()]
    ]
    if first.dtype == torch.bool:
        corner.logical_not_()
    elif first.is_floating_point():
        corner.copy_(corner.nan_to_num(0, 0, 0) * 1.001 + 0.01)
    else:
        corner.copy_(corner.sub(1).abs())
    return result


@pytest.mark.parametrize("name", CASES)
def test_every_rule_catches_a_changed_element(name, tried):
    with hu.torch.audit(threads=1) as honest:
        CASES[name](Maker(torch.float32))
    assert honest.results
    for op in sorted({result.operator for result in honest.results} - tried):
        tried.add(op)
        with Fault(lambda o, op=op: str(o) == op, spoiled), hu.torch.audit(threads=1) as report:
            CASES[name](Maker(torch.float32))
        failing = {r.operator for r in report.results if r.verdict in ("imprecise", "wrong")}
        assert failing == {op}, f"{op}\n{report}"


def attention_cases(r):
    lowest = torch.finfo(r.dtype).min
    padding = torch.zeros(2, 1, 40, 40, dtype=r.dtype).masked_fill(~r.mask(2, 1, 40, 40), lowest)
    padding[0, 0, :3] = lowest
    attend(r, 40, 40, attn_mask=padding)
    attend(r, 40, 40, attn_mask=padding.clamp_min(-1e4))
    attend(r, 1, 700, heads=1, enable_gqa=True)
    attend(r, 70, 70, scale=3.0, is_causal=True)
    attend(r, 11, 5, is_causal=True)
    attend(r, 3, 1)
    q, k, v = (r(1, 30, 2, 64).transpose(1, 2) for _ in range(3))
    F.scaled_dot_product_attention(q + 4, k + 4, v + 100)
    F.scaled_dot_product_attention(q * 0, k, v * 0 + 0.3)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_awkward_attention_passes_as_a_stretch(dtype):
    with hu.torch.audit(threads=1) as report:
        attention_cases(Maker(dtype))
    assert report, report
    fused = [result for result in report.results if result.operator == str(FLASH)]
    assert len(fused) == 8
    assert all(result.stretch.nodes >= 4 for result in fused)


def with_options(**changed):
    return lambda operator, args, kwargs: operator(*args, **{**kwargs, **changed})


ATTENTION_FAULTS = {
    "scale": with_options(scale=1.1 / math.sqrt(16)),
    "mask ignored": with_options(attn_mask=None),
    "not causal": lambda operator, args, kwargs: operator(*args[:3], **kwargs),
    "heads interleaved": lambda operator, args, kwargs: operator(
        args[0], args[1].repeat(1, 2, 1, 1), args[2].repeat(1, 2, 1, 1), *args[3:], **kwargs
    ),
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("fault", ATTENTION_FAULTS)
@pytest.mark.parametrize("most_scores", [1 << 22, 120], ids=["whole", "in parts"])
def test_faulty_attention_fails(fault, dtype, most_scores, monkeypatch):
    monkeypatch.setattr(hu.torch._rules.attention, "MOST_SCORES", most_scores)
    r = Maker(dtype)
    q, k, v, mask = r(2, 4, 12, 16), r(2, 2, 20, 16), r(2, 2, 20, 16), r(2, 1, 12, 20)
    with hu.torch.audit(threads=1) as honest:
        FLASH(q, k, v, 0.0, True, attn_mask=mask)
    assert honest, honest
    assert honest.results[0].parts == (16 if most_scores == 120 else 1)
    with Fault({FLASH}.__contains__, ATTENTION_FAULTS[fault]), hu.torch.audit(threads=1) as report:
        FLASH(q, k, v, 0.0, True, attn_mask=mask)
    assert report.verdict in (("wrong",) if dtype == torch.float32 else ("wrong", "imprecise"))
