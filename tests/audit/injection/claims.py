"""Whether the words of an inferred cause are true of a trial."""

import json
import re

import numpy as np
from audit.injection.others import Move
from support.floats import widen
from support.loops import ORDERS


def divisors(trial, text):
    """Every output is its sum over a divisor that the text names, or over the right one."""
    if not hasattr(trial.problem, "terms") or trial.got.ndim == 0:
        return False
    said = " ".join(re.findall(r"divided by (.*?), not", text))
    numbers = [int(number) for number in re.findall(r"-?\d+", said)]
    if "from" in said:
        numbers = range(min(numbers), max(numbers) + 1)
    terms = trial.problem.terms()
    sums, got = ORDERS[trial.order](terms.products()), widen(trial.got)
    if sums.shape != got.shape:
        return False
    right = 1 if terms.divisor is None else terms.divisor
    fits = [trial.problem.stored.round(sums / np.float32(d)) for d in [*numbers, right]]
    # A fault may be too small to show in some outputs, which the text then leaves out.
    is_close = np.isclose(fits[-1], got, rtol=4 * trial.problem.stored.u, atol=0, equal_nan=True)
    return bool(numbers) and (is_close | (np.array(fits) == got).any(0)).all()


def source(trial, text):
    """A move's expression gives the output. A sum lacks as many terms as the text says."""
    if not isinstance(trial.problem, Move):
        lost = re.fullmatch(r"loses its (first|last) (\d+) of .*", trial.variant)
        return bool(lost) and bool(re.search(rf"\b{lost[1]}\b", text))
    taken = re.search(r"took (x.*?)(?: for output \[(.*?)\])?(?: \([a-z ,]*\))?(?:, where|$)", text)
    x, got = trial.problem.x, trial.got
    if "only their shape" in text:
        return np.array_equal(got.ravel(), trial.problem.right().ravel())
    if not taken:
        return got.size == 0 and "empty" in text
    if taken[2]:
        names = dict(zip(taken[2].split(", "), np.indices(got.shape), strict=True))
        return (eval(taken[1], {"x": x, **names}) == got).all()
    if not re.search(r"[\[ ]\[", taken[1]):
        return np.array_equal(eval(taken[1], {"x": x}), got)
    # Lists, as in x[:, [0:6, 5 (2 times), ...]], act on one axis each, and may be cut short.
    for axis, entry in enumerate(re.findall(r"\[.*?\]|[^\s,]+", taken[1][2:-1])):
        if fill := re.search(r"fill ([^\s,\]]+)", entry):
            value = np.full_like(x.take([0], axis), json.loads(fill[1]))
            entry, x = entry.replace(fill[0], str(x.shape[axis])), np.concatenate([x, value], axis)
        places, items = [], entry.strip("[]").split(", ")
        for item in items[: -1 if "..." in entry else None]:
            index, _, times = item.removesuffix(" times)").partition(" (")
            run = eval(f"axis[{index}]", {"axis": np.arange(x.shape[axis])})
            places += np.atleast_1d(run).tolist() * int(times or 1)
        x = x.take(places, axis)
        got = got.take(range(len(places)), axis) if "..." in entry else got
    return np.array_equal(x, got)


def region(trial, text):
    """It names the index that was damaged."""
    damaged = re.match(r"index (\d+) of axis (\d+)", trial.variant)
    if not damaged:
        return False
    index, axis = map(int, damaged.groups())
    words = [
        str(index),
        *["first"] * (index == 0),
        *["last"] * (index == trial.got.shape[axis] - 1),
    ]
    return bool(set(words) & set(re.findall(r"\w+", text)))


CHECKS = {"divisor": divisors, "source": source, "region": region}
