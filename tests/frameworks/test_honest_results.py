"""No honest sum fails or is given a failing cause, whoever made it and from whatever data."""

import itertools
from collections import Counter
from functools import partial

import numpy as np
import pytest
from audit.injection.problems import pick
from frameworks import honest
from frameworks.honest import DATA, ONNX_NAMES, TERMS, TYPES, Source
from support.floats import FLOAT16, FLOAT32, widen
from support.library import audit
from support.loops import ORDERS, sequential
from support.program import ROOT
from support.verdicts import passes

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

LIBRARIES = ["PyTorch", "PyTorch, channels last", "ONNX Runtime", "NumPy"]
HARMLESS = {"order", "rounded-before-bias"}


def plans():
    """The type, data, operator, terms and outputs of each problem."""
    random = np.random.default_rng(0)
    for *plan, terms in itertools.product([FLOAT32, *TYPES], DATA, ONNX_NAMES, TERMS):
        most = min(4096, honest.MOST_PRODUCTS // terms)
        yield *plan, terms, int((most + 1) ** random.random())
    for (operator, terms), stored, data in zip(
        itertools.cycle([("conv", 9), ("gemm", 3), ("avg_pool", 4), ("reduce_mean", 3)]),
        itertools.cycle(TYPES),
        DATA,
    ):
        yield stored, data, operator, terms, 2**21


def has_16_bit_partial_sums(maker, problem, got):
    """Two true faults, known by their bits. test_framework_faults.py shows each."""
    stored = problem.stored
    if problem.operator != "reduce_sum" or stored is FLOAT32:
        return False
    terms = problem.terms().x
    if maker == "NumPy" and stored is FLOAT16:
        faulty = sequential(np.float16(terms))
    elif maker.startswith("PyTorch") and got.size == 1 and terms.size > 2**15:
        faulty = stored.round(stored.round(terms.reshape(2, -1).sum(1, np.float64)).sum())
    else:
        return False
    right = stored.round(terms.sum(-1, np.float64))
    return (widen(got) == faulty).all() and (widen(got) != right).any()


def test_no_false_alarm(figure):
    seen, pairs, alarms, outputs = Counter(), set(), [], []
    for seed, (stored, data, operator, terms, count) in enumerate(plans()):
        random = np.random.default_rng(seed)
        has_large_bias = operator in ("conv", "gemm") and pick(random, False, True)
        problem = Source(random, stored, data, terms, count, has_large_bias).problem(operator)
        orders = random.choice(list(ORDERS), 3 if count < 10**6 else 1, replace=False).tolist()
        judged = {}
        for maker, got in honest.results(problem, orders).items():
            judge = partial(audit, operator, *problem.inputs(), got=got, **problem.flags())
            seen.update(["Results", maker if maker in LIBRARIES else "Plain loops"])
            if has_16_bit_partial_sums(maker, problem, got):
                seen["16-bit partial sums"] += 1
                assert passes(judge(accumulate=stored)), (seed, maker)
                continue
            if got.tobytes() not in judged:
                judged[got.tobytes()] = judge()
                seen.update(
                    ["Distinct results", str(stored), data, *["large bias"] * has_large_bias]
                )
                outputs.append(got.size)
            result = judged[got.tobytes()]
            if not passes(result) or {cause["id"] for cause in result["causes"]} - HARMLESS:
                alarms.append((seed, maker, str(stored), data, operator, terms, result))
            traits = [stored, data, operator, terms, *["large bias"] * has_large_bias]
            pairs.update((maker, trait) for trait in traits)
    figure(f"honest results: {dict(seen)}; {min(outputs)} to {max(outputs)} outputs")
    assert not alarms

    wanted = itertools.product(
        [*LIBRARIES, *ORDERS], [*TYPES, *DATA, *ONNX_NAMES, *TERMS, "large bias"]
    )
    assert {(maker, str(trait)) for maker, trait in set(wanted) - pairs} == {
        ("ONNX Runtime", "bfloat16"),
        ("PyTorch, channels last", "gemm"),
        ("PyTorch, channels last", "matmul"),
    }
    assert seen["Distinct results"] >= 5000
    assert (min(TERMS), max(TERMS), min(outputs)) == (1, 100_000, 1)
    assert max(outputs) > 2_000_000

    # How many results differ depends on the processor. How many are made does not.
    page = (ROOT / "docs" / "evidence.md").read_text()
    for maker in [*LIBRARIES, "Plain loops"]:
        assert f"| {maker} | {seen[maker]:,} |" in page
