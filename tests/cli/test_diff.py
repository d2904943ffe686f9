"""halfulp diff, against distances worked out in Python's integers."""

import numpy as np
import pytest


def places(array):
    """Each value's position among all values of its type."""
    if array.dtype.kind != "f":
        return [int(value) for value in array.ravel()]
    sign = 1 << (8 * array.itemsize - 1)
    words = array.view(f"u{array.itemsize}").ravel().tolist()
    return [sign - word if word & sign else word for word in words]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i8", "u8"])
@pytest.mark.parametrize("noisy_bits", [3, 14, 30, 64])
def test_percentiles_are_exact(halfulp, dtype, noisy_bits):
    rng = np.random.default_rng(noisy_bits)
    word = np.dtype("u" + dtype[1])
    words = np.frombuffer(rng.bytes(2 * 70001 * word.itemsize), word).reshape(2, -1)
    mask = word.type(2 ** min(noisy_bits, 8 * word.itemsize) - 1)
    a, b = words[0].view(dtype), (words[0] ^ (words[1] & mask)).view(dtype)
    a_nan, b_nan = np.isnan(a), np.isnan(b)
    pairs = zip(places(a), places(b), a_nan, b_nan, strict=True)
    steps = sorted(0 if p else min(abs(x - y), 2**53) for x, y, p, q in pairs if p == q)

    report = halfulp.json("diff", a, b, "--threads", 3)
    (result,) = report["results"]
    assert (report["exit"], report["equal"]) == (1, False)
    assert result["nan_mismatches"] == np.sum(a_nan != b_nan)
    assert result["different"] == a.size - steps.count(0)
    ranks = {"p50": -(-len(steps) // 2), "p99": -(-len(steps) * 99 // 100), "max": len(steps)}
    assert result["ulp"] == {name: steps[rank - 1] for name, rank in ranks.items()}


def test_zeros_and_nans_are_equal_and_infinity_is_one_step_on(halfulp):
    done = halfulp("diff", np.float32([0.0, np.nan, 1]), np.float32([-0.0, -np.nan, 1]))
    assert done.returncode == 0
    assert done.stdout.startswith("equal: all 3 elements are equal, 2 of them but for")
    largest = np.finfo(np.float32).max
    (result,) = halfulp.json("diff", np.float32([1, largest]), np.float32([1, np.inf]))["results"]
    assert result["ulp"]["max"] == 1
    assert result["worst"] == {"index": [1], "first": "3.4028235e+38", "second": "Infinity"}


def test_another_shape_or_type_differs(halfulp):
    for other in (np.ones((2, 1), np.float32), np.ones(2)):
        done = halfulp("diff", np.ones(2, np.float32), other)
        assert done.returncode == 1
        assert done.stdout.startswith("different: float32 [2] against float")


def test_a_slip_in_shape_or_type_gets_advice(halfulp):
    x = np.ones((1, 3, 4, 5), np.float32)
    for other, advice in [
        (x.transpose(0, 2, 3, 1), "x.transpose(0, 3, 1, 2)"),
        (x[0], "x[None]"),
        (np.float64(x), "x.astype('float32')"),
    ]:
        assert advice in halfulp("diff", x, other).stdout


def test_archives_are_matched_by_name(halfulp):
    np.savez(halfulp.folder / "a.npz", same=[1.0], moved=[1.0], left=[1.0])
    np.savez(halfulp.folder / "b.npz", right=[1.0], moved=[2.0], same=[1.0])
    results = halfulp.json("diff", "a.npz", "b.npz")["results"]
    assert {result["tensor"]: result["equal"] for result in results} == {
        "same": True,
        "moved": False,
        "left": False,
        "right": False,
    }


@pytest.mark.parametrize("odd", ["first", "last"])
def test_one_tensor_of_an_archive_makes_it_differ(halfulp, odd):
    tensors = {"first": [1.0], "last": [1.0]}
    np.savez(halfulp.folder / "a.npz", **tensors)
    np.savez(halfulp.folder / "b.npz", **tensors | {odd: [2.0]})
    report = halfulp.json("diff", "a.npz", "b.npz")
    assert (report["exit"], report["equal"]) == (1, False)
