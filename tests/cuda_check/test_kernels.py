"""Our kernels' real source and launch code, on the host shim. Nothing here runs on a GPU."""

import itertools

import numpy as np
import pytest

OWN = ["sequential", "fma", "warp-tree", "block-tree", "atomic", "exact"]


def outputs(shim, variants, *command):
    done = shim("gpu", *command, "--variant", ",".join(variants), "--runs", 2, "--save", "out")
    assert done.returncode in (0, 1), done.stderr
    return {name: np.load(shim.folder / "out" / f"{name}.npy") for name in [*variants, "reference"]}


def test_the_self_test_passes_under_the_sanitizers(sanitized_shim):
    report = sanitized_shim.json("gpu", "--self-test")
    assert (report["exit"], report["verdict"], report["device"]["is_gpu"]) == (0, "exact", False)
    assert [kernel["kernel"] for kernel in report["kernels"]] == [
        *OWN[:-1],
        "replay",
        "exact",
        "gather",
    ]
    assert all(kernel["elements"] > 5000 for kernel in report["kernels"])
    assert report["accumulated"] > 1000


def test_the_self_test_notices_one_bit_in_any_kernel(shim):
    done = shim("gpu", "--self-test", env={"SHIM_NUDGE": "all"})
    assert done.returncode == 1
    assert done.stdout.startswith("failed (on the host, not on a GPU):")
    assert done.stdout.count("  first: ") == len(OWN) + 2


def chain(terms):
    """Rows of float32, added one at a time from zero."""
    return np.add.accumulate(np.vstack([np.zeros_like(terms[:1].sum(0)), terms]))[-1]


def by_lanes(terms, lanes):
    sums = np.stack([chain(terms[lane::lanes]) for lane in range(lanes)])
    while len(sums) > 1:
        sums = sums[: len(sums) // 2] + sums[len(sums) // 2 :]
    return sums[0]


@pytest.mark.parametrize("length", [3, 100, 700])
def test_means_follow_the_documented_orders(shim, length):
    """The self-test trusts the replay. This follows docs/gpu.md in NumPy instead."""
    x = np.random.default_rng(length).standard_normal((length, 20), dtype=np.float32)
    got = outputs(shim, OWN, "reduce_mean", x, "--axes", 0)
    n = np.float32(length)
    assert np.array_equal(got["sequential"], chain(x) / n)
    assert np.array_equal(got["fma"], chain(x) / n)
    assert np.array_equal(got["warp-tree"], by_lanes(x, 32) / n)
    assert np.array_equal(got["block-tree"], by_lanes(x, 128) / n)
    parts = [chain(x[p * length // 4 : (p + 1) * length // 4]) for p in range(4)]
    arrivals = np.stack([chain(np.stack(order)) / n for order in itertools.permutations(parts)])
    assert (arrivals == got["atomic"]).any(axis=0).all()


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_a_convolution_goes_by_channel_row_and_column_in_any_layout(shim, layout):
    rng = np.random.default_rng(0)
    x, w, b = (rng.standard_normal(s, dtype=np.float32) for s in [(1, 3, 5, 6), (1, 3, 2, 3), 1])
    padded = np.pad(x[0], ((0, 0), (1, 1), (1, 1)))
    terms = [w[0, c, i, j] * padded[c, i : i + 6, j : j + 6] for c, i, j in np.ndindex(3, 2, 3)]
    wanted = chain(np.reshape(terms, (18, -1))) + b
    x = np.asfortranarray(x if layout == "nchw" else x.transpose(0, 2, 3, 1))
    got = outputs(shim, ["sequential", "fma"], "conv2d", x, w, b, "--padding=1", "--layout", layout)
    assert np.array_equal(got["sequential"].ravel(), wanted)
    assert not np.array_equal(got["fma"].ravel(), wanted)


def test_only_the_atomic_kernel_flushes_subnormals(shim):
    got = outputs(shim, OWN, "reduce_sum", np.full(8, 2.0**-140, np.float32))
    assert got.pop("atomic") == 0
    assert all(value == 2.0**-137 for value in got.values())


@pytest.mark.parametrize(
    ("terms", "divisor", "wanted"),
    [
        ([1, 2.0**-24, 2.0**-80], 1, 1 + 2.0**-23),
        ([1, 2.0**-24, 2.0**-149], -1, -1 - 2.0**-23),
        ([1, 3 * 2.0**-24, -(2.0**-149)], 1, 1 + 2.0**-23),
        ([2.0**127, 1, 2.0**-24, -(2.0**127)], 1, 1),
        ([1e30, 1, -1e30], 3, 1 / 3),
        ([1e30, 1, -1e30, -1], -3, 0.0),
        ([1, -(2.0**-149), -1], 3, -0.0),
        ([1, 3 * 2.0**-149, -1], 2, 2.0**-148),
        ([3e38, 3e38], 2, 3e38),
        ([2.0**48, 2.0**24, -1], 2**48 - 1, 1 + 2.0**-23),
        ([2.0**48, 2.0**24, -1], 1 - 2**48, -1 - 2.0**-23),
        ([2.0**127, 2.0**127, -(2.0**103), -(2.0**-149)], 1, np.finfo(np.float32).max),
        ([2.0**120, 2.0**48, 2.0**24, -1, -(2.0**120)], 2**48 - 1, 1 + 2.0**-23),
    ],
)
def test_the_exact_kernel_on_cases_that_float64_gets_wrong(sanitized_shim, terms, divisor, wanted):
    x = np.float32(terms).reshape(1, 1, 1, -1)
    flags = ["--kernel", f"1,{len(terms)}", "--divisor-override", divisor]
    got = outputs(sanitized_shim, ["exact"], "avg_pool2d", x, *flags)["exact"]
    assert got.tobytes() == np.float32(wanted).tobytes()


def test_the_exact_kernel_over_the_whole_range_of_products(sanitized_shim):
    rng = np.random.default_rng(1)
    words = rng.integers(0, 0x7F800000, (2, 60, 12), np.uint32)
    a, b = words.view(np.float32) * rng.choice(np.float32([-1, 1]), words.shape)
    a[:, 6:11], b[:, 6:11] = -a[:, :5], b[:, :5]
    got = outputs(sanitized_shim, ["exact"], "matmul", a, b.T)
    assert got["exact"].tobytes() == got["reference"].tobytes()


@pytest.mark.parametrize(
    "command",
    [
        "conv2d normal:1x2x3x3 normal:2x2x2x2 --dilation 2147483647 --padding same",
        "avg_pool2d normal:1x1x3x3 --kernel 2 --stride 2147483647 --padding 2147483647",
        "conv2d normal:1x0x2x2 normal:2x0x1x1 normal:2",
        "conv2d normal:0x1x2x2 normal:2x1x1x1",
        "conv2d normal:1x5x3x3 normal:2x5x3x1 --padding 0,1",
        "reduce_mean normal:2x1x2x2x1x2x2x1x2x2x1x2x1x1x1x2 --axes 0,1,3,4,5,8,11,15",
        "reduce_mean normal:scalar",
        "reduce_mean normal:0",
        "conv normal:1x2x4x3x5 normal:4x1x2x2x3 normal:4 --group 2 --pads 1,0,2,0,1,1",
        "avg_pool normal:2x3x9 --kernel-shape 3 --strides 2 --pads 1,0 --ceil-mode",
        "global_avg_pool normal:2x3x4x5",
        "gemm normal:5x3 normal:4x5 normal:3x1 --transa --transb",
        "gemm normal:3x5 normal:5x4 normal:4 --beta 0",
    ],
)
def test_extreme_geometries(sanitized_shim, command):
    report = sanitized_shim.json("gpu", *command.split(), "--variant", ",".join(OWN), "--runs", 2)
    assert report["exit"] == 0, report
    assert [result["label"] for result in report["results"]] == OWN


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("gemm normal:2x2 normal:2x2 --alpha 2", "an alpha or beta other than 1"),
        ("gemm normal:2x2 normal:2x2 normal:2 --beta 2", "an alpha or beta other than 1"),
        ("conv_transpose normal:1x1x3 normal:1x1x2", "a transposed convolution"),
        ("cumsum normal:3 --axis 0", "a running sum"),
    ],
)
def test_sums_that_are_not_plain_are_refused(shim, command, reason):
    assert shim.error("gpu", *command.split(), code=3).endswith(f"cannot take {reason}")


def test_the_bool_slice_case(sanitized_shim):
    x = np.random.default_rng(2).random((4, 4, 4)) < 0.5
    got = outputs(sanitized_shim, ["gather"], "strided_slice", x, "--index", "0:4:2")["gather"]
    assert got.dtype == bool
    assert np.array_equal(got, x[0:4:2])
