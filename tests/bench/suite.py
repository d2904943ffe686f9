"""The time to make the golden suite `core`."""

import subprocess
import tempfile
from functools import partial

import machine
from markdown import header, paragraph, row
from measuring import median_times
from support.program import PROGRAM


def make(engine, threads):
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-o", f"{folder}/core", f"--engine={engine}", f"--threads={threads}"]
        subprocess.run([PROGRAM, "golden", "make", "core", *flags], capture_output=True, check=True)


def run(settings):
    repeats = settings.repeats or 3
    calls = [partial(make, engine, settings.threads) for engine in ("fast", "mpfr")]
    header("Command", "Fast engine, s", "MPFR engine, s")
    row("`halfulp golden make core`", *(f"{each:.2f}" for each in median_times(calls, repeats)))
    paragraph(machine.conditions(settings.threads, repeats))
