"""A dump of every layer: each node is judged on the inputs that the runner gave it."""

import numpy as np
import onnx
import pytest
from support import models, networks
from support.models import audit, build, run_onnxruntime
from support.networks import failing, named, result_of, verdicts


def every_layer(model, inputs):
    dump = run_onnxruntime(model, inputs, every_layer=True)
    return {name: array for name, array in dump.items() if name != "sound"}


@pytest.mark.parametrize("network", [networks.convolutional, networks.attention])
def test_an_honest_dump_passes_with_a_row_for_each_node(halfulp, network):
    model, inputs = network()
    report = audit(halfulp, model, inputs, every_layer(model, inputs))
    assert (report["exit"], report["verdict"], report["first_failing"]) == (0, "rounding", None)
    assert [(r["node"], r["operator"], r["tensor"], r["stretch"]) for r in report["results"]] == [
        (n.name, n.op_type, n.output[0], None) for n in model.graph.node
    ]
    assert f"grows most at node '{report['grows_most']}'" in report["summary"]
    text = halfulp("audit", "model.onnx", "inputs.npz", "--got", "got.npz").stdout
    assert text.startswith(f"rounding: {report['summary']}\n")
    assert all(f"\n{n.name} " in text for n in model.graph.node)


def test_our_own_layers_are_exact(halfulp):
    model, inputs = networks.attention()
    report = audit(halfulp, model, inputs, models.evaluate(halfulp, model, inputs, "--all"))
    assert set(verdicts(report).values()) == {"exact"}
    assert len(verdicts(report)) == len(model.graph.node)


@pytest.mark.parametrize("network", [networks.convolutional, networks.attention])
def test_a_fault_is_pinned_on_its_node_and_no_other(halfulp, network):
    model, inputs = network()
    for planted in model.graph.node:
        (tensor,) = planted.output
        faulty = networks.with_fault(model, tensor, "Mul", np.float32(-1.5))
        report = audit(halfulp, model, inputs, every_layer(faulty, inputs))
        assert failing(report) == {tensor: "wrong"}
        assert (report["exit"], report["first_failing"]) == (1, planted.name)
        assert f"node '{planted.name}' ({planted.op_type})" in report["summary"]


def test_own_and_inherited_errors_are_told_apart(halfulp):
    x = np.float32([3, -4, 0, 12])
    model = build([named("Neg", ["x"], "a"), named("Add", ["a", "a"], "b")], {"x": x}, ["b"])
    a = np.float32([-3, 4, 0.5, -12])
    report = audit(halfulp, model, {"x": x}, {"a": a, "b": 2 * a})
    first, second = (result_of(report, name)["error"] for name in "ab")
    none = {"max": 0, "relative": 0}
    share = pytest.approx(0.5 / 13, rel=1e-5)
    half, whole = {"max": 0.5, "relative": share}, {"max": 1, "relative": share}
    assert first == {"own": half, "inherited": none, "total": half}
    assert second == {"own": none, "inherited": whole, "total": whole}


def test_the_first_wrong_node_comes_before_an_earlier_imprecise_one(halfulp):
    model, inputs = networks.convolutional()
    short = networks.with_short_weights(model, "w1", 11)
    report = audit(halfulp, model, inputs, every_layer(short, inputs))
    assert (failing(report), report["first_failing"]) == ({"conv1": "imprecise"}, "n_conv1")
    assert (
        audit(halfulp, model, inputs, every_layer(short, inputs), "--precision=tf32")["exit"] == 0
    )
    both = networks.with_fault(short, "pool", "Add", np.float32(1))
    report = audit(halfulp, model, inputs, every_layer(both, inputs))
    assert failing(report) == {"conv1": "imprecise", "pool": "wrong"}
    assert report["first_failing"] == "n_pool"


def test_runners_stand_side_by_side(halfulp):
    model, inputs = networks.convolutional()
    faulty = networks.with_fault(model, "conv2", "Add", np.float32(1))
    models.save_arrays(halfulp, "a.npz", every_layer(model, inputs))
    models.save_arrays(halfulp, "b.npz", every_layer(faulty, inputs))
    command = ["audit", *models.save(halfulp, model, inputs), "--got=ort=a.npz", "--got=trt=b.npz"]
    report = halfulp.json(*command)
    assert [(r["label"], r["verdict"], r["first_failing"]) for r in report["runners"]] == [
        ("ort", "rounding", None),
        ("trt", "wrong", "n_conv2"),
    ]
    assert [(r["tensor"], r["label"]) for r in report["results"]] == [
        (n.output[0], label) for n in model.graph.node for label in ("ort", "trt")
    ]
    (row,) = (x for x in halfulp(*command).stdout.splitlines() if x.startswith("n_conv2"))
    assert row.split()[2::4] == ["rounding", "wrong"]


def with_unknown_node():
    x = np.float32([[1, -2, 3]])
    nodes = [
        named("Neg", ["x"], "a"),
        named("Mystery", ["a"], "b", domain="com.example"),
        named("Abs", ["b"], "c"),
    ]
    return build(nodes, {"x": x}, ["c"]), {"x": x}, {"a": -x, "b": 7 * x, "c": abs(7 * x)}


def test_an_unknown_node_is_taken_from_the_dump_and_left_unchecked(halfulp):
    model, inputs, dump = with_unknown_node()
    report = audit(halfulp, model, inputs, dump)
    assert verdicts(report) == {"a": "exact", "b": "unchecked", "c": "exact"}
    assert (report["exit"], report["verdict"]) == (3, "unchecked")
    assert "com.example.Mystery" in result_of(report, "b")["reason"]
    report = audit(halfulp, model, inputs, dump | {"c": dump["b"]})
    assert (report["exit"], report["first_failing"]) == (1, "n_c")


@pytest.mark.parametrize("tensor", ["a", "c"])
def test_an_imprecise_node_outweighs_an_unchecked_one_before_or_after_it(halfulp, tensor):
    x = np.float32([0.1, 0.2, 0.3])
    unknown = named("Mystery", ["a"], "b", domain="com.example")
    nodes = [named("Mul", ["x", "x"], "a"), unknown, named("Mul", ["b", "b"], "c")]
    dump = {"a": x * x, "b": x, "c": x * x, tensor: np.float32(np.float16(x)) ** 2}
    report = audit(halfulp, build(nodes, {"x": x}, ["c"]), {"x": x}, dump)
    assert verdicts(report) == {"a": "exact", "b": "unchecked", "c": "exact", tensor: "imprecise"}
    assert (report["exit"], report["verdict"]) == (1, "imprecise")


def test_an_unknown_node_in_a_declared_float16_run_does_not_stop_the_next(halfulp):
    x = np.float32([1, -2, 3])
    nodes = [named("Mystery", ["x"], "a", domain="com.example"), named("Mul", ["a", "x"], "b")]
    dump = {"a": np.float16(7 * x), "b": np.float16(7 * x * x)}
    report = audit(halfulp, build(nodes, {"x": x}, ["b"]), {"x": x}, dump, "--precision", "float16")
    assert verdicts(report) == {"a": "unchecked", "b": "exact"}


def test_what_follows_an_unknown_node_that_is_not_dumped_is_unchecked(halfulp):
    model, inputs, dump = with_unknown_node()
    report = audit(halfulp, model, inputs, {"c": dump["c"]})
    assert (report["exit"], verdicts(report)) == (3, {"c": "unchecked"})
    assert "depends on 'b', which is not in the dump" in report["summary"]


def test_a_wrong_shape_does_not_stop_the_audit(halfulp):
    model, inputs = networks.convolutional()
    dump = every_layer(model, inputs)
    report = audit(halfulp, model, inputs, dump | {"conv2": dump["conv2"][..., 1:]})
    assert failing(report) == {"conv2": "wrong", "skip": "unchecked"}
    assert "does not broadcast" in result_of(report, "skip")["reason"]


def test_inputs_that_the_model_cannot_take_are_an_error_and_no_verdict(halfulp):
    inputs = {"x": np.float32([1, 2]), "i": np.int64([5])}
    model = build([named("Gather", ["x", "i"], "y")], inputs, ["y"])
    models.save_arrays(halfulp, "got.npz", {"y": np.float32([1])})
    error = halfulp.error("audit", *models.save(halfulp, model, inputs), "--got", "got.npz")
    assert "node 'n_y'" in error


def test_float16_lists_the_tensors_that_do_not_fit(halfulp):
    x = np.float32([255.9, 256, 300])
    nodes = [named("Mul", ["x", "x"], "square"), named("Add", ["square", "tiny"], "y")]
    model = build(nodes, {"x": x}, ["y"], {"tiny": np.float32(1e-12)})
    report = audit(halfulp, model, {"x": x}, {"y": x * x}, "--precision", "float16")
    misfits = {m["tensor"]: (m["overflows"], m["largest"]) for m in report["float16_misfits"]}
    assert misfits == {"square": (2, 90000), "y": (2, 90000), "tiny": (0, 1e-12)}
    assert audit(halfulp, model, {"x": x}, {"y": x * x})["float16_misfits"] is None


def test_a_float16_dump_of_a_float32_model_needs_to_be_declared(halfulp):
    model, inputs = networks.convolutional()
    half, half_inputs = networks.convolutional(dtype=np.float16)
    dump = every_layer(half, half_inputs)
    report = audit(halfulp, model, inputs, dump, "--precision", "float16")
    assert report["exit"] == 0, report["summary"]
    error = halfulp.error("audit", "model.onnx", "inputs.npz", "--got", "got.npz")
    assert "'conv1': is float16, but the model's is float32" in error
    assert "--precision float16" in error
    for tensor in ("conv2", "skip"):
        faulty = every_layer(
            networks.with_fault(half, tensor, "Mul", np.float16(1.02)), half_inputs
        )
        assert set(failing(audit(halfulp, model, inputs, faulty, "--precision=float16"))) == {
            tensor
        }


@pytest.mark.parametrize("network", [networks.convolutional, networks.attention])
def test_float32_between_float16_nodes_passes_and_is_named(halfulp, network):
    model, inputs = network(dtype=np.float16)
    wide, _ = network()
    for tensor in wide.graph.initializer:
        rounded = onnx.numpy_helper.to_array(tensor).astype(np.float16).astype(np.float32)
        tensor.CopyFrom(onnx.numpy_helper.from_array(rounded, tensor.name))
    wide_inputs = {"x": inputs["x"].astype(np.float32)}

    def copies(runs):
        return {k: x.astype(np.float16) for k, x in every_layer(runs, wide_inputs).items()}

    report = audit(halfulp, model, inputs, copies(wide))
    assert report["verdict"] == "rounding"
    assert "wider-intermediate" in {c["id"] for r in report["results"] for c in r["causes"]}
    for tensor in {"conv2", "skip", "weights", "active"} & set(verdicts(report)):
        faulty = networks.with_fault(wide, tensor, "Mul", np.float32(1.02))
        assert set(failing(audit(halfulp, model, inputs, copies(faulty)))) == {tensor}


def bool_slice():
    rng = np.random.default_rng(0)
    constants = {"data": rng.random((4, 4, 4)) < 0.5, "a": np.float32(1), "b": np.float32(2)}
    constants |= {k: np.int64([v]) for k, v in {"from": 0, "to": 4, "axis": 0, "by": 2}.items()}
    nodes = [
        named("Slice", ["data", "from", "to", "axis", "by"], "sliced"),
        named("Where", ["sliced", "a", "b"], "chosen"),
    ]
    right = constants["data"][0:4:2]
    seen = right.copy()
    seen.flat[rng.permutation(32)[:14]] ^= True
    dump = {"sliced": seen, "chosen": np.where(seen, np.float32(1), np.float32(2))}
    return build(nodes, {}, ["sliced", "chosen"], constants), right, dump


def test_the_bool_slice_case_is_wrong_at_the_slice_and_where_only_inherits(halfulp):
    model, right, dump = bool_slice()
    assert np.array_equal(models.evaluate(halfulp, model, {})["sliced"], right)
    report = audit(halfulp, model, {}, dump)
    assert verdicts(report) == {"sliced": "wrong", "chosen": "exact"}
    assert "node 'n_sliced' (Slice), where 'got' differs on 14 of 32" in report["summary"]
    errors = result_of(report, "chosen")["error"]
    assert (errors["own"]["max"], errors["inherited"]["max"]) == (0, 1)
    report = audit(halfulp, model, {}, {"chosen": dump["chosen"]})
    assert "the 2 nodes from 'n_sliced' (Slice) to 'n_chosen' (Where)" in report["summary"]


def test_extract_writes_the_first_failing_node_with_the_inputs_it_had(halfulp):
    model, inputs = networks.convolutional()
    dump = every_layer(networks.with_fault(model, "conv2", "Add", np.float32(1)), inputs)
    assert audit(halfulp, model, inputs, dump, "--extract", "case")["extracted"] == "case"
    case = halfulp.folder / "case"
    assert [n.op_type for n in onnx.load(case / "model.onnx").graph.node] == ["Conv"]
    first = onnx.numpy_helper.to_array(onnx.load_tensor(case / "test_data_set_0" / "input_0.pb"))
    assert np.array_equal(first, dump["relu"])
    assert halfulp.json("audit", "case")["verdict"] == "exact"
    assert halfulp.json("audit", "case", "--got", "case/got")["verdict"] == "wrong"


def test_extract_writes_nothing_where_no_node_fails(halfulp):
    model, inputs = networks.convolutional()
    report = audit(halfulp, model, inputs, every_layer(model, inputs), "--extract", "case")
    assert (report["exit"], report["extracted"]) == (0, None)
    assert not (halfulp.folder / "case").exists()


def test_a_move_may_round_to_the_declared_precision_and_no_further(halfulp):
    x = np.random.default_rng(0).standard_normal((3, 4)).astype(np.float32)
    model = build([named("Transpose", ["x"], "y")], {"x": x}, ["y"])
    half = x.T.astype(np.float16)
    for got, precision, verdict in [
        (half, "float16", "rounding"),
        (half.astype(np.float32), "tf32", "wrong"),
        (np.nextafter(half, np.float16(9)), "float16", "wrong"),
    ]:
        report = audit(halfulp, model, {"x": x}, {"y": got}, "--precision", precision)
        assert report["verdict"] == verdict


def test_a_move_that_loses_only_a_zeros_sign_is_wrong_and_says_so(halfulp):
    x = np.float32([-0.0, 1])
    model = build([named("Identity", ["x"], "y")], {"x": x}, ["y"])
    for got, is_said in [(abs(x), True), (x + 1, False)]:
        result = result_of(audit(halfulp, model, {"x": x}, {"y": got}), "y")
        assert (result["verdict"], "zero's sign" in result["reason"]) == ("wrong", is_said)
