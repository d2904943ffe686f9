"""Each kind of fault, at every point of each command. sweep.c says what a run must then do."""

import os
import re
import shlex
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from support.fault_commands import COMMANDS, Command, write_inputs
from support.program import ROOT, Program
from support.shim import on_shim
from support.suites import cases_in

# The slow sweeps take a sample, unless asked for all.
SAMPLE_STEP = int(os.environ.get("HALFULP_FAULT_STEP", 23))


@pytest.fixture(scope="module")
def inputs():
    """In memory where possible: on a disk, replacing a file thousands of times takes minutes."""
    place = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=place) as parent:
        folder = Path(parent, "in")
        folder.mkdir()
        write_inputs(folder)
        yield folder


@pytest.fixture
def sweep(inputs, request):
    """Gives how many faults of a kind were injected, and how many of them ended in an error."""
    folder = inputs.parent / re.sub(r"\W", "_", request.node.name)
    folder.mkdir()

    def run(build, fault, command, step=1):
        driver = on_shim(folder, ROOT / build / "halfulp")
        driver.program = ROOT / build / "tests/faults/faults_sweep"
        done = driver(fault, step, *shlex.split(command.line))
        assert done.returncode == 0, f"{fault}:\n{done.stderr}"
        counts = re.search(r"(\d+) faults, (\d+) clean errors, 0 problems; exit (\d+)", done.stderr)
        assert int(counts[3]) == command.exit, done.stderr
        print(f"injected: {build} {fault} {counts[1]}")
        return int(counts[1]), int(counts[2])

    run.folder = folder
    return run


@pytest.mark.parametrize(("build", "step"), [("build", 1), ("build-sanitized", SAMPLE_STEP)])
@pytest.mark.parametrize("name", COMMANDS)
def test_every_fault(sweep, build, step, name):
    command = COMMANDS[name]
    command.prepare(sweep.folder)
    counts = [sweep(build, fault, command, step) for fault in ("memory", "limit", "signal")]
    injected, errors = np.sum(counts, axis=0)
    assert errors > injected / 2 or command.exit > 1
    if re.search(" -o | --html | --extract ", command.line) or command.after:
        assert sweep(build, "disk", command)[1] > 0 or command.exit > 1
        sweep(build, "disk-for-good", command, step)
    if build == "build":
        sweep(build, "memory-for-good", command, SAMPLE_STEP)


def test_every_operator(sweep):
    """Its own code is evaluated and audited; the rest is as for the commands above."""
    cases = {case["operator"]: case for case in cases_in(ROOT / "golden/core")}
    assert len(cases) > 70
    for case in cases.values():
        right = case.tensors("output")[0]
        wrong = np.roll(right, 1) if right.size > 1 else np.zeros_like(right)
        onnx.save_tensor(onnx.numpy_helper.from_array(wrong), sweep.folder.parent / "wrong.pb")
        words = ["audit", str(case.folder), "--got", "../wrong.pb"]
        command = Command(shlex.join(words), Program(sweep.folder)(*words).returncode)
        assert command.exit != 2
        for fault in ("limit", "mode"):
            sweep("build", fault, command)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_callers_modes_change_nothing_and_are_kept(sweep, name):
    COMMANDS[name].prepare(sweep.folder)
    for fault in ("mode", "mode-in-callbacks"):
        assert sweep("build", fault, COMMANDS[name]) == (8, 0)


@pytest.mark.parametrize(
    "line",
    [
        "eval matmul 'uniform(0,1e-20):300x128' 'uniform(0,1e-20):128x300' -o y.npy",
        "eval matmul normal:40x40 normal:40x40 --engine mpfr -o y.npy",
        "audit softmax normal:300x256 --got 'uniform(0,0.01):300x256'",
    ],
)
def test_workers_may_fail_to_start_and_inherit_no_mode(sweep, line):
    command = Command(f"{line} --threads 3", exit=line.startswith("audit"))
    for fault in ("thread", "thread-for-good", "mode"):
        injected, errors = sweep("build", fault, command)
        assert (injected > 1, errors) == (True, 0)
