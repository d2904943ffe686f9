"""Partial dumps: the nodes between the tensors that are there are judged together."""

import numpy as np
import pytest
from support import models, networks
from support.models import audit, build, run_onnxruntime
from support.networks import failing, named, result_of, verdicts

NETWORKS = [networks.convolutional, networks.attention]


def keep(dump, *names):
    return {name: dump[name] for name in names}


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_any_part_of_an_honest_dump_passes(halfulp, network, dtype):
    for seed in range(8):
        model, inputs = network(seed, dtype)
        dump = run_onnxruntime(model, inputs, every_layer=True, optimise=seed % 2)
        names = np.random.default_rng(seed).permutation(list(dump))[: 1 + seed % 4]
        report = audit(halfulp, model, inputs, keep(dump, *names))
        assert (report["exit"], set(verdicts(report))) == (0, set(names)), report["summary"]


def test_final_outputs_alone_are_one_stretch(halfulp):
    model, inputs = networks.convolutional()
    report = audit(halfulp, model, inputs, run_onnxruntime(model, inputs, optimise=True))
    *left_out, last = report["results"]
    assert (last["verdict"], last["proven"], last["counted"]) == ("rounding", False, True)
    assert (last["stretch"]["nodes"], last["stretch"]["first"]) == (7, "n_conv1")
    assert 0 < last["stretch"]["score"] < 8
    assert [(r["verdict"], r["counted"]) for r in left_out] == [("unchecked", False)] * 6
    assert (
        audit(halfulp, model, inputs, models.evaluate(halfulp, model, inputs))["verdict"] == "exact"
    )


def test_a_fault_is_pinned_on_its_stretch(halfulp):
    model, inputs = networks.convolutional()
    faulty = networks.with_fault(model, "conv2", "Mul", np.float32(2))
    dump = keep(run_onnxruntime(faulty, inputs, every_layer=True), "relu", "pool", "logits")
    report = audit(halfulp, model, inputs, dump, "--extract", "case")
    assert failing(report) == {"pool": "wrong"}
    assert "the 3 nodes from 'n_conv2' (Conv) to 'n_pool' (AveragePool)" in report["summary"]
    assert report["extracted"] is None


def test_moves_between_do_not_weaken_the_test_of_a_sum(halfulp):
    model, inputs = networks.convolutional()
    dump = keep(run_onnxruntime(model, inputs, every_layer=True), "pool", "logits")
    result = result_of(audit(halfulp, model, inputs, dump), "logits")
    assert (result["verdict"], result["proven"], result["stretch"]["nodes"]) == (
        "rounding",
        True,
        2,
    )


@pytest.mark.parametrize(
    ("network", "weights"),
    [(networks.convolutional, w) for w in ("w1", "w2", "w3")]
    + [(networks.attention, w) for w in ("wq", "wv", "wo")],
)
def test_tf32_in_one_layer_shows_in_the_final_outputs(halfulp, network, weights):
    model, inputs = network()
    got = run_onnxruntime(networks.with_short_weights(model, weights, 11), inputs)
    assert audit(halfulp, model, inputs, got)["verdict"] == "imprecise"
    assert audit(halfulp, model, inputs, got, "--precision", "tf32")["verdict"] == "rounding"


def test_a_precision_that_the_result_follows_is_named_and_can_be_allowed(halfulp):
    rng = np.random.default_rng(0)
    x, w = rng.standard_normal((2, 24, 24)).astype(np.float32) * np.float32([[[1e-6]], [[1]]])
    nodes = [named("MatMul", ["x", "w"], "product"), named("Relu", ["product"], "y")]
    model = build(nodes, {"x": x}, ["y"], {"w": w})
    short_x, short_w = ((a.view(np.uint32) & 0xFFFFE000).view(np.float32) for a in (x, w))
    got = {"y": np.maximum(short_x @ short_w, 0)}
    result = result_of(audit(halfulp, model, {"x": x}, got), "y")
    assert (result["verdict"], [c["id"] for c in result["causes"]]) == (
        "imprecise",
        ["tf32-inputs"],
    )
    assert audit(halfulp, model, {"x": x}, got, "--allow", "tf32-inputs")["exit"] == 0
    assert audit(halfulp, model, {"x": x}, got, "--precision", "tf32")["exit"] == 0


def test_one_element_far_off_is_wrong_and_not_imprecise(halfulp):
    model, inputs = networks.convolutional()
    got = keep(run_onnxruntime(model, inputs, every_layer=True), "skip")
    got["skip"].flat[100] += 0.3
    assert audit(halfulp, model, inputs, got)["verdict"] == "wrong"


@pytest.mark.parametrize("mask", [-1e4, -3.4e38, -np.inf])
def test_a_mask_hides_no_fault_in_the_scores(halfulp, mask):
    model, inputs = networks.attention(mask=mask)
    honest = run_onnxruntime(model, inputs, every_layer=True)
    assert audit(halfulp, model, inputs, keep(honest, "masked", "out"))["exit"] == 0
    faulty = run_onnxruntime(networks.with_short_weights(model, "wq", 11), inputs, every_layer=True)
    assert failing(audit(halfulp, model, inputs, keep(faulty, "masked"))) == {"masked": "imprecise"}


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_a_stray_nan_or_infinity_is_wrong(halfulp, special):
    model, inputs = networks.attention()
    got = run_onnxruntime(model, inputs)
    got["out"][3, 3] = special
    result = result_of(audit(halfulp, model, inputs, got), "out")
    assert (result["verdict"], result["outside_bound"]) == ("wrong", 1)


def test_an_overflow_of_the_declared_float16_is_imprecise(halfulp):
    x = np.float32([1, 2, 300])
    nodes = [named("Mul", ["x", "x"], "square"), named("Sqrt", ["square"], "y")]
    model, got = build(nodes, {"x": x}, ["y"]), {"y": np.float32([1, 2, np.inf])}
    assert audit(halfulp, model, {"x": x}, got)["verdict"] == "wrong"
    result = result_of(audit(halfulp, model, {"x": x}, got, "--precision", "float16"), "y")
    assert (result["verdict"], result["causes"][0]["id"]) == ("imprecise", "intermediate-overflow")


def test_a_mask_may_become_infinite_in_the_declared_float16(halfulp):
    model, inputs = networks.attention(mask=-3.4e38)
    half = run_onnxruntime(*networks.attention(dtype=np.float16, mask=-np.inf), every_layer=True)
    report = audit(halfulp, model, inputs, keep(half, "masked", "out"), "--precision", "float16")
    assert report["verdict"] == "rounding"


@pytest.mark.parametrize(
    ("shortfall", "verdict"), [(0, "rounding"), (1e-4, "imprecise"), (0.2, "wrong")]
)
def test_an_argmax_may_differ_only_where_rounding_can_decide(halfulp, shortfall, verdict):
    rng = np.random.default_rng(0)
    x = np.tile(rng.uniform(1, 2, (5, 32)), 2).astype(np.float32)
    best = rng.uniform(1, 2, 64)
    # But for the shortfall, the first two columns hold the same terms in another order.
    w = np.stack([best, np.roll(best, 32) * (1 - shortfall), best / 2], 1).astype(np.float32)
    nodes = [named("MatMul", ["x", "w"], "logits"), named("ArgMax", ["logits"], "y", axis=1)]
    model = build(nodes, {"x": x}, ["y"], {"w": w})
    found = [
        audit(halfulp, model, {"x": x}, {"y": np.full((5, 1), column)})["verdict"]
        for column in range(3)
    ]
    assert found == ["exact", verdict, "wrong"]


def test_float64_stretches_are_held_to_float64(halfulp):
    rng = np.random.default_rng(0)
    x, w = rng.standard_normal((2, 30, 30)) * [[[1e200]], [[1]]]
    nodes = [named("MatMul", ["x", "w"], "once"), named("MatMul", ["once", "w"], "y")]
    model = build(nodes, {"x": x}, ["y"], {"w": w})
    assert audit(halfulp, model, {"x": x}, {"y": x @ w @ w})["verdict"] == "rounding"
    assert audit(halfulp, model, {"x": x}, {"y": x @ w @ w * (1 + 1e-13)})["exit"] == 1


def test_shapes_that_are_worked_out_in_floats_are_the_same_in_every_evaluation(halfulp):
    x = np.random.default_rng(0).standard_normal((10, 3000)).astype(np.float32)
    # 10 * float32(0.7) rounds to 7, but is 6.9999999 unrounded.
    nodes = [
        named("Shape", ["x"], "rows", end=1),
        named("Cast", ["rows"], "real", to=1),
        named("Mul", ["real", "share"], "part"),
        named("Cast", ["part"], "end", to=7),
        named("Slice", ["x", "zero", "end"], "top"),
        named("Exp", ["top"], "exp"),
        named("ReduceSum", ["exp", "one"], "y"),
    ]
    constants = {"share": np.float32(0.7), "zero": np.int64([0]), "one": np.int64([1])}
    model = build(nodes, {"x": x}, ["y"], constants)
    assert (
        audit(halfulp, model, {"x": x}, run_onnxruntime(model, {"x": x}))["verdict"] == "rounding"
    )


def test_a_shape_that_the_data_decides_leaves_the_nodes_before_it_a_stretch(halfulp):
    rng = np.random.default_rng(1)
    x, w = (rng.standard_normal(shape).astype(np.float32) for shape in ((1, 48), (48, 48)))
    nodes = [
        named("MatMul", ["x", "w"], "logits"),
        named("ArgMax", ["logits"], "end", axis=1, keepdims=0),
        named("Slice", ["logits", "zero", "end", "one"], "y"),
    ]
    model = build(nodes, {"x": x}, ["y"], {"w": w, "zero": np.int64([0]), "one": np.int64([1])})
    got = run_onnxruntime(model, {"x": x})
    assert audit(halfulp, model, {"x": x}, got)["verdict"] == "rounding"
    assert audit(halfulp, model, {"x": x}, {"y": got["y"] * 2})["verdict"] == "wrong"


@pytest.mark.parametrize(("steps", "passes"), [(1, True), (100, False)])
def test_a_float64_function_may_be_a_step_off_before_a_cancellation(halfulp, steps, passes):
    x = np.random.default_rng(0).uniform(0, 1e-3, 200)
    nodes = [named("Exp", ["x"], "exp"), named("Sub", ["exp", "one"], "y")]
    model = build(nodes, {"x": x}, ["y"], {"one": 1.0})
    report = audit(halfulp, model, {"x": x}, {"y": np.exp(x) + steps * 2.0**-52 - 1})
    assert (report["exit"] == 0) == passes


def test_one_bad_element_does_not_drown_among_many(halfulp):
    x = np.random.default_rng(0).standard_normal(2**18).astype(np.float16)
    model = build([named("Tanh", ["x"], "tanh"), named("Add", ["tanh", "x"], "y")], {"x": x}, ["y"])
    got = run_onnxruntime(model, {"x": x})
    got["y"][7] += 1.5
    result = result_of(audit(halfulp, model, {"x": x}, got), "y")
    assert (result["verdict"], result["stretch"]["score"] < 8) == ("wrong", True)


@pytest.mark.parametrize(("spoilt", "limit"), [(4096, 8), (1, 64)])
def test_the_rms_error_may_be_8_yardsticks_and_the_largest_64(halfulp, spoilt, limit):
    """Every plain evaluation is exact here, so the yardstick is its floor: u times the values."""
    x = np.full(4096, 1 - 2.0**-11, np.float16)
    model = build([named("Add", ["x", "x"], "a"), named("Sub", ["a", "x"], "y")], {"x": x}, ["y"])
    for steps, passing in (limit - 1, True), (limit + 1, False):
        got = x.copy()
        got[:spoilt] -= steps * 2.0**-11
        result = result_of(audit(halfulp, model, {"x": x}, {"y": got}), "y")
        assert (result["verdict"] == "rounding") == passing, result["reason"]


@pytest.mark.parametrize(("tokens", "size"), [(3, 1), (12, 3000)])
def test_a_mask_hides_no_fault_in_few_scores_or_in_large_ones(halfulp, tokens, size):
    x = np.random.default_rng(0).uniform(size / 2, size, (tokens, tokens)).astype(np.float32)
    mask = np.triu(np.full_like(x, -3.4e38), 1)
    nodes = [named("Add", ["x", "x"], "scores"), named("Add", ["scores", "mask"], "y")]
    model = build(nodes, {"x": x}, ["y"], {"mask": mask})
    assert audit(halfulp, model, {"x": x}, {"y": 3 * x + mask})["verdict"] == "wrong"


def test_a_cast_that_rounding_can_move_either_way_may_not_be_anything(halfulp):
    x = np.random.default_rng(0).uniform(2000, 2500, 50).astype(np.float32)
    nodes = [named("Mul", ["x", "x"], "square"), named("Cast", ["square"], "y", to=7)]
    model, right = build(nodes, {"x": x}, ["y"]), (x * x).astype(np.int64)
    assert audit(halfulp, model, {"x": x}, {"y": right + 1})["verdict"] == "rounding"
    assert audit(halfulp, model, {"x": x}, {"y": -right})["verdict"] == "wrong"


@pytest.mark.parametrize(
    ("x", "nodes"),
    [
        (np.linspace(-30, 5, 768), [("Sigmoid", ["x"], "t"), ("Log", ["t"], "y")]),
        (np.full(768, 1.65), [("Add", ["x", "x"], "t"), ("LayerNormalization", ["t", "x"], "y")]),
    ],
)
def test_a_value_that_a_library_formula_loses_is_imprecise(halfulp, x, nodes):
    inputs = {"x": x.astype(np.float32)}
    model = build([named(*node) for node in nodes], inputs, ["y"])
    got = run_onnxruntime(model, inputs)
    assert not np.isfinite(got["y"]).all()
    assert audit(halfulp, model, inputs, got)["verdict"] == "imprecise"


def test_too_little_memory_for_the_evaluations_is_no_verdict(halfulp):
    # Every column of the product is the same but for rounding.
    x = np.full((1, 1), 0.1, np.float32)
    w = np.full((1, 2**19), 3, np.float32)
    nodes = [named("Mul", ["x", "w"], "logits"), named("ArgMax", ["logits"], "y", axis=1)]
    arguments = models.save(halfulp, build(nodes, {"x": x}, ["y"], {"w": w}), {"x": x})
    got = halfulp.save("y.npy", np.int64([[1]]))
    codes = [
        halfulp("audit", *arguments, "--got", got, "--max-memory", size).returncode
        for size in ("3M", "4M", "7M", "64M")
    ]
    assert (set(codes), codes[-1]) == ({0, 3}, 0)


def test_a_range_may_drift_within_a_stretch_as_repeated_addition_does(halfulp):
    inputs = dict(zip(("start", "limit", "delta"), np.float32([0, 1000, 0.1]), strict=True))
    nodes = [named("Range", [*inputs], "steps"), named("Mul", ["steps", "delta"], "y")]
    model = build(nodes, inputs, ["y"])
    added = np.add.accumulate(np.float32([0] + [0.1] * 9999))
    assert abs(added[-1] - 999.9) > 1000 * np.spacing(added[-1])
    for steps, verdict in (added, "rounding"), (added + 100, "wrong"):
        assert audit(halfulp, model, inputs, {"y": steps * inputs["delta"]})["verdict"] == verdict
