"""Real signals, full disks and closed pipes. Each finds an old output already replaced."""

import fcntl
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.program import PROGRAM, ROOT
from support.suites import contents

EVAL = "eval relu 'const(1):300000' --save-inputs old.npy"
ENDLESS = "eval matmul normal:999x999 normal:999x999 --engine mpfr --threads 2 -o old.npy"
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@pytest.fixture
def folder(tmp_path):
    """It must end as it began."""
    (tmp_path / "old.npy").write_text("old")
    os.mkfifo(tmp_path / "pipe")
    yield tmp_path
    assert sorted(os.listdir(tmp_path)) == ["old.npy", "pipe"]
    assert (tmp_path / "old.npy").read_bytes() == b"old"


def heed_signals():
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(folder, line, program=(PROGRAM,), **options):
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "preexec_fn": heed_signals,
        **options,
    }
    with subprocess.Popen([*program, *shlex.split(line)], cwd=folder, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(process, condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def status(process, field):
    return Path(f"/proc/{process.pid}/status").read_text().split(f"\n{field}:")[1].split()[0]


def wait_until_blocked(process, condition=lambda: True):
    """Only a pipe puts a run on one thread to sleep."""
    wait_until(process, lambda: condition() and status(process, "State") == "S")


def assert_dies_of(process, number):
    process.send_signal(number)
    assert process.wait(60) == -number
    assert process.stderr.read() == b""


def is_replaced(folder):
    return (folder / "old.npy").stat().st_size > 3


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_while_computing(folder, number):
    with started(folder, ENDLESS) as process:
        wait_until(process, lambda: status(process, "Threads") != "1")
        assert_dies_of(process, number)


@pytest.mark.parametrize("output", ["-", "pipe"], ids=["writing", "opening"])
@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_while_blocked_on_an_output(folder, number, output):
    with started(folder, f"{EVAL} --threads 1 -o {output}") as process:
        wait_until_blocked(process, lambda: is_replaced(folder))
        assert_dies_of(process, number)


@pytest.mark.parametrize("source", ["-", "./pipe"], ids=["reading", "opening"])
def test_a_signal_while_blocked_on_an_input(folder, source):
    with started(folder, f"eval relu {source} -o old.npy", stdin=subprocess.PIPE) as process:
        wait_until_blocked(process)
        assert_dies_of(process, signal.SIGINT)


def test_a_signal_while_blocked_on_the_report(folder):
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    with open(reader), open(writer), started(folder, "ops --json", stdout=writer) as process:
        wait_until_blocked(process)
        assert_dies_of(process, signal.SIGINT)


def test_two_signals_at_once_are_one_request(folder):
    with started(folder, f"{EVAL} --threads 1 -o pipe") as process:
        wait_until_blocked(process, lambda: is_replaced(folder))
        for number in (signal.SIGSTOP, signal.SIGINT, signal.SIGTERM, signal.SIGCONT):
            process.send_signal(number)
        assert -process.wait(60) in SIGNALS


def test_a_signal_while_a_suite_is_written_over_another(halfulp):
    cases = halfulp.folder / "cases"
    assert halfulp("golden", "make", "core", "--only", "Abs", "-o", cases).returncode == 0
    before = contents(cases)
    with started(halfulp.folder, "golden make full --seed 1 -o cases") as process:
        wait_until(process, lambda: len(os.listdir(cases)) > len(before) + 20)
        assert_dies_of(process, signal.SIGINT)
    assert contents(cases) == before
    assert {path.name for path in cases.iterdir()} == {name.split("/")[0] for name in before}


INTERRUPTED = """
import signal, halfulp as hu
signal.signal(signal.SIGINT, signal.default_int_handler)
job = hu.Job("relu", save_inputs="old.npy", threads=1)
job.add_input("normal:3")
try:
    job.eval("pipe")
except KeyboardInterrupt:
    print(hu.neg(2))
"""


def test_ctrl_c_in_python_takes_the_files_back(folder):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "build/python")}
    with started(folder, "", (sys.executable, "-c", INTERRUPTED), env=environment) as process:
        wait_until_blocked(process, lambda: is_replaced(folder))
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (b"-2\n", b"")


def failure(process):
    assert process.wait(60) == 2
    (line,) = process.stderr.read().decode().splitlines()
    return line


def test_a_file_over_the_size_limit(folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    line = "eval expand 'const(1):1' --shape 9000 --save-inputs old.npy -o y.npy"
    with started(folder, line, preexec_fn=limit) as process:
        assert failure(process) == "halfulp: y.npy: cannot be written: File too large"


@pytest.mark.parametrize("output", ["-", "/dev/full"])
def test_a_full_device(folder, output):
    with (
        open("/dev/full", "w") as full,
        started(folder, f"{EVAL} -o {output}", stdout=full) as process,
    ):
        assert failure(process).endswith("cannot be written: No space left on device")


def test_a_pipe_that_closes_half_way(folder):
    with started(folder, f"{EVAL} -o -") as process:
        assert process.stdout.read(6) == b"\x93NUMPY"
        process.stdout.close()
        assert failure(process) == "halfulp: /dev/stdout: cannot be written: Broken pipe"


@pytest.mark.parametrize("line", ["ops --json", "audit relu normal:3 --got normal:3"])
def test_a_report_that_cannot_be_printed_is_no_verdict(folder, line):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed, open("/dev/full", "w") as full:
        for output, cause in ((closed, "Broken pipe"), (full, "No space left on device")):
            with started(folder, line, stdout=output) as process:
                assert failure(process) == f"halfulp: standard output: {cause}"
