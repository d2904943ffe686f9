"""The commands, as a user runs them."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest
from support.program import PROGRAM

X = np.arange(16, dtype=np.float32).reshape(1, 1, 4, 4)
W = np.float32([2]).reshape(1, 1, 1, 1)
B = np.float32([5])


def test_eval_says_what_it_wrote(halfulp):
    done = halfulp("eval", "conv2d", X, W, "-o", "y.npy")
    assert (done.returncode, done.stdout, done.stderr) == (0, "y.npy: float32 [1,1,4,4]\n", "")
    report = halfulp.json("eval", "conv2d", X, W, "-o", "y.npz", "--all", "--engine", "mpfr")
    assert report["outputs"] == [{"name": "y", "dtype": "float32", "shape": [1, 1, 4, 4]}]
    assert (report["schema"], report["engine"], report["tiers"]["mpfr"]) == (1, "mpfr", 16)
    assert np.array_equal(np.load(halfulp.folder / "y.npz")["y"], 2 * X)


@pytest.mark.parametrize("path", ["-", "/dev/stdout", "/dev/fd/1"])
def test_eval_to_standard_output_writes_only_the_array(halfulp, path):
    halfulp.eval("reduce_sum", X)
    piped = halfulp("eval", "reduce_sum", X, "-o", path).stdout
    wanted = (halfulp.folder / "evaluated.npy").read_bytes()
    assert piped.encode(errors="surrogateescape") == wanted


@pytest.mark.parametrize(
    "inputs",
    [
        ["x.npy", "w.npy", "b.npy"],
        ["b=b.npy", "W=w.npy", "x.npy"],
        ["x.npy", "bias=b.npy", "w.npy"],
        ["all.npz"],
        ["unnamed.npz"],
        ["layer.npz", "x.npy"],
        ["x.npy", "w=layer.npz", "b=all.npz"],
    ],
)
def test_inputs_go_by_name_else_by_position(halfulp, inputs):
    for name, array in {"x.npy": X, "w.npy": W, "b.npy": B}.items():
        halfulp.save(name, array)
    np.savez(halfulp.folder / "all.npz", b=B, y=X, w=W, x=X)
    np.savez(halfulp.folder / "unnamed.npz", X, W, B)
    np.savez(halfulp.folder / "layer.npz", weight=W, bias=B)
    assert np.array_equal(halfulp.eval("conv2d", *inputs), 2 * X + 5)


def test_a_generated_input_is_the_same_by_name_as_by_position(halfulp):
    by_position = halfulp.eval("matmul", "normal:3x3", "normal:3x3")
    assert np.array_equal(halfulp.eval("matmul", "b=normal:3x3", "a=normal:3x3"), by_position)


@pytest.mark.parametrize(
    "flags",
    [
        ["--axes", "-1", "--keepdims"],
        ["--axes=-1", "--keepdims=true"],
        ["--keepdims=false", "--axes", "(3,)", "--keepdims=True"],
        ["--like", "onnx", "--axes", "[3]", "--out_dtype", "fp32", "--json=false"],
    ],
)
def test_ways_to_write_flags(halfulp, flags):
    wanted = X.sum(-1, keepdims=True)
    assert np.array_equal(halfulp.eval("reduce_sum", *flags, X), wanted)
    assert np.array_equal(halfulp.eval(*flags, "reduce_sum", X), wanted)


def test_every_cpu_level_can_be_forced_or_is_refused(halfulp):
    with open("/proc/cpuinfo") as info:
        features = info.read().split()
    command = ["eval", "matmul", "normal:40x300", "normal:300x50", "-o", "y.npy"]
    wanted = halfulp.eval(*command[1:4], "--engine", "mpfr")
    available = ["portable"]
    available += ["avx2"] * ("avx2" in features) + ["avx512"] * ("avx512vl" in features)
    for level in ("portable", "avx2", "avx512"):
        environment = {"HALFULP_CPU": level}
        if level in available:
            assert halfulp.json(*command, env=environment)["cpu"] == level
            assert np.array_equal(np.load(halfulp.folder / "y.npy"), wanted)
        else:
            assert level in halfulp.error(*command, env=environment, code=3)
    assert halfulp.json(*command, env={"HALFULP_CPU": ""})["cpu"] == available[-1]
    assert "HALFULP_CPU: 'sse9'" in halfulp.error(*command, env={"HALFULP_CPU": "sse9"})


def test_audit_puts_labelled_results_side_by_side(halfulp):
    halfulp.save("good.npy", np.asfortranarray(2 * X))
    np.savez(halfulp.folder / "bad.npz", x=2 * X, y=3 * X)
    command = ["audit", "conv2d", X, W, "--got", "good.npy", "--got", "tvm=bad.npz"]
    report = halfulp.json(*command)
    assert (report["exit"], report["verdict"]) == (1, "wrong")
    assert [(r["label"], r["verdict"], r["node"], r["tensor"]) for r in report["results"]] == [
        ("good.npy", "exact", "conv2d", "y"),
        ("tvm", "wrong", "conv2d", "y"),
    ]
    first_line = halfulp(*command).stdout.splitlines()[0]
    assert first_line == "wrong: " + report["summary"]
    assert "'tvm' has 15 of 16 elements" in first_line


def test_labels_stay_text(halfulp):
    halfulp.save("y.npy", 2 * X)
    label = 'é"\\%s\x1b[2J\udcff'
    command = ["audit", "conv2d", X, W, "--got", f"{label}=y.npy"]
    assert halfulp.json(*command)["results"][0]["label"] == 'é"\\%s\ufffd[2J\ufffd'
    assert "\x1b" not in halfulp(*command).stdout


def test_shape_explains_the_same_pad_case(halfulp):
    command = ["shape", "conv2d", "normal:1x1200x1920x3", "normal:3x3x3x1", "--like", "tf"]
    command += ["--weight-layout", "hwcm", "--stride", "2", "--padding", "same"]
    text = halfulp(*command).stdout
    assert "y  float32 [1,600,960,3]" in text
    assert "max(0, (600 - 1) * 2 + 3 - 1200) = 1: 0 before, 1 after" in text
    assert "--padding 0,0,1,1" in text
    assert "1201x1921" in text
    assert "3 input channels do not divide into 6 groups" in halfulp.error(*command, "--groups", 6)


def test_shape_does_not_generate_its_inputs(halfulp):
    report = halfulp.json("shape", "matmul", "normal:9999999x9999999", "normal:9999999x2")
    assert (report["outputs"][0]["shape"], report["terms"]) == ([9999999, 2], 9999999)


def test_three_same_convolutions_take_300_to_38(halfulp):
    length, pads = 300, []
    for _ in range(3):
        x = f"normal:1x1x{length}x{length}"
        flags = ["--stride", 2, "--padding", "same"]
        height, _ = halfulp.json("shape", "conv2d", x, "normal:1x1x3x3", *flags)["window"]
        length = height["outputs"]
        pads.append((height["pad_begin"], height["pad_end"]))
    assert (length, pads) == (38, [(0, 1), (0, 1), (1, 1)])


def test_shape_shows_a_dropped_window_and_an_overhang(halfulp):
    flags = ["--kernel", "2,3", "--stride", 2, "--padding", "1,0", "--ceil-mode"]
    text = halfulp("shape", "avg_pool2d", "normal:1x3x17x16", *flags).stdout
    assert "ceil((19 - 2) / 2) + 1 = 10\n  the last window would start beyond" in text
    assert "ceil((16 - 3) / 2) + 1 = 8\n  the last window overhangs by 1" in text


def test_ops_and_help_list_the_same_flags(halfulp):
    operators = halfulp.json("ops")["operators"]
    names = ["conv2d", "avg_pool2d", "strided_slice", "reduce_mean", "reduce_sum", "matmul"]
    assert set(names) <= {operator["name"] for operator in operators}
    for operator in operators:
        assert operator["name"] in halfulp("ops").stdout
        for text in (
            halfulp("ops", operator["name"]).stdout,
            halfulp("audit", operator["name"], "--help").stdout,
        ):
            assert all(f"--{flag['name']}" in text for flag in operator["flags"])
    assert halfulp("--version").stdout.startswith("halfulp 0.")


def test_an_error_is_one_json_object(halfulp):
    done = halfulp("eval", "conv2d", "--stride", "--json")
    assert done.returncode == 2
    error = {"code": "invalid", "message": "--stride needs a value"}
    assert json.loads(done.stdout) == {"schema": 1, "error": error}
    over = halfulp.json("eval", "reduce_sum", "normal:9999", "-o", "y.npy", "--max-memory", "1K")
    assert (over["exit"], over["error"]["code"]) == (3, "limit")


def test_a_signal_stops_a_long_run_and_leaves_the_old_output(halfulp):
    (halfulp.folder / "y.npy").write_text("old")
    command = ["eval", "matmul", "normal:999x999", "normal:999x999", "--engine=mpfr", "-o", "y.npy"]
    with subprocess.Popen([PROGRAM, *command], cwd=halfulp.folder) as process:
        time.sleep(0.3)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == -signal.SIGTERM
    assert os.listdir(halfulp.folder) == ["y.npy"]
    assert (halfulp.folder / "y.npy").read_text() == "old"


def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, "ops"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 2
    assert b"standard output" in done.stderr
