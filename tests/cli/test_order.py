"""--order with eval and audit, against NumPy, ONNX Runtime and loops written apart."""

import platform

import numpy as np
import pytest
from support import models
from support.library import audit, evaluate
from support.models import node
from support.order_files import conv_factors, fused, order_file, replay, save_order
from support.program import ROOT
from support.verdicts import gaussian, order_of

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the order is that of SSE")


def onnxruntime_mean(x):
    assert x.ctypes.data % 16 == 0
    model, inputs = models.one_node("ReduceMean", x, axes=[1], keepdims=0, opset=17)
    return models.run_onnxruntime(model, inputs)["y"]


@pytest.mark.parametrize("length", [7, 100, 768, 4096])
@pytest.mark.parametrize("library", ["numpy", pytest.param("onnxruntime", marks=on_x86)])
def test_the_means_of_real_libraries(library, length):
    (x,) = gaussian(length, (300, length))
    theirs = x.mean(1) if library == "numpy" else onnxruntime_mean(x)
    assert evaluate("reduce_mean", x, axes=1, order=library).tobytes() == theirs.tobytes()
    assert audit("reduce_mean", x, axes=1, order=library, got=theirs)["verdict"] == "rounding"
    assert audit("reduce_mean", x, axes=1, order="reversed", got=theirs)["verdict"] == "wrong"


@on_x86
def test_the_example_file_is_onnxruntimes_mean_of_seven():
    (x,) = gaussian(0, (4096, 7))
    ours = evaluate("reduce_mean", x, axes=1, order=ROOT / "golden" / "examples" / "order.json")
    assert ours.tobytes() == onnxruntime_mean(x).tobytes()


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_other_types_accumulate_as_numpy_does(dtype):
    x = np.random.default_rng(0).standard_normal((50, 300)).astype(dtype)
    assert evaluate("reduce_sum", x, axes=1, order="numpy").tobytes() == x.sum(1).tobytes()


def test_names_with_an_accumulator_or_a_correction():
    ones = np.ones(4096, np.float16)
    assert evaluate("reduce_sum", ones, order="sequential+float16") == 2048
    assert evaluate("reduce_sum", ones, order="sequential") == 4096
    cancelling = np.float32([1, 1e8, 1, -1e8])
    sums = [evaluate("reduce_sum", cancelling, order=o) for o in ("kahan", "neumaier", "float64")]
    assert sums == [0, 2, 2]
    assert evaluate("reduce_sum", np.float32([2**24, 1, 1]), order="kahan") == 2**24 + 2


@pytest.mark.parametrize("threads", [1, 3, 16])
def test_a_convolution_on_any_number_of_threads(threads):
    x, w, b = gaussian(0, (1, 3, 20, 300), (8, 3, 3, 3), (8,))
    tree = "bias+" + "+".join(f"{tap}:27:9" for tap in range(9))
    wanted = replay(
        order_file(27, tree, products="fused"), *conv_factors(x, w, 1), b[:, None, None]
    )
    flags = {"padding": 1, "order": "channels-last+fma+bias-first", "threads": threads}
    assert evaluate("conv2d", x, w, b, **flags).tobytes() == wanted.tobytes()
    last = evaluate("conv2d", x.transpose(0, 2, 3, 1), w, b, layout="nhwc", **flags)
    assert np.array_equal(last.transpose(0, 3, 1, 2), wanted)


def test_eval_says_that_it_is_not_correctly_rounded(halfulp):
    command = ["eval", "reduce_mean", "normal:4x9", "--axes", 1, "-o", "y.npy"]
    assert "Not correctly rounded" in halfulp(*command, "--order", "pairwise").stdout
    report = halfulp.json(*command, "--order", "pairwise")
    assert report["correctly_rounded"] is False
    assert report["orders"] == [{"node": "reduce_mean", "order": "pairwise"}]
    for flags in [[], ["--order", "exact"], ["--order", "any"]]:
        report = halfulp.json(*command, *flags)
        assert (report["correctly_rounded"], report["orders"]) == (True, [])


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("softmax normal:4 --order numpy", 3, "not for softmax"),
        ("cumsum normal:4 --axis 0 --order numpy", 3, "cannot take a running sum"),
        ("gemm normal:2x2 normal:2x2 --alpha 2 --order fma", 3, "an alpha or beta other than 1"),
        ("conv_transpose normal:1x1x3 normal:1x1x2 --order fma", 3, "a transposed convolution"),
        ("reduce_sum normal:4 --order pairwize", 2, "did you mean pairwise?"),
        ("reduce_sum normal:4 --order fma+kahan", 2, "kahan does not go with fma"),
        ("reduce_sum normal:4 --order fma --order numpy", 2, "is given twice"),
        ("reduce_sum normal:4 --order mean=numpy", 2, "NODE=ORDER is for a model"),
    ],
)
def test_what_cannot_be_replayed_is_refused(halfulp, command, code, message):
    assert message in halfulp.error("eval", *command.split(), "-o", "y.npy", code=code)


def test_a_file_without_a_place_for_the_bias_is_refused(halfulp):
    flags = ["--order", save_order(halfulp, order_file(2, "0+1")), "-o", "y.npy"]
    line = halfulp.error("eval", "gemm", "normal:2x2", "normal:2x2", "normal:2", *flags)
    assert line.endswith("--order order.json: the order has no place for the sum's bias")


def test_one_bit_in_one_element_fails_and_is_found(halfulp):
    (x,) = gaussian(0, (6, 50, 100))
    got = x.sum(2)
    command = ["reduce_sum", x, "--axes", 2, "--order", "numpy"]
    passed = halfulp.audit(*command, got=got)
    assert (passed["exit"], passed["verdict"], passed["proven"]) == (0, "rounding", True)
    assert passed["required_order"]["different"] == 0

    got.view(np.int32)[[2, 4], [30, 7]] += 1
    failed = halfulp.audit(*command, got=got)
    found = failed["required_order"]
    assert (failed["exit"], failed["verdict"]) == (1, "wrong")
    assert (found["different"], found["ulp"]["max"], found["first"]["index"]) == (2, 1, [2, 30])
    assert found["within"] == [[2, 7], [4, 30]]
    assert np.float32(found["first"]["order"]) == x.sum(2)[2, 30]
    assert "all within [2:5,7:31]" in halfulp("audit", *command, "--got", "got.npy").stdout


def test_another_order_is_named():
    (x,) = gaussian(0, (200, 300))
    result = audit("reduce_mean", x, axes=1, order="pytorch", got=x.mean(1))
    assert (result["verdict"], order_of(result)["order"]) == ("wrong", "numpy")


def test_exact_still_means_correctly_rounded():
    (x,) = gaussian(0, (200, 300))
    right = evaluate("reduce_sum", x, axes=1)
    result = audit("reduce_sum", x, axes=1, order="numpy", got=right)
    assert result["verdict"] == "wrong"
    assert result["reason"].startswith("is correctly rounded, but differs")
    assert audit("reduce_sum", x, axes=1, order="exact", got=right)["verdict"] == "exact"
    assert audit("reduce_sum", x, axes=1, order="exact", got=x.sum(1))["verdict"] == "wrong"
    whole = np.round(x)
    assert audit("reduce_sum", whole, axes=1, order="numpy", got=whole.sum(1))["verdict"] == "exact"


def test_what_the_order_gives_passes_however_far_off():
    x = np.float32([[3e38, 3e38], [np.nan, 1], [0, 0]])
    got = np.float32([np.inf, -np.nan, -0.0])
    assert audit("reduce_mean", x, axes=1, got=got)["verdict"] == "imprecise"
    result = audit("reduce_mean", x, axes=1, order="sequential", got=got)
    assert (result["verdict"], result["required_order"]["zeros_of_other_sign"]) == ("rounding", 1)
    got[1] = 1
    assert audit("reduce_mean", x, axes=1, order="sequential", got=got)["verdict"] == "wrong"


def test_another_shape_is_wrong():
    (x,) = gaussian(0, (5, 30))
    result = audit("reduce_sum", x, axes=1, order="numpy", got=x.sum(1)[:4])
    assert (result["verdict"], result["required_order"]["different"]) == ("wrong", None)


@pytest.fixture
def network():
    """A mean is subtracted, and a linear layer and a ReLU follow. With NumPy's mean, a fused
    chain and the bias last."""
    x, w, b = gaussian(0, (40, 200), (200, 8), (8,))
    nodes = [
        node("ReduceMean", ["x"], ["mean"], "/ln/mean", axes=[1]),
        node("Sub", ["x", "mean"], ["centred"], "/ln/sub"),
        node("Gemm", ["centred", "w", "b"], ["linear"], "/fc"),
        node("Relu", ["linear"], ["y"], "/relu"),
    ]
    layers = {"mean": x.mean(1, keepdims=True)}
    layers["centred"] = x - layers["mean"]
    total = np.zeros((40, 8), np.float32)
    for k in range(200):
        total = fused(layers["centred"][:, k : k + 1], w[k], total)
    layers |= {"linear": total + b, "y": np.maximum(total + b, 0)}
    return models.build(nodes, {"x": x}, ["y"], {"w": w, "b": b}, opset=17), {"x": x}, layers


BOTH = ["--order", "ReduceMean=numpy", "--order", "fma"]


@pytest.mark.parametrize("selector", ["/ln/mean", "mean", "ReduceMean", "reduce_mean", "/ln/*"])
def test_a_node_takes_its_own_order_and_the_others_the_general_one(halfulp, network, selector):
    model, inputs, layers = network
    flags = ["--order", f"{selector}=numpy", "--order", "fma", "--all"]
    got = models.evaluate(halfulp, model, inputs, *flags)
    assert all(got[name].tobytes() == layers[name].tobytes() for name in layers)


def test_nodes_without_an_order_are_correctly_rounded(halfulp, network):
    model, inputs, layers = network
    w, b = gaussian(0, (40, 200), (200, 8), (8,))[1:]
    for flags in (["--order", "mean=numpy"], ["--order", "numpy", "--order", "Gemm=any"]):
        got = models.evaluate(halfulp, model, inputs, *flags, "--all")
        assert np.array_equal(got["mean"], layers["mean"])
        assert np.array_equal(got["linear"], evaluate("gemm", layers["centred"], w, b))


def test_slips_in_a_model_are_refused(halfulp, network):
    command = ["eval", *models.save(halfulp, *network[:2]), "-o", "y.npy", "--order"]
    assert "did you mean ReduceMean?" in halfulp.error(*command, "ReduceMeen=numpy")
    assert "not for Relu" in halfulp.error(*command, "/relu=numpy", code=3)
    line = halfulp.error(*command, save_order(halfulp, order_file(200, "0:200")))
    assert "node '/fc'" in line
    assert "NODE=ORDER" in line


def verdicts(report):
    return {
        result["tensor"]: result["verdict"] for result in report["results"] if result["counted"]
    }


def test_each_sum_of_a_dump_is_held_to_its_order(halfulp, network):
    report = models.audit(halfulp, *network, *BOTH)
    assert report["exit"] == 0
    assert "with the bits of the required order in 2" in report["summary"]
    report = models.audit(halfulp, *network, "--order", "numpy", "--html", "page.html")
    assert (report["exit"], report["first_failing"]) == (1, "/fc")
    assert verdicts(report) == {
        "mean": "rounding",
        "centred": "exact",
        "linear": "wrong",
        "y": "exact",
    }
    assert "differs from the order" in (halfulp.folder / "page.html").read_text()


def test_a_stretch_passes_on_the_bits_of_the_orders_and_is_otherwise_unchecked(halfulp, network):
    model, inputs, layers = network
    last = {"y": layers["y"]}
    assert models.audit(halfulp, model, inputs, last, *BOTH)["exit"] == 0
    for got in (last, models.evaluate(halfulp, model, inputs)):
        report = models.audit(halfulp, model, inputs, got, "--order", "numpy")
        assert (report["exit"], verdicts(report)) == (3, {"y": "unchecked"})
    assert models.audit(halfulp, model, inputs, {"y": last["y"] + 1}, *BOTH)["verdict"] == "wrong"


def test_an_order_that_no_tensor_of_the_dump_shows_is_unchecked(halfulp, network):
    model, inputs, layers = network
    first = {"mean": layers["mean"]}
    assert models.audit(halfulp, model, inputs, first, "--order", "mean=numpy")["exit"] == 0
    report = models.audit(halfulp, model, inputs, first, *BOTH, "--html", "page.html")
    assert (report["exit"], verdicts(report)) == (3, {"mean": "rounding", "linear": "unchecked"})
    assert "is not in the dump, so the order 'fma' was not checked" in report["summary"]


def test_an_integer_result_shows_no_order_and_an_integer_sum_needs_none(halfulp):
    (x,) = gaussian(0, (9, 40))
    nodes = [node("ReduceSum", ["x", "axes"], ["sums"]), node("ArgMax", ["sums"], ["y"])]
    for given, code in [(x, 3), (np.int32(100 * x), 0)]:
        model = models.build(nodes, {"x": given}, ["y"], {"axes": [1]})
        got = {"y": given.sum(1).argmax().reshape(1, 1)}
        assert models.audit(halfulp, model, {"x": given}, got, "--order", "numpy")["exit"] == code
