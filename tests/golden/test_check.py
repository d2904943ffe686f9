"""halfulp golden check."""

import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support import consumers, models, pages
from support.consumers import make_model
from support.models import one_node
from support.naive import Runtime, is_float
from support.program import PROGRAM

F = np.float32
X = np.arange(1, 17, dtype=F).reshape(1, 1, 4, 4)
SUMS = ["Conv", "ConvTranspose", "CumSum", "Gemm", "MatMul", "ReduceMean"]
POOL = {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1, "count_include_pad": 1}


@pytest.fixture
def core(tmp_path_factory):
    return consumers.core(tmp_path_factory)


@pytest.fixture
def slices(core, halfulp):
    """Core's slices, all handed in right, and a function that checks them."""
    cases = [case for case in core if case.operator == "Slice"]
    for case in cases:
        case.hand_in(halfulp.folder / "results", case.expected)
    folder = core[0].folder.parent
    words = ["golden", "check", folder, "--got", "results", "--only", "Slice"]
    return [case for case in cases if case.expected[0].size > 1], words


def check(halfulp, *flags, folder="cases", got="results"):
    report = halfulp.json("golden", "check", folder, f"--got={got}", *flags)
    assert "cases" in report, report
    return report


def reproduce(halfulp, case):
    """The audit's report, from the command as a shell reads it."""
    assert "\n" not in case["command"]
    done = subprocess.run(
        ["bash", "-c", case["command"] + " --json"],
        cwd=halfulp.folder,
        env={**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"},
        capture_output=True,
        check=False,
    )
    assert done.returncode == 1, done
    return json.loads(done.stdout)


def statuses(report):
    return {one["name"]: one["status"] for one in report["cases"] if one["status"] != "passed"}


@pytest.mark.parametrize(
    ("form", "folder"),
    [("onnx", "it's $(a) b"), ("npy", "a=b:float32"), ("raw", "new\nline\udcff"), ("c", "*;é\\")],
)
def test_the_command_reproduces_a_failure_and_its_cause(halfulp, form, folder):
    case = make_model(halfulp, *one_node("AveragePool", X, **POOL), form, folder)
    case.hand_in(halfulp.folder / f"-{folder}", [F([[[[6, 5], [8, 6]]]])])
    report = check(halfulp, folder=folder, got=f"-{folder}")
    (found,) = report["cases"]
    assert (report["exit"], found["verdict"], found["status"]) == (1, "wrong", "failed")
    assert found["size"] == 20
    assert "divisor-full-kernel" in [cause["id"] for cause in found["causes"] if cause["fails"]]
    (again,) = reproduce(halfulp, found)["results"]
    assert again["verdict"] == "wrong"
    assert [c["text"] for c in again["causes"]] == [c["text"] for c in found["causes"]]
    assert found["command"] in halfulp("golden", "check", folder, f"--got=-{folder}").stdout


@pytest.mark.parametrize("dtype", [F, np.float64, np.float16])
def test_a_step_off_on_order_free_data_fails_though_the_audit_allows_it(halfulp, dtype):
    # The exact sum is 0, so in float16 a step is within a float32 sum's bound.
    made = one_node("MatMul", dtype([[9, -9, 0], [1, 2, 3]]), dtype([[7, 1], [7, 2], [1, 3]]))
    case = make_model(halfulp, *made)
    got = case.expected[0].copy()
    got[0, 0] = np.nextafter(got[0, 0], dtype(1))
    assert models.audit(halfulp, *made, {"y": got})["verdict"] == "rounding"
    case.hand_in(halfulp.folder / "results", [got])
    (found,) = check(halfulp)["cases"]
    assert (found["verdict"], "[0,0]" in found["reason"]) == ("imprecise", True)
    reproduce(halfulp, found)


@pytest.mark.parametrize("name", ["y", "-it's *", "a=b"])
def test_the_command_requires_the_bits_of_the_one_node_that_failed(halfulp, name):
    nodes = [models.node("Transpose", ["x"], ["t"]), models.node("MatMul", ["t", "x"], [name])]
    nodes.append(models.node("ReduceSum", ["r"], ["z"]))
    inputs = {"x": X[0, 0], "r": X[0, 0] / 7}
    case = make_model(halfulp, models.build(nodes, inputs, [name, "z"]), inputs)
    case.hand_in(halfulp.folder / "results", [np.nextafter(y, F(0)) for y in case.expected])
    (found,) = check(halfulp)["cases"]
    results = reproduce(halfulp, found)["results"]
    assert [result["tensor"] for result in results if result["verdict"] == "wrong"] == [name]


def test_each_command_fails_when_core_is_a_step_off(core, halfulp):
    sums = [case for case in core if case.operator in SUMS and is_float(case.expected[0])]
    for case in [case for case in sums if case.expected[0].size]:
        got = case.expected[0].copy()
        got.reshape(-1).view(f"u{got.itemsize}")[-1] ^= 1
        case.hand_in(halfulp.folder / "results", [got, *case.expected[1:]])
    report = check(halfulp, *(f"--only={name}" for name in SUMS), folder=core[0].folder.parent)
    failed = [case for case in report["cases"] if case["status"] == "failed"]
    assert {case["operator"] for case in failed if "--order" in case["command"]} == set(SUMS)
    assert [case["name"] for case in failed if "lets that pass" in case["reason"]] == []
    for case in {c["operator"]: c for c in failed if "--order" in c["command"]}.values():
        reproduce(halfulp, case)


@pytest.mark.parametrize(("share", "status"), [(0.98, "passed"), (1.02, "failed")])
def test_the_rms_limit_holds_where_the_audit_would_pass(halfulp, share, status):
    """All of the error is in the large half of the outputs, which the audit's score dilutes."""
    x = np.random.default_rng(0).standard_normal((16, 600), F)
    x[8:] *= F(2**-20)
    case = make_model(halfulp, *one_node("ReduceSum", x, np.array([1]), keepdims=0))
    error = share * np.sqrt(2) * case.output["rms_limit"] * np.array([1, -1] * 4 + [0] * 8)
    got = F(case.expected[0] + error)
    assert halfulp.audit("reduce_sum", x, "--axes", "1", got=got)["verdict"] == "rounding"
    assert case.passes([got]) == (status == "passed")
    case.hand_in(halfulp.folder / "results", [got])
    assert [found["status"] for found in check(halfulp)["cases"]] == [status]


def test_overflow_passes_only_where_an_honest_order_overflows(halfulp):
    for dtype, large, status in (F, 3e38, "passed"), (np.float16, 6e4, "failed"):
        case = make_model(halfulp, *one_node("ReduceMean", dtype([large] * 2)), folder=status)
        case.hand_in(halfulp.folder / "results", [dtype([np.inf])])
        (found,) = check(halfulp, folder=status)["cases"]
        assert (found["status"], found["causes"][0]["id"]) == (status, "intermediate-overflow")


@pytest.mark.parametrize("large", [3e38, -3e38])
def test_a_sum_that_can_overflow_only_one_way_may_not_be_nan(halfulp, large):
    case = make_model(halfulp, *one_node("ReduceMean", F([large] * 2)))
    case.hand_in(halfulp.folder / "results", [F([np.nan])])
    assert not case.passes([F([np.nan])])
    assert [found["status"] for found in check(halfulp)["cases"]] == ["failed"]


@pytest.mark.parametrize("value", [0, np.inf, np.nan])
def test_an_infinity_that_a_model_loses_is_no_overflow(halfulp, value):
    nodes = [models.node("Exp", ["x"], ["h"]), models.node("Add", ["h", "mask"], ["y"])]
    inputs = {"x": F([1, 2]), "mask": F([0, -np.inf])}
    case = make_model(halfulp, models.build(nodes, inputs, ["y"]), inputs)
    case.hand_in(halfulp.folder / "results", [F([case.expected[0][0], value])])
    (found,) = check(halfulp)["cases"]
    assert (found["status"], found["verdict"], found["causes"]) == ("failed", "wrong", [])


@pytest.mark.parametrize("fault", ["tf32-inputs", "kernel-flipped", "flush-to-zero"])
def test_check_is_never_more_lenient_than_the_limits(core, halfulp, fault):
    failing = set()
    for case in [case for case in core if case.operator == "Conv"]:
        results = Runtime(fault).run(case)
        case.hand_in(halfulp.folder / "results", results)
        failing |= set() if case.passes(results) else {case.name}
    report = check(halfulp, "--only", "Conv", folder=core[0].folder.parent)
    assert failing
    assert failing <= {name for name, status in statuses(report).items() if status == "failed"}


@pytest.mark.parametrize("form", ["onnx", "raw"])
@pytest.mark.parametrize(
    "file",
    [
        "/output_0.npy",
        "/y.npy",
        "/test_data_set_0/output_0.pb",
        "/output_0.bin",
        "/all.npz",
        ".npy",
    ],
)
def test_results_may_be_in_any_format(halfulp, form, file):
    case = make_model(halfulp, *one_node("Neg", X), form)
    path = halfulp.folder / f"results/{case.name}{file}"
    path.parent.mkdir(parents=True)
    for y, verdict in (-X, "exact"), (X, "wrong"):
        {
            ".npy": np.save,
            ".npz": lambda path, y: np.savez(path, y=y),
            ".bin": lambda path, y: y.tofile(path),
            ".pb": lambda path, y: onnx.save_tensor(numpy_helper.from_array(y), path),
        }[path.suffix](path, y)
        assert check(halfulp)["verdict"] == verdict


@pytest.mark.parametrize("form", ["onnx", "npy", "raw", "c"])
def test_a_suite_passes_as_its_own_results_and_lacks_no_output(halfulp, form):
    made = one_node("Split", X, outputs=2, axis=3, num_outputs=2)
    case = make_model(halfulp, *made, form)
    shutil.copytree(halfulp.folder / "cases", halfulp.folder / "results")
    assert check(halfulp)["verdict"] == "exact"
    (halfulp.folder / "results" / case.name / case.about["outputs"][1]["file"]).unlink()
    assert statuses(check(halfulp)) == {case.name: "missing"}


@pytest.mark.parametrize("name", ["b", "a=b", "-b", "b:0", "normal(b"])
def test_a_default_input_and_numbered_names_keep_their_places(halfulp, name):
    nodes = [models.node("Sub", ["x", name], ["output_1"]), models.node("Neg", ["x"], ["output_2"])]
    inputs = {name: 3 * X, "x": X}
    onnx.save(
        models.build(nodes, inputs, ["output_1", "output_2"], {name: X}), halfulp.folder / "m.onnx"
    )
    np.savez(halfulp.folder / "in.npz", **inputs)
    case = consumers.Case(*consumers.make(halfulp, "cases", "m.onnx", "in.npz", "--format", "npy"))
    case.hand_in(halfulp.folder / "results", [-2 * X, -X])
    assert check(halfulp)["verdict"] == "exact"
    case.hand_in(halfulp.folder / "results", [-X, -2 * X])
    reproduce(halfulp, check(halfulp)["cases"][0])


def test_another_reading_passes_even_as_raw_bytes_and_excuses_no_fault(halfulp):
    made = one_node("MaxPool", F([[[1, 2]]]), kernel_shape=[1], strides=[2], ceil_mode=1, opset=19)
    case = make_model(halfulp, *made, "raw")
    (halfulp.folder / "results" / case.name).mkdir(parents=True)
    for first, status in (1, "passed"), (2, "failed"):
        F([first, -np.inf]).tofile(halfulp.folder / "results" / case.name / "output_0.bin")
        assert check(halfulp)["cases"][0]["status"] == status


def spoil(halfulp, cases):
    """Gives the status that each spoilt case must get."""
    results = halfulp.folder / "results"
    shutil.rmtree(results / cases[0].name)
    (results / cases[1].name / "output_0.npy").write_bytes(b"\x93NUMPY\x01\x00\xff")
    cases[2].hand_in(results, [np.full(cases[2].expected[0].shape, 0.5, np.complex64)])
    cases[3].hand_in(results, [cases[3].expected[0].reshape(-1, 1, 1, 1, 1, 1, 1)])
    (results / cases[4].name / "output_0.npy").unlink()
    (results / cases[4].name / "error.txt").write_text("\n".join([*pages.HOSTILE, "\uffff\x01"]))
    kinds = ["missing", "unreadable", "unreadable", "failed", "missing"]
    return {case.name: kind for case, kind in zip(cases, kinds, strict=False)}


def test_a_bad_result_costs_only_its_case_in_every_report(halfulp, slices):
    cases, words = slices
    assert halfulp(*words).returncode == 0
    wanted = spoil(halfulp, cases)
    report = halfulp.json(*words, "--html", "page.html", "--junit", "junit.xml")
    assert (report["exit"], report["passed"], statuses(report)) == (1, False, wanted)
    text, page = halfulp(*words).stdout, pages.read(halfulp.folder / "page.html").text
    for shown in text, page:
        assert all(part in shown for part in [*wanted, *pages.HOSTILE, report["summary"]])
    suite = ElementTree.parse(halfulp.folder / "junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("failures", "errors")] == ["1", "4"]
    assert int(suite.get("tests")) == len(suite) == len(report["cases"])
    assert {test.get("name"): test[0].tag for test in suite if len(test)} == {
        name: "failure" if status == "failed" else "error" for name, status in wanted.items()
    }


def test_missing_results_alone_are_no_pass(halfulp, slices):
    cases, words = slices
    shutil.rmtree(halfulp.folder / "results" / cases[0].name)
    report = halfulp.json(*words)
    assert (report["exit"], report["verdict"]) == (3, "unchecked")


def test_expected_failures_unexpected_passes_and_stale_names(halfulp, slices):
    cases, words = slices
    wanted = dict.fromkeys(spoil(halfulp, cases), "expected-failure")
    wanted[cases[5].name] = "unexpected-pass"
    lines = ["\ufeff# known", *(f" {name}\t# why" for name in wanted), "", "Conv", "test_gone"]
    (halfulp.folder / "known.txt").write_text("\r\n".join(lines))
    report = halfulp.json(*words, "--expect-fail", "known.txt")
    assert (report["exit"], statuses(report), report["stale"]) == (0, wanted, ["test_gone"])
    text = halfulp(*words, "--expect-fail", "known.txt").stdout
    assert f"unexpected-pass: {cases[5].name}" in text
    assert "stale: 'test_gone'" in text
    (halfulp.folder / "known.txt").write_text(cases[0].name)
    assert halfulp(*words, "--expect-fail", "known.txt").returncode == 1


def test_the_shards_together_are_the_whole(halfulp, slices):
    cases, words = slices
    spoil(halfulp, cases)
    parts = [case for i in "123" for case in halfulp.json(*words, "--shard", f"{i}/3")["cases"]]
    whole = halfulp.json(*words)["cases"]
    assert sorted(map(str, parts)) == sorted(map(str, whole))


def test_no_case_and_a_folder_that_lacks_shards_are_no_pass(halfulp):
    consumers.make(halfulp, "cases", "core", "--only", "Slice", "--shard", "1/2")
    shutil.copytree(halfulp.folder / "cases", halfulp.folder / "results")
    for shard, code in ("1/1", 3), ("1/2", 0), ("2/2", 3), ("3/4", 0), ("1/3", 3), ("1/100000", 3):
        report = check(halfulp, "--shard", shard, "--junit", "junit.xml")
        assert (report["exit"], report["passed"], statuses(report)) == (code, code == 0, {})
        assert halfulp("golden", "verify", "cases", "--shard", shard).returncode == code
        suite = ElementTree.parse(halfulp.folder / "junit.xml").find("testsuite")
        assert int(suite.get("errors")) == len(suite.findall("*/error")) == (code != 0)
    assert "lacks 1 of the suite's shards" in check(halfulp)["summary"]
    assert halfulp.json("golden", "verify", "cases")["verdict"] == "unchecked"


def test_mistakes_are_named(halfulp):
    case = make_model(halfulp, *one_node("Neg", X))
    words = ["golden", "check", "cases", "--got"]
    assert "not a folder" in halfulp.error(*words, "nowhere")
    assert "is the suite" in halfulp.error(*words, "./cases/")
    assert "--expect-fail" in halfulp.error(*words, ".", "--expect-fail", "nothing.txt")
    assert "share" in halfulp.error(*words, ".", "--html", "a", "--junit", "a")
    (halfulp.folder / "known").write_text("Neg")
    assert "share" in halfulp.error(*words, ".", "--html", "./known", "--expect-fail", "known")
    np.save(case.folder / "output_0.npy", X)
    assert "output_0.npy" in halfulp.error(*words, ".")


def test_a_point_that_the_specification_leaves_open_is_not_counted(halfulp):
    made = one_node("AveragePool", F([[[3]]]), kernel_shape=[1], pads=[0, 1])
    case = make_model(halfulp, *made)
    for got, status, code in ([3, 0], "open", 0), ([4, 0], "failed", 1):
        case.hand_in(halfulp.folder / "results", [F([[got]])])
        report = check(halfulp)
        assert (statuses(report), report["exit"]) == ({case.name: status}, code)
