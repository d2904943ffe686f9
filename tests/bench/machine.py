"""What the machine is, and what it can do at most."""

import platform
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
from support.library import Job
from support.program import PROGRAM


class Peak(NamedTuple):
    """In a second."""

    terms: float  # float64 multiply-adds
    bytes: float  # read from memory


def processor():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def level():
    """Of the kernels that halfulp takes, which HALFULP_CPU can lower."""
    with Job("matmul", *np.ones((2, 8, 8), "f4")) as job:
        return job.run()["cpu"]


def peak(threads):
    target = f"tests/bench/peak_{level()}"
    subprocess.run(["ninja", "-C", PROGRAM.parent, target], stdout=subprocess.DEVNULL, check=True)
    output = subprocess.check_output([PROGRAM.parent / target, str(threads)])
    return Peak(*map(float, output.split()))


def conditions(threads, repeats, *more):
    plural = "s" * (threads > 1)
    facts = [processor(), f"{threads} thread{plural}", f"{level()} kernels", *more]
    return f"{', '.join(facts)}, medians of {repeats}."
