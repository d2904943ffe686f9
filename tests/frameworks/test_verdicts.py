"""Real libraries pass the audit, and the same libraries with a fault do not."""

import copy
from collections import Counter

import numpy as np
import pytest
import torch
from audit.injection.trials import is_certain
from support.configurations import COUNTS, MEMORY_FORMATS, Conv, Matmul, Pool, valid_calls
from support.floats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, TF32, widen
from support.library import audit
from support.verdicts import gaussian, outcome, passes
from torch.nn import functional

pytestmark = pytest.mark.filterwarnings("ignore:Mean of empty slice", "ignore:invalid value")


def distinct(arrays):
    return {array.tobytes(): array for array in arrays}.values()


@pytest.mark.parametrize("kind", COUNTS)
def test_float32_results_raise_no_false_alarm(kind, figure):
    configurations, scores = 0, []
    for call, random in valid_calls(kind):
        arrays = call.gaussian(random)
        inputs = call.arrange(random, arrays)
        results = [call.numpy(arrays), *(call.torch(arrays, order) for order in MEMORY_FORMATS)]
        for got in distinct(results):
            result = audit(call.operator, *inputs, got=got, **call.flags)
            assert outcome(result) in [("exact",), ("rounding",)], (call, result)
            scores.append(result["tensor_test"]["score"])
        configurations += 1
    figure(
        f"{kind.__name__}: {len(scores)} distinct float32 results of {configurations} "
        f"configurations pass; worst tensor score {max(scores):.2f}"
    )


@pytest.mark.parametrize("stored", [FLOAT16, BFLOAT16, FLOAT64], ids=str)
def test_other_types_raise_no_false_alarm(stored, figure):
    outcomes = Counter()
    for kind in COUNTS:
        for call, random in valid_calls(kind, 250):
            # The stand-in for pools that PyTorch lacks would round the sums before dividing them.
            if kind is Pool and not call.is_native():
                continue
            arrays = call.gaussian(random, stored)
            inputs = call.arrange(random, arrays)
            for got in distinct(call.torch(arrays, order) for order in MEMORY_FORMATS):
                result = audit(call.operator, *inputs, got=got, **call.flags)
                assert passes(result), (call, result)
                outcomes[" ".join(outcome(result))] += 1
    figure(f"{stored}: {outcomes.total()} distinct results pass: {dict(outcomes)}")


def large_calls(kinds):
    """Those with 64 or more outputs that are numbers. None has over 576 terms to an output."""
    for kind in kinds:
        for call, random in valid_calls(kind):
            arrays = call.gaussian(random)
            honest = call.torch(arrays)
            if np.count_nonzero(np.nan_to_num(honest)) >= 64:
                yield call, arrays, call.arrange(random, arrays), honest


def test_tf32_inputs_are_caught(figure):
    total = caught = named = 0
    for call, arrays, inputs, _ in large_calls(COUNTS):
        got = call.torch([*map(TF32.array, arrays[:2]), *arrays[2:]])
        result = audit(call.operator, *inputs, got=got, **call.flags)
        assert result["verdict"] != "wrong", (call, result)
        assert set(outcome(result)[1:]) <= {"tf32-inputs", "float16-inputs"}, (call, result)
        total += 1
        caught += not passes(result)
        named += "tf32-inputs" in outcome(result)
    figure(f"TF32 inputs: {caught} of {total} fail, {named} with the cause named")
    assert total >= 1000
    assert named >= 0.99 * total


def test_a_dropped_term_is_caught(figure):
    verdicts = Counter()
    for call, arrays, inputs, honest in large_calls([Conv, Matmul]):
        got = call.torch(call.without_a_term(arrays))
        # Where that tap only ever meets padding, nothing was dropped.
        if not np.array_equal(got, honest):
            result = audit(call.operator, *inputs, got=got, **call.flags)
            certain = {cause["id"] for cause in result["causes"] if is_certain(cause)}
            assert certain <= {"source"}, (call, result)
            verdicts[result["verdict"]] += 1
    caught = verdicts["wrong"] + verdicts["imprecise"]
    figure(f"a dropped term: {caught} of {verdicts.total()} fail: {dict(verdicts)}")
    assert verdicts.total() >= 500
    assert caught >= 0.99 * verdicts.total()


def test_one_element_beyond_its_bound_is_always_caught(figure):
    total = 0
    random = np.random.default_rng(0)
    for call, arrays, inputs, honest in large_calls(COUNTS):
        index = random.choice(np.flatnonzero(np.isfinite(honest)))
        wide = [widen(array) for array in arrays]
        exact = call.torch(wide).flat[index]
        magnitude = abs(call.torch([abs(array) for array in wide]).flat[index])
        terms, divides = count_terms(call, wide, index)
        roundings = terms + (3 if divides else 1)
        bound = np.expm1(roundings * np.log1p(FLOAT32.u)) * magnitude + roundings * FLOAT32.eta
        side = random.choice([-1, 1])
        outward = np.ceil if side > 0 else np.floor
        got = honest.copy()
        got.flat[index] = FLOAT32.round(exact + side * 1.001 * bound, outward)
        result = audit(call.operator, *inputs, got=got, **call.flags)
        assert (passes(result), result["proven"], result["outside_bound"]) == (False, True, 1), call
        total += 1
    figure(f"one element just beyond its bound: {total} of {total} fail")
    assert total >= 1000


def count_terms(call, arrays, index):
    """An output's terms that are not padding, and whether the operator divides their sum."""
    ones = [np.ones_like(array) for array in arrays]
    if call.operator == "reduce_mean":
        return ones[0].size // call.torch(ones).size, True
    if call.operator == "avg_pool2d":
        sums = copy.copy(call)
        sums.divisor = 1
        return sums.torch(ones).flat[index], True
    return call.torch(ones).flat[index], False


@pytest.mark.skipif(not torch._nnpack_available(), reason="this PyTorch has no NNPACK")
def test_a_real_fast_convolution_is_never_wrong(figure):
    outcomes = Counter()
    for seed, channels in enumerate([1, 3, 16, 64] * 4):
        x, w, mask = gaussian(seed, (2, channels, 24, 24), (8, channels, 3, 3), (24, 24))
        x *= mask > seed // 4 - 2
        got = torch._nnpack_spatial_convolution(torch.from_numpy(x), torch.from_numpy(w), None, 1)
        # On sparse inputs, a region may follow the cause.
        outcomes[outcome(audit("conv2d", x, w, got=got.numpy(), padding=1))[:2]] += 1
    figure(f"NNPACK: {dict(outcomes)}")
    assert set(outcomes) - {("rounding",)} == {("imprecise", "fast-convolution")}


def test_equal_images_with_other_strides_are_both_rounding(figure):
    """The stride of a batch of one means nothing, but PyTorch picks its kernel by it."""
    pixels = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    image = (torch.from_numpy(pixels).float() / 255).permute(2, 0, 1).unsqueeze(0)
    other = image + torch.zeros_like(image)
    assert torch.equal(image, other)
    assert (image.stride(0), other.stride(0)) == (3, pixels.size)
    parameters = gaussian(0, (129, 3, 3, 3), 129, (4, 129, 1, 1), 4)
    outputs = []
    for x in (image, other):
        for w, b, padding in ((*parameters[:2], 1), (*parameters[2:], 0)):
            y = functional.conv2d(x, torch.from_numpy(w), torch.from_numpy(b), padding=padding)
            result = audit("conv2d", x.numpy(), w, b, got=y.numpy(), padding=padding)
            assert outcome(result) == ("rounding",)
            x = y
        outputs.append(x.numpy())
    figure(f"equal images with other strides: {np.mean(outputs[0] != outputs[1]):.0%} differ")
