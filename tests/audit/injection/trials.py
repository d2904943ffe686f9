"""Draws faulty outputs, decides alone whether each is beyond rounding, and only then audits it."""

import itertools
import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np
from audit.injection import claims, conventions, inferred, precision
from audit.injection.faults import solve
from audit.injection.others import Function, Move
from audit.injection.problems import Problem, pick
from support.floats import FLOAT32, widen
from support.library import audit
from support.loops import ORDERS
from support.verdicts import passes

FAULTS = conventions.FAULTS | precision.FAULTS | inferred.FAULTS
COUNT = 200
FEWEST_ELEMENTS = 64
MOST_PRODUCTS = 2**19  # for time's sake
LOOP_MARGIN = 8
# These are for what no other cause describes, so one that gives the same bits will do.
LAST_RESORTS = ("reshaped", "divisor", "source", "region")
KERNEL_ORDERS = ("sequential", "reversed", "pairwise", "blocks of 64", "8 lanes")


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def sum_is_beyond_rounding(problem, got):
    terms, stored = problem.terms(), problem.stored
    products = terms.products(np.float64)
    exact = terms.finish(products.sum(-1))
    if got.shape != exact.shape:
        return True
    # An overflow or an empty window may be the right answer. Such elements decide nothing.
    kept = np.isfinite(stored.round(exact * 1.01))
    if not np.isfinite(got[kept]).all():
        return True
    bias = 0 if terms.bias is None else terms.bias
    divisor = 1 if terms.divisor is None else terms.divisor
    magnitude = (abs(products).sum(-1) + abs(bias)) / divisor
    roundings = np.count_nonzero(products, -1) + 4
    bound = np.expm1(roundings * FLOAT32.u) * magnitude + 2 * roundings * FLOAT32.eta
    if stored is not FLOAT32:
        bound += stored.u * (abs(exact) + abs(exact - bias) * (bias != 0) + bound) + stored.eta
    if (abs(got - exact) > bound)[kept].any():
        return True

    def error(y):
        return rms(((y - exact) / (FLOAT32.u * magnitude + FLOAT32.eta))[kept])

    loops = (ORDERS[name](terms.products()) for name in ("sequential", "ascending", "descending"))
    return all(
        error(got) > LOOP_MARGIN * max(0.25, error(stored.round(terms.finish(y)))) for y in loops
    )


def is_beyond_rounding(problem, got):
    if isinstance(problem, Move):
        return not np.array_equal(got, problem.right())
    if isinstance(problem, Function):
        limit = 2 * problem.limit() + 2.0**-125
        return not (abs(got - problem.plainly(np.float64)) <= limit).all()
    return sum_is_beyond_rounding(problem, widen(got))


def store(problem, y):
    return y if isinstance(problem, Move) else problem.stored.array(y)


def is_of_a_fit_size(problem):
    if isinstance(problem, (Move, Function)):
        return True
    terms = problem.terms()
    shape = np.broadcast_shapes(terms.x.shape, np.shape(terms.w))
    return FEWEST_ELEMENTS * shape[-1] <= np.prod(shape) <= MOST_PRODUCTS


@dataclass
class Trial:
    cause: str
    seed: int
    problem: Problem
    order: str
    variant: str
    got: np.ndarray

    def __str__(self):
        problem, shapes = self.problem, [x.shape for x in self.problem.inputs()]
        call = f"{problem.operator} {problem.stored} {shapes} {problem.flags()}"
        return f"{self.cause} {self.seed} ({self.variant}): {call}"

    def audit(self):
        problem = self.problem
        return audit(problem.operator, *problem.inputs(), got=self.got, **problem.flags())

    def is_also(self, cause):
        """Whether a kernel with that other fault gives this very output."""
        fault = FAULTS.get(cause)
        if not fault or not isinstance(self.problem, fault.kinds):
            return False
        variants = fault.variants(self.problem, ORDERS[self.order])
        return any(self.is_given_by(run()) for _, run in variants)

    def is_given_by(self, y):
        return np.array_equal(widen(store(self.problem, y)), widen(self.got), equal_nan=True)


def draw(cause, seed):
    """A faulty output of 64 or more elements, unless the fault is that they are missing."""
    random, fault = np.random.default_rng([zlib.crc32(cause.encode()), seed]), FAULTS[cause]
    while True:
        problem = pick(random, *fault.kinds).draw(random, pick(random, *fault.types))
        problem = problem if is_of_a_fit_size(problem) else None
        problem = problem and fault.prepare(random, problem)
        if not problem or not is_of_a_fit_size(problem):
            continue
        order = pick(random, *KERNEL_ORDERS)
        if variants := list(fault.variants(problem, ORDERS[order])):
            variant, run = pick(random, *variants)
            got = store(problem, run())
            is_emptied = isinstance(problem, Move) and got.size == 0
            if (problem.right() if is_emptied else got).size >= FEWEST_ELEMENTS:
                return Trial(cause, seed, problem, order, variant, got)


def is_certain(cause):
    return cause["explains"] == 1 and cause.get("certain", True)


def is_true(trial, cause):
    if cause["id"] == "order":
        # No fault, but it says that a plain sum gives these bits, as one that overflows does.
        return trial.is_given_by(solve(trial.problem, ORDERS[trial.order]))
    if check := claims.CHECKS.get(cause["id"]):
        return check(trial, cause["text"])
    return cause["id"] == trial.cause or trial.is_also(cause["id"])


def flaws(trial, result):
    """What is amiss in the audit's result."""
    if passes(result):
        return ["passed", "missed"]
    causes = result["causes"]
    wanted = [c for c in causes if c["id"] == trial.cause or trial.cause in LAST_RESORTS]
    is_found = any(is_true(trial, cause) for cause in wanted)
    is_false = not all(is_true(trial, cause) for cause in filter(is_certain, causes))
    return ["missed"] * (not is_found) + ["false"] * is_false


def run(cause, count):
    """Audits the first `count` outputs that are beyond rounding. Gives counts, and the flawed."""
    tally, flawed = Counter(), []
    with np.errstate(all="ignore"):
        for seed in itertools.count():
            if tally["beyond"] == count:
                return tally, flawed
            trial = draw(cause, seed)
            tally["drawn"] += 1
            if is_beyond_rounding(trial.problem, trial.got):
                result = trial.audit()
                found = flaws(trial, result)
                tally.update(["beyond", *found])
                tally["certain"] += any(
                    c["id"] == cause and is_certain(c) for c in result["causes"]
                )
                if found:
                    named = [(c["id"], c["explains"]) for c in result["causes"]]
                    flawed.append(f"{'/'.join(found)}: {trial} -> {result['verdict']} {named}")


def table_row(cause, tally):
    beyond = tally["beyond"]
    counts = [tally["drawn"], beyond, beyond - tally["passed"], beyond - tally["missed"]]
    return " | ".join(map(str, [f"| `{cause}`", *counts, tally["certain"], tally["false"]])) + " |"
