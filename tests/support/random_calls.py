"""Random calls of the main operators, for the runners. Drawing them needs PyTorch."""

import itertools

import halfulp as hu
import numpy as np
from support.configurations import Conv, Matmul, Pool, Reduce, calls
from support.runner_calls import X


def random_index(random, shape):
    def bound():
        return None if random.random() < 0.3 else int(random.integers(-6, 7))

    index = [
        int(random.integers(-length, length))
        if random.random() < 0.2
        else slice(bound(), bound(), int(random.choice([1, 1, 2, 3, -1, -2])))
        for length in shape[: random.integers(1, len(shape) + 1)]
    ]
    if random.random() < 0.3:
        index.insert(random.integers(len(index) + 1), None)
    return tuple(index)


def main_calls(count):
    """On whole numbers, so that only a division can round."""
    for kind in (Conv, Pool, Reduce, Matmul):
        for call, random in itertools.islice(calls(kind), count):
            yield call.operator, call.arrange(random, call.integers(random)), call.flags
    random = np.random.default_rng(1)
    for _ in range(count):
        yield "strided_slice", [X], {"index": random_index(random, X.shape)}


def audit_main(runner, count):
    """How many calls of each operator were run, and the failing ones with their reports."""
    run, failures = {}, []
    for name, inputs, flags in main_calls(count):
        try:
            report = hu.audit(name, *inputs, runner=runner, page=False, **flags)
        except hu.runners.RefusedError:
            continue
        except hu.InvalidError as error:
            if "the kernel spans" in str(error):
                continue
            raise
        run[name] = run.get(name, 0) + 1
        failures += [] if report else [(name, inputs, flags, report)]
    return run, failures
