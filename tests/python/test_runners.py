"""Runners, on the frameworks that the ordinary tests have: NumPy and ONNX Runtime."""

import subprocess
import sys
import threading
import warnings

import halfulp as hu
import ml_dtypes
import numpy as np
import onnx
import pytest
from halfulp.runners import OnnxRuntime, RefusedError
from support.program import ROOT
from support.runner_calls import M, V, X, audit_each, normal

MODEL = ROOT / "golden" / "examples" / "model" / "model.onnx"
IMAGE = np.load(MODEL.with_name("image.npy"))


def test_onnxruntime_runs_every_operator():
    assert audit_each("onnxruntime") == (set(), [])


def test_numpy_runs_what_it_has():
    lacks = (
        "avg_pool batch_norm bit_shift conv conv_transpose depth_to_space erf gather_nd gelu "
        "group_norm hard_sigmoid hard_swish instance_norm layer_norm leaky_relu log_softmax prelu "
        "range reduce_l2 resize rms_norm shape sigmoid size softmax space_to_depth"
    )
    assert audit_each("numpy") == (set(lacks.split()), [])


def test_the_opset_decides_whether_onnxruntime_has_the_ceil_pool_fault():
    x = np.abs(normal(1, 16, 32, 24))
    runners = {"18": OnnxRuntime(opset=18), "22": "onnxruntime"}
    flags = {"kernel": 3, "stride": 2, "ceil_mode": True, "layout": "nhwc"}
    old, new = hu.audit("avg_pool2d", x, runner=runners, **flags).results
    assert (old.label, old.verdict, old.outside_bound) == ("18", "wrong", 552)
    assert (new.label, new.verdict) == ("22", "rounding")


def test_runners_stand_beside_a_given_result():
    report = hu.audit("matmul", M, V, got=M @ V + 1, runner=["numpy", "onnxruntime", "numpy"])
    passes = {row.label: row.verdict != "wrong" for row in report.results}
    assert passes == {"got": False, "numpy": True, "onnxruntime": True, "numpy#3": True}


def test_a_callable_gets_the_inputs_and_the_operators_flags_as_they_were_given():
    def mine(x, **flags):
        assert x is X
        assert flags == {"axes": (1, 2)}
        return x.sum((1, 2))

    report = hu.audit("reduce_mean", X, axes=(1, 2), threads=1, runner=mine)
    assert (report.results[0].label, report.verdict) == ("mine", "wrong")
    with pytest.raises(ZeroDivisionError):
        hu.audit("relu", X, runner=lambda x: 1 / 0)
    with pytest.raises(hu.InvalidError, match="'runner' returned nothing"):
        hu.audit("relu", X, runner=lambda x: None)


def test_files_and_generated_inputs_reach_the_runner_as_the_library_reads_them(tmp_path):
    np.savez(tmp_path / "both.npz", weight=normal(2, 4, 1, 1), input=X)
    assert hu.audit("conv2d", tmp_path / "both.npz", runner="onnxruntime")
    assert hu.audit("matmul", "normal:5x3", M, seed=7, runner="numpy")
    assert hu.audit("concat", *["normal:2x3"] * 12, runner="numpy").verdict == "exact"
    assert hu.audit("transpose", "normal:2x3:bfloat16", runner="onnxruntime").verdict == "exact"


@pytest.mark.parametrize(
    ("runner", "name", "x", "flags", "words"),
    [
        ("numpy", "softmax", M, {}, "NumPy cannot run softmax: it has no call that equals softmax"),
        ("numpy", "cumsum", M, {"axis": 0, "reverse": 1}, "no cumsum with reverse"),
        ("numpy", "neg", M.astype(ml_dtypes.bfloat16), {}, "no bfloat16"),
        ("numpy", "reduce_sum", M, {"out_dtype": "float16"}, "round straight to another type"),
        ("onnxruntime", "avg_pool2d", X, {"kernel": 2, "divisor_override": 3}, "divisor_override"),
        ("onnxruntime", "erf", M.astype(np.float64), {}, "ONNX Runtime refused erf: .*Erf"),
        ("onnxruntime", "strided_slice", M, {"index": "-9::-1"}, "start before the axis"),
        (OnnxRuntime(opset=11), "softmax", X, {"axis": 1}, "no such Softmax at opset 11"),
        (OnnxRuntime(providers=["Abacus"]), "relu", M, {}, "there is no Abacus, only .*CPU"),
    ],
)
def test_what_a_framework_lacks_is_refused(runner, name, x, flags, words):
    with pytest.raises(RefusedError, match=words):
        hu.audit(name, x, runner=runner, **flags)


def test_a_mistake_is_the_callers_and_no_refusal():
    with pytest.raises(hu.InvalidError, match="do not divide into 3 groups"):
        hu.audit("conv2d", X, normal(3, 1, 1, 1), groups=3, runner="onnxruntime")
    with pytest.raises(hu.InvalidError, match="no runner 'pytorch', only onnxruntime, torch"):
        hu.audit("relu", X, runner="pytorch")


def test_frameworks_are_imported_on_use_and_a_missing_one_names_its_extra():
    script = f"""
import sys
sys.path[:] = {sys.path!r}
import halfulp as hu
assert hu.audit("relu", [1.0], runner="numpy") and hu.audit_onnx
assert not {{"onnx", "onnxruntime", "torch", "tensorflow", "tvm"}} & set(sys.modules)
sys.modules["tvm"] = None
hu.audit("relu", [1.0], runner="tvm")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "MissingFrameworkError: the runner 'tvm' needs tvm" in done.stderr
    assert "pip install 'halfulp[tvm]'" in done.stderr


def rows(report, label):
    return {row.node: row.verdict for row in report.results if row.label == label and row.counted}


def test_audit_onnx_reports_the_layers_and_the_model_as_it_is():
    report = hu.audit_onnx(MODEL, {"image": IMAGE})
    layers = rows(report, "onnxruntime/layers")
    assert (len(layers), report.first_failing) == (6, "pool")
    assert [node for node, verdict in layers.items() if verdict == "wrong"] == ["pool"]
    assert list(rows(report, "onnxruntime/as-is")) == ["softmax"]
    assert len(rows(hu.audit_onnx(MODEL, IMAGE, only="Relu"), "onnxruntime/layers")) == 2


def test_a_fault_that_only_fusion_makes_fails_audit_onnx():
    def fusing(path, inputs):
        outputs = hu.evaluate(path, inputs)
        return [y[:, ::-1] for y in outputs.values()] if len(outputs) == 1 else outputs

    report = hu.audit_onnx(MODEL, [{"image": IMAGE}, {"image": -IMAGE}], runner=fusing)
    verdicts = {runner.label: runner.verdict for runner in report.runners}
    assert verdicts == {"fusing/layers": "exact", "fusing/as-is": "wrong"}
    assert (report.passed, {row.sample for row in report.results}) == (False, {0, 1})


def test_audit_onnx_takes_a_proto_a_file_of_inputs_and_external_data(tmp_path):
    model = onnx.load(MODEL)
    assert hu.audit_onnx(model, MODEL.with_name("image.npy")).first_failing == "pool"
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    before = set(tmp_path.iterdir())
    assert hu.audit_onnx(tmp_path / "m.onnx", IMAGE).first_failing == "pool"
    assert set(tmp_path.iterdir()) == before
    with pytest.raises(hu.InvalidError, match="picture"):
        hu.audit_onnx(MODEL, {"picture": IMAGE})


def test_a_runner_that_changes_its_input_does_not_pass():
    with pytest.raises(hu.InvalidError, match="changed an input"):
        hu.audit("relu", X.copy(), runner=lambda x: np.multiply(x, 0, out=x))

    def erasing(path, inputs):
        inputs["image"][...] = 0
        return hu.evaluate(path, inputs)

    assert hu.audit_onnx(MODEL, IMAGE.copy(), runner=erasing).verdict == "wrong"


def test_a_runner_may_reuse_the_memory_of_its_results():
    buffers = {}

    def faulty_when_fused(path, inputs):
        outputs = hu.evaluate(path, inputs)
        for name, array in outputs.items():
            buffers.setdefault(name, array)[...] = array if len(outputs) > 1 else 0
        return {name: buffers[name] for name in outputs}

    report = hu.audit_onnx(MODEL, IMAGE, runner={"mine": faulty_when_fused})
    assert [each.verdict for each in report.runners] == ["exact", "wrong"]


def test_a_runner_that_leaves_the_layers_out_does_not_pass():
    with pytest.raises(hu.InvalidError, match=r"gave 1 outputs, .* has 6"):
        hu.audit_onnx(MODEL, IMAGE, runner=lambda path, inputs: hu.evaluate(MODEL, inputs))


def test_runners_that_overlap_leave_the_warnings_as_they_were():
    started, may_end = threading.Event(), threading.Event()

    class First(hu.runners.NumPy):
        def _run(self, call):
            started.set()
            may_end.wait()
            return super()._run(call)

    class Second(hu.runners.NumPy):
        def _run(self, call):
            may_end.set()
            thread.join()
            return super()._run(call)

    filters = list(warnings.filters)
    thread = threading.Thread(target=First(), args=("neg", X))
    thread.start()
    started.wait()
    Second()("neg", X)
    assert warnings.filters == filters
