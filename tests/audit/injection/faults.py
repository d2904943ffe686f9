"""What conventions.py, precision.py and inferred.py share.

Each of their faults takes a problem and a sound float32 sum, and yields its variants: some words,
and a function that computes the output. Nothing there is shared with the audit's own hypotheses.
"""

from dataclasses import dataclass, replace

import numpy as np
from audit.injection.problems import Conv, Pool, Product, Reduce, Transposed
from support.floats import BFLOAT16, FLOAT16, FLOAT32

PRODUCTS = (Conv, Conv, Transposed, Product, Product)
SUMS = (*PRODUCTS, Pool, Reduce, Reduce)
ANY_TYPE = (FLOAT32, FLOAT32, FLOAT32, FLOAT32, FLOAT16, BFLOAT16)


@dataclass(frozen=True)
class Fault:
    variants: object
    kinds: tuple
    types: tuple
    prepare: object  # makes a drawn problem one on which the fault can show


class Faults(dict):
    """By cause."""

    def add(self, cause, kinds, types=ANY_TYPE, prepare=lambda random, problem: problem):
        def register(variants):
            self[cause] = Fault(variants, kinds, types, prepare)
            return variants

        return register


def compute(terms, add):
    return terms.finish(add(terms.products()))


def solve(problem, add):
    return compute(problem.terms(), add)


def divided_by(problem, divisor, add):
    return compute(replace(problem.terms(), divisor=np.float32(divisor)), add)
