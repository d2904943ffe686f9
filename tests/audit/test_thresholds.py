"""The thresholds that docs/verdicts.md sets for a sum, each from both sides."""

import numpy as np
import pytest
from support.floats import BFLOAT16, FLOAT32, TF32, widen
from support.library import audit
from support.loops import ORDERS
from support.verdicts import gaussian, outcome


def stated_allowance(x):
    """L, for sums along the last axis of float32 terms, none of which is zero."""
    terms, count = widen(x), x.shape[-1]
    signs = [terms > 0, terms < 0]
    one_sign = np.max([abs(terms).sum(-1, where=sign) for sign in signs], axis=0)
    drifts = []
    for part in (1, 2, 4, 8):
        grid = np.spacing(np.float32(one_sign))[:, None] / part
        changes = np.rint(terms / grid) * grid - terms
        drifts.append(sum(abs(changes.sum(-1, where=sign)) for sign in signs))
    loops = [ORDERS[name](x) - terms.sum(-1) for name in ("sequential", "ascending", "descending")]
    walk = FLOAT32.u * np.sqrt(count + 1) * one_sign
    return walk + np.max(drifts, axis=0) + np.max(np.abs(loops), axis=0) + (count + 1) * FLOAT32.eta


def coins(count):
    return np.random.default_rng(1).choice([-1, 1], count)


@pytest.mark.parametrize(("score", "passing"), [(2.95, True), (3.05, False)])
def test_the_score_is_the_error_over_the_stated_allowance_and_may_reach_3(score, passing):
    (x,) = gaussian(0, (64, 576))
    got = FLOAT32.array(widen(x).sum(-1) + score * coins(64) * stated_allowance(x))
    result = audit("reduce_sum", x, got=got, axes=1)
    assert result["tensor_test"]["score"] == pytest.approx(score, rel=0.003)
    assert (result["outside_bound"], result["verdict"] == "rounding") == (0, passing)


def outcome_with_tf32(x, shrink):
    """Of sums that are `shrink` times nearer to those of the TF32 inputs than to the exact ones."""
    exact, lower = widen(x).sum(-1), TF32.round(widen(x)).sum(-1)
    got = FLOAT32.array(lower + coins(len(x)) * (lower - exact) / shrink)
    result = audit("reduce_sum", x, got=got, axes=1)
    assert (result["outside_bound"], result["tensor_test"]["score"] < 3) == (0, True)
    return outcome(result)


def test_rounded_inputs_convict_from_a_shrink_of_16():
    (x,) = gaussian(0, (64, 4608))
    assert outcome_with_tf32(x, 15) == ("rounding",)
    assert outcome_with_tf32(x, 17)[:2] == ("imprecise", "tf32-inputs")


def test_rounded_inputs_convict_from_32_different_shifts():
    (x,) = gaussian(0, (32, 4608))
    assert outcome_with_tf32(x[np.arange(64) % 31], 1000) == ("rounding",)
    assert outcome_with_tf32(x[np.arange(64) % 32], 1000)[:2] == ("imprecise", "tf32-inputs")


@pytest.mark.parametrize(("size", "verdict"), [(1.5, "imprecise"), (5, "wrong")])
def test_noise_beyond_the_typical_cost_of_bfloat16_is_wrong(size, verdict):
    """That cost, of the inputs and the output, is two to three times u of the products' norm."""
    a, b = gaussian(0, (64, 256), 256)
    terms = widen(a) * widen(b)
    noise = size * BFLOAT16.u * coins(64) * np.linalg.norm(terms, axis=-1)
    assert outcome(audit("matmul", a, b, got=FLOAT32.array(terms.sum(-1) + noise))) == (verdict,)
