"""Accumulators, cut outputs and flushing are named, can be admitted, and accuse nothing honest."""

import numpy as np
import pytest
from support.floats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, TF32, widen
from support.library import audit, evaluate
from support.loops import ORDERS, conv, in_rows, sequential, winograd
from support.verdicts import gaussian, layer, outcome, passes

SHORT = [FLOAT16, BFLOAT16]
TRUNCATES = "accumulator-truncates"


def cause(result, name):
    (found,) = (entry for entry in result["causes"] if entry["id"] == name)
    return found


def chain(terms, format, how=np.rint):
    total = np.zeros(terms.shape[:-1])
    for term in np.moveaxis(terms, -1, 0):
        total = format.round(total + term, how)
    return total


def factors(length, stored=FLOAT32, positive=False, rows=16):
    a, b = gaussian(length, (rows, length), (length, 8))
    return [stored.array(abs(array) if positive else array) for array in (a, b)]


def products(a, b, inputs=FLOAT64, how=np.rint):
    return inputs.round(widen(a), how)[:, None] * inputs.round(widen(b), how).T


def shuffled(terms):
    return np.random.default_rng(0).permutation(terms, axis=-1)


# Each with whether the audit replays that order.
SHORT_SUMS = {
    "one loop": (chain, True),
    "blocks merged in float32": (lambda t, short: chain(in_rows(t, 16), short).sum(-1), True),
    "8 products at a time": (lambda t, short: chain(in_rows(t, 8).sum(-1), short), True),
    "shuffled": (lambda t, short: chain(shuffled(t), short), False),
    "shuffled blocks": (lambda t, short: chain(in_rows(shuffled(t), 24), short).sum(-1), False),
}


@pytest.mark.parametrize("order", SHORT_SUMS)
@pytest.mark.parametrize("short", SHORT, ids=str)
@pytest.mark.parametrize("wide_tensors", [False, True])
def test_short_accumulators(short, order, wide_tensors):
    stored, name = FLOAT32 if wide_tensors else short, f"{short}-accumulator"
    add, is_replayed = SHORT_SUMS[order]
    a, b = factors(144, stored)
    got = stored.array(add(products(a, b, short), short))
    result = audit("matmul", a, b, got=got)
    assert outcome(result) == ("imprecise", name)
    assert cause(result, name)["certain"] == is_replayed
    assert f"--accumulate {short}" in cause(result, name)["text"]
    assert passes(audit("matmul", a, b, got=got, accumulate=short))
    assert passes(audit("matmul", a, b, got=got, allow=name))
    assert not passes(audit("matmul", a, b, got=np.roll(got, 1), allow=name))


def test_a_stalled_sum_says_where():
    result = audit("reduce_mean", np.ones(4096, np.float16), got=np.float16(0.5))
    assert "a sum of 4096 stalls at 2048" in cause(result, "float16-accumulator")["text"]
    assert not cause(result, "float16-accumulator")["certain"]


def test_a_float16_accumulator_excuses_its_overflows():
    x = FLOAT32.array(np.random.default_rng(0).uniform(0, 100, (64, 100)))
    x[3] *= 20
    got = FLOAT32.array(chain(FLOAT16.round(x), FLOAT16))
    assert np.isinf(got).sum() == 1
    found = outcome(audit("reduce_sum", x, got=got, axes=1))
    assert found == ("imprecise", "intermediate-overflow", "float16-accumulator")


@pytest.mark.parametrize("length", [27, 576])
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("order", ["one loop", "shuffled"])
def test_a_truncating_accumulator(length, positive, order):
    a, b = factors(length, positive=positive, rows=32)
    terms = products(a, b)
    got = FLOAT32.array(chain(terms if order == "one loop" else shuffled(terms), FLOAT32, np.trunc))
    result = audit("matmul", a, b, got=got)
    assert outcome(result) == ("imprecise", TRUNCATES)
    assert cause(result, TRUNCATES)["certain"] == (order == "one loop")
    assert result["bias"] < -0.7
    assert passes(audit("matmul", a, b, got=got, allow=TRUNCATES))
    got[5, 5] *= np.float32(1.01)
    assert not passes(audit("matmul", a, b, got=got, allow=TRUNCATES))


@pytest.mark.parametrize("inputs", [TF32, BFLOAT16], ids=str)
@pytest.mark.parametrize(("length", "positive"), [(256, False), (4608, True), (20_000, False)])
@pytest.mark.parametrize("depth", [8, 6], ids=["replayed", "not replayed"])
def test_tensor_cores(inputs, length, positive, depth):
    a, b = factors(length, positive=positive, rows=8)
    steps = in_rows(products(a, b, inputs), depth).sum(-1)
    got = FLOAT32.array(chain(steps, FLOAT32, np.trunc))
    result = audit("matmul", a, b, got=got)
    assert result["verdict"] == "imprecise"
    assert {f"{inputs}-inputs", TRUNCATES} <= set(outcome(result))
    assert cause(result, TRUNCATES)["certain"] == (depth == 8)
    assert not passes(audit("matmul", a, b, got=got, allow=TRUNCATES))
    assert passes(audit("matmul", a, b, got=got, precision=inputs, allow=TRUNCATES))
    if not positive:
        assert passes(audit("matmul", a, b, got=got, precision=inputs))
        assert passes(audit("matmul", a, b, got=got, allow=f"{inputs}-inputs"))


def drifting(random, kind, shape):
    """Data on which honest errors share a sign."""
    uniform = random.random(shape)
    if kind == "absorbed":
        uniform *= 10 ** random.uniform(-9, -5)
        uniform[:, random.integers(shape[1])] = 1 + random.random(shape[0])
    elif kind == "rows nearly alike":
        uniform[1:, 1:] = uniform[0, 1:]
    elif kind == "just above 1":
        uniform = 1 + random.integers(0, 4, shape) * 2.0**-23
    elif kind == "constant":
        uniform[:] = uniform[:, :1]
    elif kind == "sorted, of any size":
        uniform = -np.sort(-np.exp(5 * random.standard_normal(shape)))
    elif kind == "subnormal":
        uniform *= 10 ** random.uniform(-43, -38)
    return FLOAT32.array(uniform)


@pytest.mark.parametrize(
    "kind",
    [
        "absorbed",
        "rows nearly alike",
        "just above 1",
        "constant",
        "sorted, of any size",
        "subnormal",
    ],
)
def test_honest_drift_is_not_truncation(kind):
    random = np.random.default_rng(0)
    for length in (3, 7, 25, 64, 150):
        count = np.float32(length)
        for name, order in ORDERS.items():
            x = drifting(random, kind, (96, length))
            for got in (order(x) / count, order(x) * (1 / count), order(x * (1 / count))):
                assert passes(audit("reduce_mean", x, got=got, axes=1)), (length, name)


@pytest.mark.parametrize(
    ("stored", "cut"),
    [(FLOAT16, FLOAT16), (BFLOAT16, BFLOAT16), (FLOAT32, BFLOAT16), (FLOAT32, TF32)],
    ids=str,
)
def test_a_sum_whose_output_is_cut(stored, cut):
    x, w, b = (stored.array(abs(array)) for array in layer())
    got = stored.array(cut.round(conv(widen(x), widen(w), widen(b)), np.trunc))
    result = audit("conv2d", x, w, b, got=got)
    assert outcome(result) == ("imprecise", "output-truncated")
    assert cause(result, "output-truncated")["certain"]
    assert passes(audit("conv2d", x, w, b, got=got, allow="output-truncated"))
    assert not passes(audit("conv2d", x, w, b, got=np.roll(got, 1), allow="output-truncated"))


def test_a_cut_output_within_every_bound_fails_unproven():
    """With a bias the bound allows two roundings, which is as much as one cut."""
    x = FLOAT16.array(np.random.default_rng(0).uniform(1.1, 1.9, (128, 2, 1, 1)))
    w, b = FLOAT16.array(np.full((1, 2, 1, 1), 0.501)), FLOAT16.array([0.0005])
    total = conv(widen(x), widen(w))
    result = audit("conv2d", x, w, b, got=FLOAT16.array(total + b, np.trunc))
    assert outcome(result) == ("imprecise", "output-truncated")
    assert (result["outside_bound"], result["proven"]) == (0, False)
    for bias in FLOAT16.array([[-0.00047], [0.00047], [0.0005]]):
        assert passes(audit("conv2d", x, w, bias, got=FLOAT16.array(FLOAT16.round(total) + bias)))


def test_cut_inputs_and_outputs_are_both_named():
    a, b = factors(32)
    got = FLOAT32.array(BFLOAT16.round(products(a, b, BFLOAT16, np.trunc).sum(-1), np.trunc))
    found = outcome(audit("matmul", a, b, got=got))
    assert found == ("imprecise", "bfloat16-inputs", "output-truncated")


@pytest.mark.parametrize(
    ("source", "target"), [(FLOAT32, FLOAT16), (FLOAT32, BFLOAT16), (FLOAT64, FLOAT32)], ids=str
)
def test_a_cast_that_cuts(source, target):
    (x,) = gaussian(0, 100, stored=source)
    got = target.array(x, np.trunc)
    assert outcome(audit("cast", x, got=got, to=target)) == ("imprecise", "output-truncated")
    assert passes(audit("cast", x, got=got, to=target, allow="output-truncated"))
    away = target.array(x, lambda places: np.sign(places) * np.ceil(abs(places)))
    assert not passes(audit("cast", x, got=away, to=target, allow="output-truncated"))


@pytest.mark.parametrize("operator", ["exp", "softmax"])
@pytest.mark.parametrize("shape", [(8, 16), (3, 100, 64), (20_000,)])
def test_functions_large_and_small(operator, shape):
    """The larger are screened on an excerpt, where the operator allows one."""
    (x,) = gaussian(0, shape)
    flags = {"axis": -1} if operator == "softmax" else {}

    def found(got):
        return outcome(audit(operator, x, got=FLOAT32.array(got), **flags))

    cut = BFLOAT16.round(evaluate(operator, x, **flags), np.trunc)
    assert found(cut) == ("imprecise", "output-truncated")
    narrow = evaluate(operator, FLOAT32.array(BFLOAT16.round(x)), **flags)
    assert found(narrow) == ("imprecise", "bfloat16-inputs")
    narrow.flat[0] *= 2
    assert "bfloat16-inputs" not in found(narrow)


def flushed(values, stored=FLOAT32):
    return np.where(abs(widen(values)) < stored.eta / (2 * stored.u), 0, widen(values))


@pytest.mark.parametrize("what", ["inputs", "products", "results"])
def test_a_sum_that_flushes(what):
    a, b = factors(9)
    scales = {"inputs": (2e-38, 1e10), "products": (1e-19, 3e-19), "results": (1e-19, 1e-19)}
    a, b = a * np.float32(scales[what][0]), b * np.float32(scales[what][1])
    terms = products(flushed(a) if what == "inputs" else a, b)
    total = (flushed(terms) if what == "products" else terms).sum(-1)
    got = FLOAT32.array(flushed(total) if what == "results" else total)
    result = audit("matmul", a, b, got=got)
    assert outcome(result) == ("imprecise", "flush-to-zero")
    assert f"subnormal {what} flushed" in cause(result, "flush-to-zero")["text"]
    assert passes(audit("matmul", a, b, got=got, allow="flush-to-zero"))
    assert not passes(audit("matmul", a, b, got=-got, allow="flush-to-zero"))


@pytest.mark.parametrize("what", ["inputs", "products", "results"])
def test_a_float64_sum_that_flushes(what):
    a, b = map(widen, factors(9))
    scales = {"inputs": (4e-308, 1e10), "products": (1e-154, 6e-154), "results": (1e-154, 2e-154)}
    a, b = a * scales[what][0], b * scales[what][1]
    terms = (flushed(a, FLOAT64) if what == "inputs" else a)[:, None] * b.T
    total = (flushed(terms, FLOAT64) if what == "products" else terms).sum(-1)
    got = flushed(total, FLOAT64) if what == "results" else total
    result = audit("matmul", a, b, got=got)
    assert outcome(result) == ("imprecise", "flush-to-zero")
    assert f"subnormal {what} flushed" in cause(result, "flush-to-zero")["text"]
    assert cause(result, "flush-to-zero")["certain"]
    assert passes(audit("matmul", a, b, got=got, allow="flush-to-zero"))
    for other in -got, got * (1 + 1e-9), 0 * got:
        causes = audit("matmul", a, b, got=other)["causes"]
        assert not any(c["certain"] for c in causes if c["id"] == "flush-to-zero")


def test_a_few_steps_of_float64_beside_a_large_bias_are_no_short_accumulator():
    a, b = gaussian(0, (20, 3), (3, 20), stored=FLOAT64)
    inputs = a * 2.0**-20, b, np.ones(20)
    got = a * 2.0**-20 @ b + 1 + np.random.default_rng(0).integers(-9, 10, (20, 20)) * 2.0**-52
    result = audit("gemm", *inputs, got=got)
    assert result["outside_bound"] > 0
    assert not [c for c in result["causes"] if c["id"].endswith("16-accumulator")]


def test_a_float64_sum_that_loses_everything_only_resembles_flushing():
    (x,) = gaussian(0, (40, 5), stored=FLOAT64)
    result = audit("reduce_sum", x * 1e-310, got=np.zeros((40, 1)), axes=1, keepdims=True)
    assert outcome(result) == ("imprecise", "flush-to-zero")
    assert not cause(result, "flush-to-zero")["certain"]


def test_one_flushed_result_outside_the_sample():
    x = FLOAT16.array(np.random.default_rng(0).uniform(1, 2, (50_000, 2)))
    x[12_345] = [3e-4, -2.9e-4]
    got = FLOAT16.array(flushed(widen(x).sum(-1), FLOAT16))
    result = audit("reduce_sum", x, got=got, axes=1)
    assert (*outcome(result), result["outside_bound"]) == ("imprecise", "flush-to-zero", 1)


def test_a_function_that_flushes():
    x = FLOAT32.array(np.geomspace(1e-42, 1e-30, 64))
    with np.errstate(divide="ignore"):
        got = FLOAT32.array(np.log(flushed(x)))
    assert outcome(audit("log", x, got=got)) == ("imprecise", "flush-to-zero")
    result = audit("mul", x, np.float32(0.01), got=FLOAT32.array(flushed(x * np.float32(0.01))))
    assert "subnormal results" in cause(result, "flush-to-zero")["text"]


SMALL_FAULTS = {
    "a factor": lambda y, noise: y * (1 + 5e-6),
    "relative noise": lambda y, noise: y * (1 + 4e-6 * noise),
    "an offset for each channel": lambda y, noise: y + 1e-5 * noise[:, :, :1, :1],
}


@pytest.mark.parametrize("fault", SMALL_FAULTS)
def test_other_small_faults_are_no_fast_convolution(fault):
    x, w, _ = layer(channels=1, size=32)
    exact = conv(widen(x), widen(w), padding=1)
    got = FLOAT32.array(SMALL_FAULTS[fault](exact, gaussian(1, exact.shape)[0]))
    assert not passes(audit("conv2d", x, w, got=got, padding=1, allow="fast-convolution"))
    result = audit("conv2d", x, w, got=winograd(x, w), padding=1)
    assert not cause(result, "fast-convolution")["certain"]


def test_formats_that_the_data_cannot_tell_apart_say_so():
    a, b = factors(32)
    result = audit("matmul", a, b, got=FLOAT32.array(products(a, b, TF32).sum(-1)))
    assert not any(entry["certain"] for entry in result["causes"])
    assert "cannot tell this from float16-inputs" in cause(result, "tf32-inputs")["text"]


@pytest.mark.parametrize("length", [1, 27, 4608])
@pytest.mark.parametrize("positive", [False, True])
def test_effective_bits_of_a_sum(length, positive):
    a, b = factors(length, positive=positive)
    for inputs, output in [(FLOAT32,) * 2, (TF32, FLOAT32), (BFLOAT16, FLOAT32), (BFLOAT16,) * 2]:
        got = FLOAT32.array(output.round(sequential(FLOAT32.array(products(a, b, inputs)))))
        assert audit("matmul", a, b, got=got)["effective_bits"] == pytest.approx(
            inputs.precision, abs=0.8
        )
    cut = FLOAT32.array(products(a, b, TF32, np.trunc).sum(-1))
    assert audit("matmul", a, b, got=cut)["bias"] < -0.8


def test_effective_bits_of_a_function():
    (x,) = gaussian(0, 2000)
    for inputs in (FLOAT32, TF32, BFLOAT16):
        result = audit("exp", x, got=np.exp(FLOAT32.array(inputs.round(x))))
        assert result["effective_bits"] == pytest.approx(inputs.precision, abs=1.2)
    assert audit("exp", x, got=np.exp(x) * np.float32(1.001))["bias"] == 1
    assert audit("add", np.int32([1]), np.int32([1]), got=np.int32([2]))["effective_bits"] is None
