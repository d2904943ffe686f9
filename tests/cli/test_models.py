"""eval, shape and mark on models, as a user runs them."""

import os
import pty
import subprocess

import numpy as np
import onnx
import pytest
from support import models, networks
from support.models import build, evaluate, run_onnxruntime
from support.networks import named
from support.program import PROGRAM

A, B = np.float32([[1, 2, 3]]), np.float32([[10, 20, 30]])
DIFFERENCE = build([named("Sub", ["a", "/in/b"], "y")], {"a": A, "/in/b": B}, ["y"])


def symbolic(model):
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    for given in changed.graph.input:
        given.type.tensor_type.shape.dim[0].dim_param = "batch"
    return changed


def test_each_node_is_rounded_once(halfulp):
    inputs = {"x": np.float32([1]), "tiny": np.float32([2**-24])}
    nodes = [
        named("Add", ["x", "tiny"], "once"),
        named("Add", ["once", "tiny"], "twice"),
        named("Sum", ["x", "tiny", "tiny"], "together"),
    ]
    model = build(nodes, inputs, ["twice", "together", "x"])
    assert evaluate(halfulp, model, inputs) == {"twice": 1, "together": 1 + 2**-23, "x": 1}
    assert list(evaluate(halfulp, model, inputs, "--all")) == ["twice", "together", "x", "once"]


def test_engines_and_threads_give_the_same_bits(halfulp):
    model, inputs = networks.attention()
    fast = evaluate(halfulp, model, inputs, "--all", "--threads", 3)
    defined = evaluate(halfulp, model, inputs, "--all", "--engine", "mpfr")
    assert {k: x.tobytes() for k, x in fast.items()} == {k: x.tobytes() for k, x in defined.items()}
    assert np.allclose(fast["out"], run_onnxruntime(model, inputs)["out"], atol=1e-5)


@pytest.mark.parametrize(
    "inputs",
    [
        ["a.npy", "b.npy"],
        ["/in/b=b.npy", "a.npy"],
        ["inputs.npz"],
        ["unnamed.npz"],
        ["other.npz", "--map", "left=a", "--map", "right=/in/b"],
        ["a.bin", "b.npy"],
    ],
)
def test_inputs_go_by_name_else_by_position(halfulp, inputs):
    models.save(halfulp, symbolic(DIFFERENCE), {"/in/b": B, "a": A})
    halfulp.save("a.npy", A)
    halfulp.save("b.npy", B)
    A.tofile(halfulp.folder / "a.bin")
    np.savez(halfulp.folder / "unnamed.npz", A, B)
    np.savez(halfulp.folder / "other.npz", right=B, left=A)
    assert np.array_equal(halfulp.eval("model.onnx", *inputs), A - B)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["normal:1x3"], "'/in/b' is missing: the model takes a (float32 [batch,3]), /in/b"),
        (["normal:1x3"] * 3, "is one input too many"),
        (["c=normal:1x3"], "'c' is not an input"),
        (["normal:1x4"], "the input a is float32 [1,4], but the model takes float32 [batch,3]"),
        (["normal:3"], "add a batch axis, as in x[None]"),
        (["normal:1x3:float64"], "convert it with astype"),
        (["normal:2x3", "normal:5x3"], "node 'n_y': sub: b [5,3] does not broadcast"),
        (["--stride=2"], "a model has no option --stride"),
        (["--outputs=2"], "a model names its own outputs"),
    ],
)
def test_inputs_that_do_not_fit_are_explained(halfulp, arguments, message):
    models.save(halfulp, symbolic(DIFFERENCE), {})
    assert message in halfulp.error("eval", "model.onnx", *arguments, "-o", "y.npy")
    assert not (halfulp.folder / "y.npy").exists()


def test_an_initializer_is_the_default_of_its_input(halfulp):
    model = build([named("Sub", ["a", "b"], "y")], {"b": B, "a": A}, ["y"], {"b": B})
    models.save(halfulp, model, {})
    assert np.array_equal(halfulp.eval("model.onnx", A), A - B)
    assert np.array_equal(halfulp.eval("model.onnx", A, "b=const(1):1x3"), A - 1)


def test_all_that_is_missing_is_listed_before_the_inputs_are_read(halfulp):
    nodes = [
        named("Einsum", ["x"], "a", equation="ij->ji"),
        named("Einsum", ["a"], "b", equation="ij->ji"),
        named("Resize", ["b", "", "x"], "c", mode="cubic"),
        named("Fused", ["c"], "y", domain="com.example"),
        named("LSTM", ["x", "x", "x"], "unused"),
    ]
    models.save(halfulp, build(nodes, {"x": A}, ["y"]), {})
    error = halfulp.error("eval", "model.onnx", "absent.npy", "-o", "y.npy", code=3)
    for lack in ("Einsum (2 nodes, first 'n_a')", "cubic (node 'n_c')", "com.example.Fused"):
        assert lack in error
    assert "LSTM" not in error
    assert "LSTM" in halfulp.error("eval", "model.onnx", "--all", "-o", "y.npz", code=3)


def test_a_tensor_is_freed_after_its_last_use(halfulp):
    x = np.ones(1 << 18, np.float32)
    nodes = [named("Neg", [f"t{i}"], f"t{i + 1}") for i in range(40)]
    model = build(nodes, {"t0": x}, ["t40"])
    assert np.array_equal(evaluate(halfulp, model, {"t0": x}, "--max-memory", "5M")["t40"], x)
    command = ["eval", "model.onnx", "inputs.npz", "-o", "y.npz", "--max-memory", "5M", "--all"]
    assert "--max-memory" in halfulp.error(*command, code=3)


def test_out_dtype_rounds_the_last_node(halfulp):
    inputs = {"a": np.float32([[1, 1, 1]]), "/in/b": np.float32([[2**-40] * 3])}
    y = evaluate(halfulp, DIFFERENCE, inputs, "--out-dtype", "float64")["y"]
    assert y.tolist() == [[1 - 2**-40] * 3]


def test_generated_inputs_can_be_saved_for_another_runtime(halfulp):
    models.save(halfulp, DIFFERENCE, {})
    y = halfulp.eval("model.onnx", "normal:1x3", "normal:1x3", "--save-inputs", "in.npz")
    saved = np.load(halfulp.folder / "in.npz")
    assert np.array_equal(y, saved["a"] - saved["/in/b"])


def test_an_operator_takes_many_inputs_and_gives_many_outputs(halfulp):
    assert np.array_equal(halfulp.eval("concat", *[A, B] * 4, "--axis", 0), np.vstack([A, B] * 4))
    assert halfulp("eval", "split", A, "--axis", 1, "--outputs", 3, "-o", "y.npz").returncode == 0
    assert {k: x.item() for k, x in np.load(halfulp.folder / "y.npz").items()} == {
        "y": 1,
        "y1": 2,
        "y2": 3,
    }
    report = halfulp.json("audit", "split", A, "--axis", 1, "--outputs", 3, "--got", "y.npz")
    assert [r["verdict"] for r in report["results"]] == ["exact"] * 3


def same_pad(batch, groups=3):
    nodes = [
        named("Cast", ["image"], "real", to=1),
        named("Mul", ["real", "scale"], "scaled"),
        named("Transpose", ["scaled"], "nchw", perm=[0, 3, 1, 2]),
        named("Conv", ["nchw", "w"], "deep", group=groups, strides=[2, 2], auto_pad="SAME_UPPER"),
        named("Conv", ["deep", "mix"], "y"),
    ]
    rng = np.random.default_rng(0)
    constants = {"scale": np.float32(1 / 255), "w": rng.standard_normal((3, 1, 3, 3), np.float32)}
    constants["mix"] = rng.standard_normal((2, 3, 1, 1), np.float32)
    inputs = {"image": rng.integers(0, 256, (batch, 1200, 1920, 3), np.uint8)}
    return build(nodes, inputs, ["y"], constants), inputs


def test_the_same_pad_case(halfulp):
    model, inputs = same_pad(1)
    report = models.audit(halfulp, model, inputs, run_onnxruntime(model, inputs))
    assert report["verdict"] == "rounding"
    text = halfulp("shape", "model.onnx").stdout
    assert "deep  float32 [1,3,600,960]" in text
    assert "max(0, (600 - 1) * 2 + 3 - 1200) = 1: 0 before, 1 after" in text
    assert "the input grows to 1201x1921 on the way, which is correct" in text
    models.save(halfulp, same_pad(2, groups=6)[0], {})
    error = halfulp.error("shape", "model.onnx")
    assert "node 'n_deep': conv: 3 input channels do not divide into 6 groups" in error


def test_shape_computes_only_what_decides_a_shape(halfulp):
    nodes = [
        named("MatMul", ["x", "x"], "square"),
        named("Shape", ["square"], "lengths"),
        named("Mul", ["lengths", "factors"], "wider"),
        named("Tile", ["square", "wider"], "y"),
    ]
    huge = np.broadcast_to(np.float32(0), (2000, 2000))
    models.save(halfulp, build(nodes, {"x": huge}, ["y"], {"factors": np.int64([1, 2])}), {})
    report = halfulp.json("shape", "model.onnx", "--max-memory", "4M")
    assert report["outputs"] == [{"name": "y", "dtype": "float32", "shape": [4000000, 8000000]}]
    assert [(n["node"], n["operator"], n["terms"]) for n in report["nodes"]][:2] == [
        ("n_square", "MatMul", 2000),
        ("n_lengths", "Shape", None),
    ]


def test_shape_needs_inputs_only_for_symbolic_lengths(halfulp):
    models.save(halfulp, symbolic(DIFFERENCE), {})
    assert "'a' is missing" in halfulp.error("shape", "model.onnx")
    report = halfulp.json("shape", "model.onnx", "normal:7x3", "normal:1x3")
    assert report["outputs"][0]["shape"] == [7, 3]


def test_a_marked_model_gives_a_dump_of_every_layer(halfulp):
    model, inputs = networks.convolutional()
    models.save(halfulp, onnx.shape_inference.infer_shapes(symbolic(model)), inputs)
    for source in (onnx.load(halfulp.folder / "model.onnx"), symbolic(model)):
        del source.graph.output[:]
        source.graph.output.append(onnx.helper.make_tensor_value_info("logits", 1, [None, 40]))
        models.save(halfulp, source, inputs)
        assert halfulp("mark", "model.onnx", "-o", "marked.onnx").returncode == 0
        marked = onnx.load(halfulp.folder / "marked.onnx")
        onnx.checker.check_model(marked, full_check=True)
        report = models.audit(halfulp, model, inputs, run_onnxruntime(marked, inputs))
        assert (report["exit"], len(networks.verdicts(report))) == (0, len(model.graph.node))


def test_mark_only_matches_tensors_nodes_and_types(halfulp):
    models.save(halfulp, networks.convolutional()[0], {})
    command = ["mark", "model.onnx", "-o", "marked.onnx"]
    report = halfulp.json(*command, "--only", "conv*", "--only", "n_skip", "--only", "Relu")
    assert report["marked"] == ["conv1", "relu", "conv2", "skip"]
    assert "no tensor, node or operator matches 'x*y'" in halfulp.error(*command, "--only", "x*y")
    assert "only a model has layers" in halfulp.error("mark", "conv2d", "-o", "marked.onnx")


def test_a_long_run_shows_its_progress_on_a_terminal(halfulp):
    x = np.ones((100, 100), np.float32) / 100
    nodes = [named("MatMul", [f"t{i}", "t0"], f"t{i + 1}") for i in range(5000)]
    arguments = models.save(halfulp, build(nodes, {"t0": x}, ["t5000"]), {"t0": x})
    screen, terminal = pty.openpty()
    command = [PROGRAM, "eval", *arguments, "-o", "y.npy", "--engine", "mpfr"]
    with subprocess.Popen(command, cwd=halfulp.folder, stderr=terminal) as running:
        os.close(terminal)
        shown = os.read(screen, 100)
        running.terminate()
    os.close(screen)
    assert shown.startswith(b"\revaluating ")
    assert int(shown.split()[1].split(b"%")[0]) < 20
