"""halfulp gpu as a command, on the host shim: its table, its flags and its failures."""

import ctypes.util
import itertools

import numpy as np
import pytest
from support import pages

MATMUL = ["gpu", "matmul", "normal:6x200", "normal:200x5"]
SLICE = ["gpu", "strided_slice", "int(0,2):4x4:bool", "--index", "::2"]
OWN = ["--variant", "sequential,fma,*-tree,atomic,exact"]


def test_the_table_has_a_line_for_each_row_and_disowns_a_host_run(shim):
    done = shim(*MATMUL, *OWN)
    lines = done.stdout.splitlines()
    assert done.returncode == 0
    assert lines[0].startswith("rounding (on the host, not on a GPU): ")
    assert lines[2] == "host shim: NOT A GPU, so nothing below is a GPU result"
    rows = {line.split()[0]: line.split() for line in lines if "%" in line}
    assert list(rows) == ["sequential", "fma", "warp-tree", "block-tree", "atomic", "exact"]
    assert rows["exact"][1:5] + rows["exact"][7:9] == ["100.0%", "0", "0", "0", "exact", "yes"]
    assert rows["atomic"][7:9] == ["rounding", "no"]
    assert "atomic: in 5 runs, up to " in done.stdout


def test_the_json_is_what_an_audit_of_the_saved_outputs_gives(shim):
    report = shim.json(*MATMUL, "--variant", "fma", "--variant", "atomic", "--save", "new folder")
    assert report["device"]["is_gpu"] is False
    saved = sorted(path.name for path in (shim.folder / "new folder").iterdir())
    assert saved == ["atomic.npy", "fma.npy", "reference.npy"]
    for row in report["results"]:
        got = f"{row['label']}=new folder/{row['label']}.npy"
        (audited,) = shim.json("audit", *MATMUL[1:], "--got", got)["results"]
        runs = row.pop("runs")
        assert row == {**audited, "less_precise": False}
        assert (runs["count"], runs["same_bits"]) == (5, row["label"] == "fma")
        assert (runs["ulp_spread"] > 0) == (row["label"] == "atomic")
    assert np.array_equal(np.load(shim.folder / "new folder/reference.npy"), shim.eval(*MATMUL[1:]))


def test_the_atomic_row_explains_its_failure_on_subnormals(shim):
    command = ["gpu", "reduce_sum", "normal(0,1e-40):30x40", "--axes", 1, "--variant", "atomic"]
    (row,) = shim.json(*command)["results"]
    assert (row["verdict"], [c["id"] for c in row["causes"]]) == ("imprecise", ["flush-to-zero"])
    assert row["reason"].endswith("atomicAdd flushes subnormals to zero")


def test_one_bit_fails_the_exact_row_but_not_a_float32_one(shim):
    report = shim.json(*MATMUL, "--variant", "fma,exact", env={"SHIM_NUDGE": "all"})
    assert [row["verdict"] for row in report["results"]] == ["rounding", "wrong"]
    assert report["exit"] == 1


@pytest.mark.parametrize(
    ("kernel", "command"),
    [
        ("hu_fma", [*MATMUL, "--variant", "fma"]),
        ("hu_fma", ["gpu", "reduce_sum", "const(nan):4", "--variant", "fma"]),
        ("hu_gather", SLICE),
        ("hu_gather", ["gpu", "strided_slice", "const(255):4:uint8", "--index", ":"]),
    ],
)
def test_an_element_that_is_never_written_fails_even_if_it_should_be_the_poison(
    shim, kernel, command
):
    assert shim.json(*command)["verdict"] == "exact" or command[1] == "matmul"
    report = shim.json(*command, env={"SHIM_DROP": kernel})
    assert (report["exit"], report["verdict"]) == (1, "wrong")


@pytest.mark.parametrize("command", [[*MATMUL, "--variant", "atomic"], SLICE])
def test_every_call_of_the_driver_may_fail(sanitized_shim, command):
    for call in itertools.count(1):
        done = sanitized_shim(*command, "--runs", 2, env={"SHIM_FAIL_CALL": str(call)})
        if done.returncode == 0:
            break
        assert (done.returncode, done.stdout) == (3, ""), done.stderr
        assert done.stderr.count("\n") == 1
        assert "the GPU driver's cu" in done.stderr
    # The first run that passes must be the first in which nothing failed.
    assert call > 30
    for later in range(call, call + 12):
        assert (
            sanitized_shim(*command, "--runs", 2, env={"SHIM_FAIL_CALL": str(later)}).returncode
            == 0
        )


def test_lack_of_device_memory_is_said_plainly(sanitized_shim):
    command = ["gpu", "matmul", "normal:1024x1", "normal:1x1024"]
    report = sanitized_shim.json(*command, env={"SHIM_MEMORY": str(3 << 20)})
    assert (report["exit"], report["error"]["code"]) == (3, "out-of-memory")
    assert (
        "the GPU is out of memory: 4.0 MiB more are needed, and 3.0" in report["error"]["message"]
    )


def test_what_is_missing_is_named(shim, sanitized_shim):
    message = shim.error(*MATMUL, env={"SHIM_NO_DEVICE": "1"}, code=3)
    assert "no GPU: the driver sees no device" in message
    message = sanitized_shim.error("gpu", "--self-test", env={"SHIM_NO_DEVICE": "1"}, code=3)
    assert "no GPU" in message
    assert "built without nvcc" in message
    message = sanitized_shim.error(*MATMUL, env={"SHIM_CAPABILITY": "9"}, code=3)
    assert "built without nvcc" in message
    assert "no GPU" not in message


def test_a_machine_without_a_gpu_gets_exit_3(halfulp):
    message = halfulp.error(*MATMUL, "--save", "out", env={"CUDA_VISIBLE_DEVICES": ""}, code=3)
    assert ctypes.util.find_library("cuda") or "no GPU: NVIDIA's driver is not installed" in message
    assert not (halfulp.folder / "out").exists()


@pytest.mark.parametrize(
    ("flags", "message", "code"),
    [
        (["--variant", "warptree"], "did you mean warp-tree?", 2),
        (["--variant", "fma,zzz"], "no row matches 'zzz'; this operator has sequential, fma", 2),
        (["--variant", ""], "no row matches ''", 2),
        (["--runs", "1"], "--runs: 1 is too small", 2),
        (["--self-test"], "--self-test takes no operator", 2),
        (["--out-dtype", "float16"], "the GPU runs matmul in float32, but --out-dtype", 3),
    ],
)
def test_slips_are_reported_before_any_gpu_is_looked_for(halfulp, flags, message, code):
    assert message in halfulp.error(*MATMUL, *flags, code=code)


def test_other_refusals(shim):
    assert "but x is float16" in shim.error("gpu", "reduce_sum", "normal:4:float16", code=3)
    assert "--save: a/b: cannot be made" in shim.error(*MATMUL, "--save", "a/b")
    assert "--variant belongs to gpu" in shim.error("shape", *MATMUL[1:], "--variant", "fma")
    assert "--self-test belongs to gpu" in shim.error("ops", "--self-test")


def test_the_page_has_a_map_for_each_row_that_is_not_exact(shim):
    shim(*MATMUL, "--variant", "fma,warp-tree,exact", "--html", "a.html", "--heatmap", "a.png")
    page = pages.read(shim.folder / "a.html")
    assert [image.shape[:2] for image in page.maps] == [(6, 5), (6, 5)]
    assert {"fma", "warp-tree", "exact"} <= set(page.pieces)
    assert any(piece.startswith("(on the host, not on a GPU)") for piece in page.pieces)
    assert np.array_equal(pages.pixels(shim.folder / "a.png")[::56, ::56], page.maps[0])
