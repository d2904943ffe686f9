"""Lower precision is found, named and, when declared, admitted; other faults are not excused."""

import numpy as np
import pytest
from support.floats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, STORED, TF32, ties_away, widen
from support.library import audit
from support.loops import conv, conv_terms, sequential, sum_in, winograd
from support.verdicts import gaussian, layer, outcome, passes

LOWER = [TF32, FLOAT16, BFLOAT16]
# They differ only at the ends of float16's range.
ELEVEN_BITS = {"tf32-inputs", "float16-inputs"}


def through(lower, *arrays, how=np.rint):
    return [FLOAT32.array(lower.round(array, how)) for array in arrays]


def without_a_term(terms):
    return sequential(terms[..., 1:])


def diagnosis(result):
    """The outcome without what is inferred from the faulty elements."""
    return tuple(word for word in outcome(result) if word not in ("region", "source"))


def judge(inputs, got, **flags):
    return audit("conv2d", *inputs, got=got, padding=1, **flags)


@pytest.mark.parametrize("lower", LOWER, ids=str)
@pytest.mark.parametrize("how", [np.rint, np.trunc, ties_away])
@pytest.mark.parametrize("channels", [1, 64])
def test_lower_inputs_are_named_and_can_be_declared(lower, how, channels):
    x, w, b = inputs = layer(channels=channels, size=5)
    got = conv(*through(lower, x, w, how=how), b, 1)
    result = judge(inputs, got)
    verdict, *causes = outcome(result)
    assert verdict == "imprecise"
    assert f"{lower}-inputs" in causes
    assert set(causes) <= ({"bfloat16-inputs"} if lower is BFLOAT16 else ELEVEN_BITS)
    for cause in result["causes"]:
        assert cause["explains"] > 0.9
        assert ("truncated" in cause["text"]) == (how is np.trunc)
    assert outcome(judge(inputs, got, precision=lower)) == ("rounding",)
    assert judge(inputs, got, allow=f"{lower}-inputs")["verdict"] == "rounding"

    dropped = conv(*through(lower, x, w, how=how), b, 1, without_a_term)
    assert not passes(judge(inputs, dropped, precision=lower))
    assert not passes(judge(inputs, dropped, allow=f"{lower}-inputs"))


@pytest.mark.parametrize(("lower", "scale"), [(TF32, 1e6), (TF32, 1e-6), (FLOAT16, 1e-6)], ids=str)
def test_range_tells_tf32_from_float16(lower, scale):
    x, w, _ = layer()
    x = x * np.float32(scale)
    got = conv(*through(lower, x, w), padding=1)
    assert outcome(judge([x, w], got)) == ("imprecise", f"{lower}-inputs")
    assert passes(judge([x, w], got, precision=lower))


def test_float16_inputs_that_underflow_beside_large_ones():
    x, w, _ = layer()
    x, w = x * np.float32(1e-7), w * np.float32(1e4)
    got = conv(*through(FLOAT16, x, w), padding=1)
    assert outcome(judge([x, w], got)) == ("imprecise", "float16-inputs")
    assert passes(judge([x, w], got, precision="float16"))


def test_lower_weights_alone_are_named():
    x, w, b = inputs = layer()
    result = judge(inputs, conv(x, *through(BFLOAT16, w), b, 1))
    assert outcome(result) == ("imprecise", "bfloat16-inputs")
    assert "second input" in result["causes"][0]["text"]


@pytest.mark.parametrize("lower", [FLOAT16, BFLOAT16], ids=str)
def test_a_whole_layer_in_16_bits(lower):
    inputs = layer()
    (got,) = through(lower, conv(*through(lower, *inputs), 1))
    assert outcome(judge(inputs, got)) == ("imprecise", f"{lower}-inputs")
    assert passes(judge(inputs, got, precision=lower))
    assert not passes(judge(inputs, got, precision="tf32"))


@pytest.mark.parametrize("where", ["inputs", "outputs"])
def test_a_float16_layer_that_overflows_in_places_is_imprecise(where):
    x, w, b = inputs = layer()
    x[0, 0, 0, 0] = 1e5 if where == "inputs" else 6e4
    w[0, 0, 1, 1] = 2
    (got,) = through(FLOAT16, conv(*through(FLOAT16, x, w, b), 1))
    assert 0 < np.isinf(got).sum() <= 16
    assert outcome(judge(inputs, got)) == ("imprecise", "intermediate-overflow", "float16-inputs")
    stray = np.where(np.isinf(got), got, conv(x, w, b, 1))
    assert outcome(judge(inputs, stray)) == ("wrong", "region")


def test_noise_does_not_crowd_out_the_true_cause():
    """Float16 differs from TF32 here by about the loop's own error, which may favour either."""
    for seed in range(100):
        a, b = gaussian(seed, (1, 3), (3, 3))
        a *= FLOAT32.array([1, 1, 1e-6])
        got = sequential(through(TF32, a)[0][:, None] * through(TF32, b)[0].T)
        assert "tf32-inputs" in outcome(audit("matmul", a, b, got=got)), seed


def test_tf32_within_every_element_bound_fails_unproven():
    a, b = gaussian(0, (16, 4608), (4608, 4))
    result = audit("matmul", a, b, got=np.matmul(*through(TF32, a, b)))
    assert (result["verdict"], result["outside_bound"], result["proven"]) == ("imprecise", 0, False)
    assert "tf32-inputs" in outcome(result)


@pytest.mark.parametrize(
    ("used", "declared", "admitted"),
    [(FLOAT32, lower, True) for lower in LOWER]
    + [(TF32, BFLOAT16, True), (FLOAT16, BFLOAT16, True), (TF32, FLOAT16, True)]
    + [(BFLOAT16, TF32, False), (BFLOAT16, FLOAT16, False), (TF32, FLOAT32, False)],
    ids=str,
)
def test_more_precision_than_declared_passes_and_less_does_not(used, declared, admitted):
    x, w, _ = layer(size=16)
    got = conv(*through(used, x, w), padding=1)
    assert passes(judge([x, w], got, precision=declared)) == admitted


def test_a_declaration_can_be_for_one_label(halfulp):
    x, w, b = inputs = layer()
    name = halfulp.save("y.npy", conv(*through(TF32, x, w), b, 1))

    def verdicts(*flags):
        gots = ("--got", f"trt={name}", "--got", f"ort={name}")
        report = halfulp.json("audit", "conv2d", *inputs, "--padding", 1, *gots, *flags)
        return [report["exit"]] + [result["verdict"] for result in report["results"]]

    assert verdicts("--precision", "trt=tf32") == [1, "rounding", "imprecise"]
    assert verdicts("--precision", "tf32") == [0, "rounding", "rounding"]
    both = ("--precision", "trt=float32", "--precision", "tf32")
    assert verdicts(*both) == [1, "imprecise", "rounding"]


@pytest.mark.parametrize("accumulator", [FLOAT16, BFLOAT16], ids=str)
@pytest.mark.parametrize("channels", [1, 16])
@pytest.mark.parametrize("wide_tensors", [False, True])
def test_a_16_bit_accumulator_is_imprecise_unless_declared(accumulator, channels, wide_tensors):
    stored = FLOAT32 if wide_tensors else accumulator
    x, w, _ = layer(channels=channels, stored=stored)
    terms = conv_terms(accumulator.round(widen(x)), accumulator.round(widen(w)), 1)
    got = stored.array(sum_in(accumulator, terms))
    assert judge([x, w], got)["verdict"] == "imprecise"
    result = judge([x, w], got, accumulate=accumulator)
    assert (*outcome(result), result["accumulator"]) == ("rounding", accumulator.name)
    shifted = np.roll(got, 1, axis=-1)
    assert diagnosis(judge([x, w], shifted, accumulate=accumulator)) == ("wrong",)


@pytest.mark.parametrize("stored", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize("scale", [1, 1e-6])
def test_a_declared_accumulator_implies_inputs_that_fit_it(stored, scale):
    a, b = gaussian(0, (64, 1), (1, 64), stored=stored)
    a, b = a * stored.array(scale), b * stored.array(1000)
    got = stored.array(FLOAT16.round(FLOAT16.round(a) * FLOAT16.round(b)))
    assert outcome(audit("matmul", a, b, got=got, accumulate="float16")) == ("rounding",)


def test_a_declared_float64_accumulator_is_held_to_it():
    x, w, b = inputs = layer()
    wide = FLOAT32.array(conv(widen(x), widen(w), widen(b), 1))
    assert passes(judge(inputs, wide, accumulate="float64"))
    assert judge(inputs, conv(x, w, b, 1), accumulate="float64")["verdict"] == "imprecise"


def test_float64_tensors_computed_in_float32():
    inputs = layer(stored=FLOAT64)
    got = widen(conv(*map(FLOAT32.array, inputs), 1))
    assert outcome(judge(inputs, got)) == ("imprecise",)
    assert passes(judge(inputs, got, precision="float32"))


def test_flushed_subnormals_are_imprecise():
    x = FLOAT32.array(np.full((8, 10), 1e-40))
    assert audit("reduce_sum", x, got=np.zeros(8, np.float32), axes=1)["verdict"] == "imprecise"


def one_element(got, value):
    got = got.copy()
    got.flat[got.size // 3] = value(got.flat[got.size // 3])
    return got


FAULTS = {
    "flipped kernel": lambda x, w, b: conv(x, w[:, :, ::-1, ::-1], b, 1),
    "missing bias": lambda x, w, b: conv(x, w, None, 1),
    "bias twice": lambda x, w, b: conv(x, w, 2 * b, 1),
    "half the channels": lambda x, w, b: conv(x[:, ::2], w[:, ::2], b, 1),
    "negated": lambda x, w, b: -conv(x, w, b, 1),
    "zeros": lambda x, w, b: 0 * conv(x, w, b, 1),
    "one wild element": lambda x, w, b: one_element(conv(x, w, b, 1), lambda y: y + 30 * b[0]),
    "a stray NaN": lambda x, w, b: one_element(conv(x, w, b, 1), lambda y: np.nan),
    "a stray Inf": lambda x, w, b: one_element(conv(x, w, b, 1), lambda y: np.inf),
}
CONVENTIONS = {"flipped kernel": ["kernel-flipped"], "missing bias": ["bias-missing"]}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("stored", STORED, ids=str)
def test_gross_faults_are_wrong(stored, fault):
    for channels in (2, 16, 64):
        x, w, _ = layer(channels, channels, stored=stored)
        inputs = [x, w, stored.array(np.array([1, -2, 3, -1]) * channels**0.5)]
        got = stored.array(FAULTS[fault](*map(widen, inputs)))
        result = judge(inputs, got)
        assert diagnosis(result) == ("wrong", *CONVENTIONS.get(fault, [])), channels
        assert result["proven"], channels


@pytest.mark.parametrize("scale", [1e-12, 1e-5, 1e3, 1e12])
@pytest.mark.parametrize("fault", ["flipped kernel", "half the channels", "negated"])
def test_gross_faults_are_wrong_at_any_scale(fault, scale):
    x, w, b = layer()
    inputs = [x * np.float32(scale), w * np.float32(scale), 0 * b]
    assert outcome(judge(inputs, FAULTS[fault](*inputs))) == ("wrong", *CONVENTIONS.get(fault, []))


@pytest.mark.parametrize(("length", "used"), [(4, 3), (9, 8), (49, 42), (768, 384)])
@pytest.mark.parametrize("offset", [0, 3])
def test_a_wrong_divisor_is_wrong(length, used, offset):
    x = gaussian(0, (64, length))[0] + np.float32(offset)
    got = sequential(x) / np.float32(used)
    assert outcome(audit("reduce_mean", x, got=got, axes=1)) == ("wrong", "divisor")


def sparse_layer():
    """Its windows of zeros are what a fast convolution gets wrong."""
    x, w, _ = layer(channels=4, size=64)
    return x * (gaussian(1, (64, 64))[0] > 1), w


def test_winograd_is_imprecise_unless_allowed():
    x, w = sparse_layer()
    got = winograd(x, w)
    assert outcome(judge([x, w], got)) == ("imprecise", "fast-convolution")
    allowed = judge([x, w], got, allow="fast-convolution")
    assert (*outcome(allowed), allowed["proven"]) == ("rounding", "fast-convolution", False)
    assert not passes(judge([x, w], got, allow="tf32-inputs"))


@pytest.mark.parametrize(("count", "error"), [(1, 1e-3), (12, 5e-4), (1000, 1e-2)])
def test_allowing_winograd_lets_no_other_fault_through(count, error):
    x, w = sparse_layer()
    got = winograd(x, w)
    got.flat[:count] += np.float32(error)
    assert not passes(judge([x, w], got, allow="fast-convolution"))


def test_allowing_winograd_does_not_allow_tf32():
    x, w = sparse_layer()
    assert not passes(judge([x, w], winograd(*through(TF32, x, w)), allow="fast-convolution"))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("cause", ["tf32-inputs", "intermediate-overflow", "fast-convolution"])
def test_no_allowed_cause_excuses_a_gross_fault(cause, fault):
    x, w, b = inputs = layer()
    assert not passes(judge(inputs, FAULTS[fault](*through(TF32, x, w), b), allow=cause))


def test_the_report_says_when_tf32_would_have_passed():
    x, w, b = inputs = layer()
    assert not judge(inputs, conv(x, w, b, 1))["tf32_would_pass"]
    for hidden in (through(TF32, x, w, b), [x, w, FLOAT32.array([1e6] * 4)]):
        assert judge(hidden, conv(*hidden, 1))["tf32_would_pass"]
        assert passes(judge(hidden, conv(*through(TF32, *hidden[:2]), hidden[2], 1)))


def test_zeros_are_no_evidence_of_inputs_that_underflow():
    a, b = gaussian(0, (16, 64), (64, 16))
    zeros = np.zeros((16, 16), np.float32)
    result = audit("matmul", a * np.float32(1e-9), b, got=zeros, allow="float16-inputs")
    assert not passes(result)
    assert result["causes"] == []


def test_a_stalling_float16_sum_excuses_only_float16_values():
    x = np.random.default_rng(0).random((8, 100000), np.float32)
    assert outcome(audit("reduce_sum", x, got=x.mean(1), axes=1)) == ("wrong",)
    stalled = np.add.accumulate(x.astype(np.float16), axis=1)[:, -1].astype(np.float32)
    result = audit("reduce_sum", x, got=stalled, axes=1)
    assert outcome(result) == ("imprecise", "float16-accumulator")


def test_the_reason_names_the_sums_that_were_assumed():
    result = audit("reduce_mean", np.ones(4096, np.float16), got=np.float16(0.5))
    assert "than float16 arithmetic with float32 sums can be" in result["reason"]
