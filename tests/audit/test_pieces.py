"""Float32 is judged 256 elements at a time, and anything shorter one element at a time."""

import numpy as np
import pytest
from support.floats import FLOAT16
from support.library import audit, evaluate
from support.verdicts import outcome

ROWS, LENGTH = 24, 128
SPECIALS = np.float32([np.nan, np.inf, -np.inf, 0, 1e-40, 7e4, 3e38, -3e38])


@pytest.fixture(params=["portable", ""], ids=["portable", "best"], autouse=True)
def level(request, monkeypatch):
    monkeypatch.setenv("HALFULP_CPU", request.param)


def sprinkled(random, array, share):
    chosen = random.random(array.shape) < share
    return np.where(chosen, random.choice(SPECIALS, array.shape), array).astype(np.float32)


def moved(random, array, most_bits):
    """Away from zero by any number of last places below 2^most_bits, small ones as often."""
    steps = (2 ** random.uniform(-1, most_bits, array.shape)).astype(np.int32)
    return (array.view(np.int32) + steps).view(np.float32)


@pytest.mark.parametrize("declared", [None, "float16"])
@pytest.mark.parametrize(
    "operator", ["add", "div", "max", "relu", "exp", "gelu", "softmax", "layer_norm"]
)
def test_pieces_and_single_elements_are_judged_alike(operator, declared):
    random = np.random.default_rng(1)
    whole_rows = operator in ("softmax", "layer_norm")
    inputs = [
        sprinkled(random, random.standard_normal((ROWS, LENGTH)), 0 if whole_rows else 0.05)
        for _ in range(2 if operator in ("add", "div", "max") else 1)
    ]
    shared = []
    if operator == "layer_norm":  # some rows need a one-pass variance, and some lose it
        inputs[0] += np.float32(3.0 ** np.arange(-14, ROWS - 14))[:, None]
        shared = [np.ones(LENGTH, np.float32)]
    right = evaluate(operator, *inputs, *shared)
    for share in (0, 0.02):
        got = sprinkled(random, moved(random, right, 18), share)
        whole = audit(operator, *inputs, *shared, got=got, precision=declared)
        rows = [
            audit(operator, *(x[i] for x in inputs), *shared, got=got[i], precision=declared)
            for i in range(ROWS)
        ]
        assert whole["outside_bound"] == sum(row["outside_bound"] for row in rows) > 0
        assert (whole["limit_used"] or 0) == max(row["limit_used"] or 0 for row in rows)
        row, place = whole["worst"]["index"]
        assert rows[row]["worst"]["index"] == [place]


@pytest.mark.parametrize("place", [0, 700, ROWS * LENGTH - 1])
def test_one_element_refutes_a_rounded_output(place):
    x = np.random.default_rng(2).standard_normal(ROWS * LENGTH).astype(np.float32)
    got = np.exp(x.astype(np.float16).astype(np.float64)).astype(np.float16).astype(np.float32)
    assert outcome(audit("exp", x, got=got)) == ("imprecise", "float16-inputs")
    for spoiled in (got[place] * (1 + 2**-12), FLOAT16.round(got[place] * 1.5)):
        other = got.copy()
        other[place] = spoiled
        assert "float16-inputs" not in outcome(audit("exp", x, got=other))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("kind", ["spread", "narrow", "tied", "rare"])
def test_percentiles_are_those_of_the_sorted_distances(dtype, kind):
    random = np.random.default_rng(3)
    word = f"i{dtype[1]}"
    for bits in (11, 12, 13, 16, 21, 25, 30, *((41, 53, 60) if dtype == "f8" else ())):
        steps = {
            "spread": 2 ** random.uniform(0, bits, 3000),
            "narrow": 2**bits + random.integers(-3, 4, 3000),
            "tied": np.full(3000, 2**bits - 1),
            "rare": random.integers(0, 2**bits, 3000) * (random.random(3000) < 0.05),
        }[kind].astype(word)
        x = np.zeros(3000, dtype)
        got = steps.view(dtype).copy()
        got[1000] = np.nan
        ordered = np.sort(np.minimum(np.delete(steps, 1000).astype(np.int64), 2**53)).tolist()
        wanted = {"max": ordered[-1], "p50": ordered[1499], "p99": ordered[2969]}
        assert audit("identity", x, got=got)["ulp"] == wanted, bits


PARTS = (300, 1000)  # one thread holds limits for under half of it at a time, and three for all
BY_CHANNEL = [(6, 50, 1000), *[(50,)] * 4]


@pytest.mark.parametrize(
    ("operator", "shapes", "flags"),
    [
        ("exp", [PARTS], {}),
        ("gelu", [PARTS], {}),
        ("softmax", [PARTS], {}),
        ("softmax", [PARTS], {"axis": 0}),
        ("softmax", [(2, 150_000)], {}),
        ("layer_norm", [PARTS, PARTS[1:], PARTS[1:]], {}),
        ("batch_norm", BY_CHANNEL, {}),
        ("reduce_l2", [(2, *PARTS)], {"axes": 0}),
    ],
)
def test_limits_in_parts_give_the_report_of_all_at_once(operator, shapes, flags):
    random = np.random.default_rng(2)
    inputs = [abs(random.standard_normal(shape, np.float32)) for shape in shapes]
    right = evaluate(operator, *inputs, **flags)
    got = (right.view("i4") + random.integers(-1, 2, right.shape, "i4")).view("f4")
    for factor, failing in ((1, 0), (2, 1)):
        got.flat[-7] *= factor
        parts, whole = (audit(operator, *inputs, got=got, threads=n, **flags) for n in (1, 3))
        assert parts["outside_bound"] == failing
        assert parts["limit_used"] > 0
        assert parts == whole


def test_a_passing_function_needs_little_memory_beside_its_reference():
    x = np.random.default_rng(3).standard_normal((2048, 1024), np.float32)
    got = np.nextafter(evaluate("layer_norm", x, x[0]), np.float32(0))
    result = audit("layer_norm", x, x[0], got=got, threads=1, **{"max-memory": 2 * x.nbytes})
    assert result["verdict"] == "rounding"
