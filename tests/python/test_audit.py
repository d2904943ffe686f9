"""Audits of operators and models, their reports, and the assertions."""

import copy
import html
import json
import pickle
import sys
from types import SimpleNamespace

import halfulp as hu
import numpy as np
import onnx
import pytest
from support.program import ROOT

EXAMPLES = ROOT / "golden" / "examples"
X, TORCH, ORT = (np.load(EXAMPLES / f"{name}.npy") for name in ("x", "torch", "onnxruntime"))
POOL = {"kernel": 3, "stride": 2, "ceil_mode": True}
POOL_WORDS = ["avg_pool2d", X, "--kernel", 3, "--stride", 2, "--ceil-mode"]
MODEL = EXAMPLES / "model" / "model.onnx"
IMAGE = np.load(EXAMPLES / "model" / "image.npy")
LAYERS = dict(np.load(EXAMPLES / "model" / "layers.npz"))


def assert_as_the_program(report, halfulp, *words):
    done = halfulp(*words)
    assert f"{report}\n" == done.stdout
    assert report.to_dict() == json.loads(halfulp(*words, "--json").stdout)
    assert report.passed == bool(report) == (done.returncode == 0)


def test_labelled_results(halfulp):
    report = hu.audit("avg_pool2d", X, **POOL, got={"ort": ORT, "torch": EXAMPLES / "torch.npy"})
    gots = ["--got", f"ort={EXAMPLES}/onnxruntime.npy", "--got", f"torch={EXAMPLES}/torch.npy"]
    assert_as_the_program(report, halfulp, "audit", *POOL_WORDS, *gots)
    assert [result.verdict for result in report.results] == ["wrong", "rounding"]
    assert report.results[0].causes[0].id == "divisor-full-kernel"
    assert report["results"][1]["ulp"]["max"] == report.results[1].ulp.max > 0
    assert "summary" in dir(report)
    with pytest.raises(AttributeError, match=r"no field 'verdikt', only .*verdict"):
        _ = report.verdikt


def test_options_that_repeat():
    assert hu.audit("avg_pool2d", X, **POOL, got=ORT, allow=["divisor-full-kernel", "same-upper"])
    a = X[0, 0]
    half = hu.matmul(a.astype(np.float16), a.T.astype(np.float16), out_dtype="float32")
    report = hu.audit("matmul", a, a.T, got={"a": half, "b": half}, precision={"a": np.float16})
    assert [result.verdict for result in report.results] == ["rounding", "imprecise"]


def test_several_outputs_and_plain_numbers():
    y, mean = hu.layer_norm(X, outputs=2)
    for got in ((y, mean + 1), {"y": y, "mean": mean + 1}, {"mine": [y, mean + 1]}):
        report = hu.audit("layer_norm", X, got=got)
        assert [result.verdict for result in report.results] == ["exact", "wrong"]
    assert hu.audit("reduce_mean", np.float32([1, 2, 4]), got=7 / 3).verdict == "exact"
    assert hu.audit("neg", np.float16([1, 2]), got=[-1, 2]).verdict == "wrong"
    assert hu.audit("split", X, [4, 20], axis=1, got=np.split(X, [4], 1)).verdict == "exact"


def test_reports_pickle_and_copy():
    report = hu.audit("avg_pool2d", X, **POOL, got=ORT)
    assert report.results
    for other in (pickle.loads(pickle.dumps(report)), copy.deepcopy(report)):
        assert (other.text, other.json, other.html) == (report.text, report.json, report.html)
        assert other.results[0].worst.index == report.results[0].worst.index


def test_a_notebook_shows_the_page(tmp_path):
    label = '"><script>alert(1)</script>'
    report = hu.audit("avg_pool2d", X, **POOL, got={label: ORT}, html=tmp_path / "page.html")
    assert report.html == (tmp_path / "page.html").read_text()
    shown = report._repr_html_()
    assert shown.count("<") == 2
    assert html.unescape(shown.split('srcdoc="')[1].split('"')[0]) == report.html
    plain = hu.audit("avg_pool2d", X, **POOL, got={label: ORT}, page=False)
    assert plain.html == ""
    assert plain._repr_html_().count("<") == 2
    assert "552" in plain._repr_html_()


def test_a_large_result_has_a_page_in_a_notebook_or_when_asked(monkeypatch):
    x = np.zeros(200_000, np.float32)
    assert not hu.audit("neg", x, got=-x).html
    assert hu.audit("neg", x, got=-x, page=True).html
    shell = SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    assert hu.audit("neg", x, got=-x).html


def test_assertions():
    hu.testing.assert_correct("reduce_mean", X, axes=-1, got=X.mean(-1))
    hu.testing.assert_exact("sqrt", np.abs(X), got=np.sqrt(np.abs(X)))
    with pytest.raises(AssertionError, match=r"^wrong: .*divisor-full-kernel") as caught:
        hu.testing.assert_correct("avg_pool2d", X, **POOL, got=ORT)
    assert pickle.loads(pickle.dumps(caught.value)).report.verdict == "wrong"
    with pytest.raises(AssertionError, match=r"^not exact, but rounding"):
        hu.testing.assert_exact("avg_pool2d", X, **POOL, got=TORCH)
    with pytest.raises(AssertionError, match="shape"):
        hu.testing.assert_correct("neg", X, got=-X[0])
    with pytest.raises(AssertionError, match=r"^unchecked"):
        hu.testing.assert_correct(MODEL, IMAGE, got={"image": IMAGE, "other": IMAGE})
    for nothing in (None, {}, {"mine": {}}):
        with pytest.raises(hu.InvalidError, match=r"nothing to judge|holds no tensor"):
            hu.testing.assert_correct("neg", X, got=nothing)
    with pytest.raises(TypeError, match="NoneType"):
        hu.testing.assert_correct("neg", X, got={"mine": None})


def test_a_model_is_described_and_evaluated(halfulp):
    described = hu.describe(MODEL)
    assert described.inputs == [
        {"name": "image", "dtype": "float32", "shape": [1, 3, 8, 8], "optional": False}
    ]
    assert [output.name for output in described.outputs] == ["scores"]
    assert [item.optional for item in hu.describe("conv2d").inputs] == [False, False, True]
    halfulp("eval", MODEL, IMAGE, "--all", "-o", "all.npz")
    expected = np.load(halfulp.folder / "all.npz")
    layers = hu.evaluate(MODEL, {"image": IMAGE}, all=True)
    assert {k: v.tobytes() for k, v in layers.items()} == {
        k: v.tobytes() for k, v in expected.items()
    }
    for given in (IMAGE, IMAGE.tolist(), EXAMPLES / "model" / "image.npy"):
        assert np.array_equal(hu.evaluate(str(MODEL), given)["scores"], expected["scores"])
    first, second = hu.evaluate(MODEL, [{"image": -IMAGE}, {"image": IMAGE}])
    assert np.array_equal(second["scores"], expected["scores"])
    assert not np.array_equal(first["scores"], expected["scores"])


def test_open_lengths_are_named(tmp_path):
    x, y = (onnx.helper.make_tensor_value_info(name, 1, ["batch", None, 2]) for name in "xy")
    graph = onnx.helper.make_graph([onnx.helper.make_node("Neg", ["x"], ["y"])], "", [x], [y])
    opsets = [onnx.helper.make_opsetid("", 18)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opsets), tmp_path / "m.onnx")
    assert hu.describe(tmp_path / "m.onnx").outputs[0].shape == ["batch", None, 2]


def test_a_dump_in_memory_is_judged_as_its_file_is(halfulp):
    report = hu.audit(MODEL, {"image": IMAGE}, got={"ort": LAYERS})
    dump = EXAMPLES / "model" / "layers.npz"
    assert_as_the_program(report, halfulp, "audit", MODEL, IMAGE, "--got", f"ort={dump}")
    assert hu.audit(MODEL, IMAGE, got=LAYERS).first_failing == "pool"
    assert hu.audit(MODEL, IMAGE, got=dump).first_failing == "pool"
    assert hu.audit(MODEL, IMAGE, got=hu.evaluate(MODEL, IMAGE)["scores"]).passed


def test_several_samples():
    feeds = [{"image": -IMAGE}, {"image": IMAGE}]
    right = hu.evaluate(MODEL, feeds, all=True)
    report = hu.audit(MODEL, feeds, got={"right": right, "mixed": [right[0], LAYERS]})
    failing = [(r.label, r.sample, r.node) for r in report.results if r.verdict == "wrong"]
    assert failing == [("mixed", 1, "pool")]
    assert hu.audit(MODEL, feeds, got=[right[0], LAYERS], sample=0).passed
    with pytest.raises(hu.InvalidError, match="has 1 sample, but the inputs have 2"):
        hu.audit(MODEL, feeds, got=LAYERS)
    with pytest.raises(hu.InvalidError, match="sample 1 has other inputs"):
        hu.audit(MODEL, [feeds[0], {}], got=right)


def test_an_operator_takes_samples_through_a_job():
    job = hu.Job("add")
    job.add_input(X, "b")
    for sample, got in enumerate((X, X)):
        job.add_input(X * sample, "a", sample)
        job.add_got(got, sample=sample)
    assert [result.verdict for result in job.audit().results] == ["exact", "wrong"]


def test_samples_must_agree_and_come_in_order():
    job = hu.Job("add")
    with pytest.raises(hu.InvalidError, match="a: sample 1 is given, but the next is 0"):
        job.add_input(X, "a", 1)
    with pytest.raises(hu.InvalidError, match="from 0"):
        job.add_input(X, "a", -1)
    for name, samples in (("a", 2), ("b", 3)):
        for sample in range(samples):
            job.add_input(X, name, sample)
    with pytest.raises(hu.InvalidError, match="b: sample 2 is given twice"):
        job.add_input(X, "b", 2)
    with pytest.raises(hu.InvalidError, match="b has 3 samples, but a has 2"):
        job.compute()


def test_shape_diff_and_mark(halfulp):
    assert_as_the_program(hu.shape("avg_pool2d", X, **POOL), halfulp, "shape", *POOL_WORDS)
    assert_as_the_program(hu.shape(MODEL), halfulp, "shape", MODEL)
    path = EXAMPLES / "torch.npy"
    for pair in ((TORCH, ORT), (path, ORT), (path, EXAMPLES / "onnxruntime.npy")):
        assert_as_the_program(hu.diff(*pair), halfulp, "diff", TORCH, ORT)
    assert hu.diff(LAYERS, dict(reversed(LAYERS.items()))).equal
    assert not hu.diff(LAYERS, {**LAYERS, "more": X}).equal
    with pytest.raises(hu.InvalidError, match="second side holds no tensor"):
        hu.diff(X, {})
    marked = halfulp.folder / "marked.onnx"
    assert hu.mark(MODEL, marked, only=["Conv", "Relu"]).marked == ["features", "active"]
    assert len(onnx.load(marked).graph.output) == 3
