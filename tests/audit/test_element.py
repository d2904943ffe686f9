"""--at: every digit is checked against Fraction or mpmath."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from support import models
from support.library import Job, LibraryError, evaluate
from support.loops import windows
from support.verdicts import gaussian

mp = mpmath.mp.clone()
mp.prec = 4000


def shown(operator, *inputs, at, got=None, **options):
    with Job(operator, *inputs, at=at, **options) as job:
        if got is None:
            return job.run()["at"][0]
        job.call("hu_job_add_got", job.job, None, job.wrap(got))
        return job.report("hu_job_audit")["at"][0]


def fraction(x):
    if isinstance(x, mp.mpf):
        return int(mp.sign(x)) * x.man * Fraction(2) ** x.exp
    return x if isinstance(x, Fraction) else Fraction(float(x))


def real(x):
    return mp.mpf(float(x))


def check(element, truth):
    """The digits are the truth's own, and enough to tell its side of each landmark."""
    truth, digits = fraction(truth), element["exact"]
    low = abs(Fraction(digits))
    assert (digits[0] == "-") == (truth < 0)
    mantissa, _, exponent = digits.partition("e")
    unit = Fraction(10) ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    assert low < abs(truth) < low + unit if element["cut"] else low == abs(truth)
    kind = np.dtype(element["dtype"])

    def value(name):
        return np.array(int(element[name]["hex"], 16), f"u{kind.itemsize}").view(kind)[()]

    if element["below"] is None:
        assert fraction(value("rounded")) == truth
        return
    assert np.nextafter(value("below"), kind.type("inf")) == value("above")
    below, above = fraction(value("below")), fraction(value("above"))
    middle = (below + above) / 2
    assert below < truth < above
    assert truth == middle or value("rounded") == value("below" if truth < middle else "above")
    for name, landmark in [("below", below), ("midpoint", middle), ("above", above)]:
        assert element[name]["cut"] or Fraction(element[name]["value"]) == landmark
        assert not element["cut"] or not low < abs(landmark) < low + unit


def condition(function, point):
    """The sum of |x df/dx| / |f|, by differences."""
    point, h = [real(x) for x in point], mp.mpf(2) ** -200
    y = function(*point)
    moved = [function(*point[:i], x * (1 + h), *point[i + 1 :]) for i, x in enumerate(point)]
    return pytest.approx(float(sum(abs(z - y) for z in moved) / abs(h * y)), rel=1e-5)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_an_element_of_a_convolution(dtype):
    x, w, b = (a.astype(dtype) for a in gaussian(0, (1, 3, 5, 6), (2, 3, 2, 2), (2,)))
    taps = windows(x, (2, 2), (1, 1))[0, :, 3, 4]
    terms = [fraction(p) * fraction(q) for p, q in zip(taps.flat, w[1].flat, strict=True)]
    terms.append(fraction(b[1]))
    got = evaluate("conv2d", x, w, b)
    got[0, 1, 3, 4] = np.nextafter(got[0, 1, 3, 4], got.dtype.type(99))
    element = shown("conv2d", x, w, b, at="0,-1,3,-1", got=got)
    assert (element["index"], element["cut"]) == ([0, 1, 3, 4], False)
    check(element, sum(terms))
    magnitude = sum(map(abs, terms))
    assert element["condition"] == pytest.approx(float(magnitude / abs(sum(terms))), rel=1e-5)
    (result,) = element["results"]
    assert result["ulp"] == 1
    assert result["error"] == pytest.approx(float(fraction(got[0, 1, 3, 4]) - sum(terms)), 1e-5, 0)
    if dtype != "f2":
        roundoff = float(np.finfo(dtype).eps) / 2
        assert result["bound"] == pytest.approx(14 * roundoff * float(magnitude), 1e-4, 0)
    assert result["passed"] == (abs(result["error"]) <= result["bound"])


def test_fractions_that_end_and_that_do_not():
    element = shown("reduce_mean", np.float32([1e30, 1, -1e30]), at="")
    assert (element["exact"], element["cut"], element["fraction"]) == ("0." + "3" * 15, True, "1/3")
    assert shown("reduce_mean", np.float32([4, 6, 8, 10, 0]), at="0")["exact"] == "5.6"
    for terms in [[1, 2**-24, 2**-80], [1, 2**-24], [2**-149], [-(2**100), -1], [1, -1], [500]]:
        element = shown("reduce_sum", np.float32(terms), at="")
        assert not element["cut"]
        check(element, sum(map(Fraction, terms)))
    near_a_tie = [3, 3 * 2**-24, -(2**-140)]
    check(shown("reduce_mean", np.float32(near_a_tie), at=""), sum(map(Fraction, near_a_tie)) / 3)
    one, five = np.float32([1]), np.float32([5])
    for operator, inputs in [("div", [one, five]), ("reciprocal", [five]), ("pow", [five, -one])]:
        assert shown(operator, *inputs, at="0")["exact"] == "0.2"
    assert shown("softmax", np.ones(5, "f4"), at="2")["exact"] == "0.2"


def test_other_sums():
    a, b, c = gaussian(1, (3, 4), (4, 2), (2,))
    dot = sum(fraction(p) * fraction(q) for p, q in zip(a[2], b[:, 1], strict=True))
    check(shown("gemm", a, b, c, alpha=-0.75, beta=3, at="2,1"), -dot * 3 / 4 + 3 * fraction(c[1]))
    element = shown("cumsum", a, np.int64(1), reverse=True, exclusive=True, at="1,0")
    check(element, sum(map(fraction, a[1, 1:])))
    check(shown("sum", *a, at="3"), sum(map(fraction, a[:, 3])))
    start, end, step = np.float32([0.1, 9, 0.7])
    check(shown("range", start, end, step, at="11"), fraction(start) + 11 * fraction(step))


FUNCTIONS = {
    "exp": mp.exp,
    "tanh": mp.tanh,
    "erf": mp.erf,
    "sin": mp.sin,
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "gelu": lambda x: x * mp.erfc(-x / mp.sqrt(2)) / 2,
}


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_elementary_functions(name, dtype):
    x = np.array([0.3, -2.5, 9, 1e-7, -11], dtype)
    for i, value in enumerate(x):
        element = shown(name, x, at=i)
        check(element, FUNCTIONS[name](real(value)))
        assert element["condition"] == condition(FUNCTIONS[name], [value])


def softmax(*row):
    return mp.exp(row[2]) / sum(map(mp.exp, row))


def normalized(scale, bias, *row, centres=True):
    mean = sum(row) / len(row) * centres
    variance = sum((x - mean) ** 2 for x in row) / len(row)
    return scale * (row[2] - mean) / mp.sqrt(variance + real(np.float32(1e-5))) + bias


def given(scale, bias, mean, variance, x):
    return scale * (x - mean) / mp.sqrt(variance + real(np.float32(1e-5))) + bias


def test_functions_of_a_row():
    x, scale, bias = gaussian(2, (2, 5, 5), (5,), (5,))
    row, column = x[1, 3], x[1, :, 3]
    for operator, inputs, flags, function, point in [
        ("softmax", [x], {"axis": 1, "at": "1,2,3"}, softmax, column),
        ("log_softmax", [x], {"at": "1,3,2"}, lambda *r: mp.log(softmax(*r)), row),
        ("layer_norm", [x, scale, bias], {"at": "1,3,2"}, normalized, [scale[2], bias[2], *row]),
        ("rms_norm", [x, scale], {"at": "1,3,2", "epsilon": 1e-5},
         lambda s, *r: normalized(s, 0, *r, centres=False), [scale[2], *row]),
        ("instance_norm", [x, scale, bias], {"at": "1,3,2"}, normalized, [scale[3], bias[3], *row]),
        ("batch_norm", [x, scale, bias, bias, scale**2], {"at": "1,3,2"}, given,
         [scale[3], bias[3], bias[3], scale[3] ** 2, row[2]]),
        ("reduce_l2", [x], {"axes": 1, "keepdims": False, "at": "1,3"},
         lambda *r: mp.norm(r), column),
    ]:  # fmt: skip
        element = shown(operator, *inputs, **flags)
        check(element, function(*map(real, point)))
        assert element["condition"] == condition(function, point), operator
    mean = shown("layer_norm", x, scale, outputs=3, at="mean:1,3,0")
    check(mean, sum(map(fraction, row)) / 5)


def test_values_at_the_edges():
    def at(operator, *values):
        return shown(operator, np.float32(values), at="0")

    assert at("tanh", 1e30)["exact"] == "0." + "9" * 15
    tiny, huge = at("exp", -1e30), at("exp", 1e30)
    assert (tiny["exact"], tiny["between"][0], tiny["above"]["hex"]) == (None, "0", "0x00000001")
    assert (huge["between"][1], huge["above"]["value"]) == ("Infinity", "Infinity")
    assert Fraction(at("reduce_sum", 3e38, 3e38)["exact"]) == 2 * fraction(np.float32(3e38))
    assert at("log", -1)["exact"] == "NaN"
    assert at("log", 0)["exact"] == "-Infinity"
    # It is a hair below 0.2, and no precision that is tried shows that.
    unsure = at("softmax", 0, 0, 0, 0, 0, -1e30)
    assert unsure["exact"] is None or unsure["exact"].startswith("0.19999")
    assert shown("identity", np.int64([2**62 + 1]), at="0")["exact"] == str(2**62 + 1)
    check(shown("cast", np.float64([0.1]), to="float16", at="0"), 0.1)


def test_rational_and_special_values_of_functions():
    def exact(operator, *inputs, at, **flags):
        return shown(operator, *map(np.float32, inputs), at=at, **flags)["exact"]

    assert shown("hard_swish", np.float32([1]), at="0")["fraction"] == "2/3"
    # The mean is 0 and the deviation 5.
    assert exact("layer_norm", [1, -1, 7, -7], [1] * 4, [3] * 4, epsilon=0, at="2") == "4.4"
    assert exact("layer_norm", [2, 2], [1, 1], [3, 3], epsilon=0, at="0") == "NaN"
    assert exact("softmax", [0, -np.inf], at="1") == "0"
    assert exact("log_softmax", [0, -np.inf], at="1") == "-Infinity"
    assert exact("softmax", [0, np.inf], at="0") == "NaN"


def test_the_text(halfulp):
    np.savez(halfulp.folder / "x.npz", x=np.float32([[1, 0, 0], [1, 2, 3]]))
    for name, y in {"a": [0.3333333, 2], "b": [0.5, 2], "c": [1]}.items():
        np.save(halfulp.folder / name, np.float32(y))
    gots = [f"--got={name}={name}.npy" for name in "abc"]
    done = halfulp(
        "audit", "reduce_mean", "x.npz", "--axes=1", "--keepdims=false", *gots, "--at", "-2"
    )
    assert done.stdout.partition("\nelement ")[2].splitlines() == [
        "[0] of 'y': float32 [2]",
        "  exact              0.333333333333333... = 1/3",
        "  below              0.333333313465118408203125 (0x3eaaaaaa)",
        "  midpoint           0.33333332836627960205078125",
        "  above              0.3333333432674407958984375 (0x3eaaaaab), which it rounds to",
        "  condition number   1",
        "  a                  0.3333333 (0x3eaaaaaa), ULP distance 1, error -1.99e-08 "
        "(-0.667 ULP), bound 7.95e-08: passes",
        "  b                  0.5 (0x3f000000), ULP distance 5592405, error +0.167 "
        "(+5.59e+06 ULP), bound 7.95e-08: fails",
        "  c                  has the shape [1]",
    ]
    assert "  exact              -3\n" in halfulp("eval", "neg", "x.npz", "--at=1,2").stdout


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ("2,0", r"--at: 2 is outside axis 0 of 'y', whose shape is \[2,3\]"),
        ("0,-4", "-4 is outside axis 1"),
        ("1", "needs 2 indices, not 1"),
        ("1,a", "not a list of whole numbers"),
        ("x:0,0", "'x' is given"),
        ("nothing:0,0", "there is no tensor 'nothing'"),
    ],
)
def test_a_bad_index_is_refused(at, message):
    x = np.ones((2, 3), "f4")
    with pytest.raises(LibraryError, match=message):
        shown("exp", x, at=at, got=x)


def test_a_model(halfulp):
    x, w = gaussian(3, (2, 4), (4, 3))
    nodes = [models.node("MatMul", ["x", "w"], ["m:0"]), models.node("Exp", ["m:0"], ["e"])]
    nodes.append(models.node("ReduceSum", ["e"], ["y"]))
    model = models.build(nodes, {"x": x}, ["y"], {"w": w})
    dump = models.run_onnxruntime(model, {"x": x}, every_layer=True)

    def at(got, index):
        return models.audit(halfulp, model, {"x": x}, got, "--at", index)["at"]

    (element,) = at(dump, "0,0")
    assert (element["tensor"], element["stretch"]) == ("y", False)
    check(element, sum(map(fraction, dump["e"].flat)))
    assert at(dump, "1,2") == []
    (element,) = at(dump, "m:0:1,2")
    check(element, sum(fraction(p) * fraction(q) for p, q in zip(x[1], w[:, 2], strict=True)))

    (element,) = at({"e": dump["e"]}, "e:1,2")
    assert element["stretch"]
    check(element, mp.exp(real(evaluate("matmul", x, w)[1, 2])))
    assert element["results"][0]["passed"] is element["results"][0]["bound"] is None

    dump["e"][1, 2] *= 2
    (element,) = at(dump, "1,2")
    assert (element["tensor"], element["results"][0]["passed"]) == ("e", False)
    check(element, mp.exp(real(dump["m:0"][1, 2])))
    assert element["results"][0]["bound"] == pytest.approx(
        16 * np.spacing(dump["e"][1, 2] / 2), 1e-4
    )
