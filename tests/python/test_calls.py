"""Long calls: the GIL, signals, threads and fork. Also the command."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import halfulp as hu
import numpy as np
import pytest
from support.program import ROOT

A = np.random.default_rng(0).standard_normal((300, 300), dtype=np.float32)
ENVIRONMENT = {**os.environ, "PYTHONPATH": os.path.dirname(hu.__path__[0])}


def endless_job(progress):
    """Hours of work, on no memory to speak of."""
    job = hu.Job("matmul", engine="mpfr", threads=1, progress=progress)
    job.add_input(np.broadcast_to(np.float32(0.1), (500, 2**20)))
    job.add_input(np.broadcast_to(np.float32(0.1), (2**20, 500)))
    return job


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.Popen(command, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, **options)


def test_other_threads_run_and_can_cancel():
    started = threading.Event()
    job = endless_job(lambda stage, done: started.set())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(job.compute)
        try:
            assert started.wait(60)
            with pytest.raises(RuntimeError, match="one call at a time"):
                job.set("threads", 2)
        finally:
            job.cancel()
        assert isinstance(running.exception(60), hu.CancelledError)


INTERRUPTED = """
import signal, sys, numpy as np, halfulp as hu
signal.signal(signal.SIGINT, {handler})
x = np.broadcast_to(np.float32(0.1), (500, 2**20))
ready = []
def announce(stage, done):
    if not ready:
        ready.append(print("running", flush=True))
try:
    hu.matmul(x, x.T, engine="mpfr", progress=announce)
except BaseException as error:
    print(type(error).__name__, hu.neg(2), flush=True)
try:
    signal.raise_signal(signal.SIGINT)
except BaseException as error:
    print(type(error).__name__)
"""


@pytest.mark.parametrize(
    ("handler", "raised"),
    [("signal.default_int_handler", "KeyboardInterrupt"), ("lambda *_: sys.exit()", "SystemExit")],
)
def test_ctrl_c_stops_a_call_and_leaves_the_handler_as_it_was(handler, raised):
    with python("-c", INTERRUPTED.format(handler=handler)) as child:
        try:
            assert child.stdout.readline() == "running\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == f"{raised} -2\n{raised}\n"
        finally:
            child.kill()


def test_a_handler_that_does_not_raise_stops_nothing():
    received = []
    previous = signal.signal(signal.SIGINT, lambda *_: received.append(True))
    try:
        y = hu.matmul(A, A, progress=lambda *_: signal.raise_signal(signal.SIGINT))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert received
    assert np.array_equal(y, hu.matmul(A, A))


def test_an_exception_in_progress_ends_the_call():
    with pytest.raises(ZeroDivisionError):
        endless_job(lambda stage, done: 1 / 0).compute()


def test_a_job_works_again_after_an_interrupt():
    job = hu.Job("matmul", progress=lambda *_: signal.raise_signal(signal.SIGINT))
    job.add_input(A)
    job.add_input(A)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            job.compute()
    finally:
        signal.signal(signal.SIGINT, previous)
    job.progress = None
    job.compute()
    held = [job.output()]
    job.progress = lambda *_: held.clear()  # an output that is dropped in the middle of a call
    job.compute()
    assert not held
    assert np.array_equal(job.output(), hu.matmul(A, A))


def product(shift):
    y = hu.matmul(A + shift, A, threads=2)
    return y.tobytes(), hu.audit("relu", y[:9], got=np.maximum(y[:9], 0)).verdict


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_children_get_the_same_bits():
    expected = [product(shift) for shift in range(8)]
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(product, range(8))
        with multiprocessing.get_context("fork").Pool(2) as children:
            assert children.map_async(product, range(8)).get(60) == expected
        assert list(results) == expected


@pytest.mark.parametrize(
    "words", ["--version", "ops conv2d", "diff x.npy torch.npy", "eval relu absent.npy -o y.npy"]
)
def test_the_command_is_the_program(halfulp, words):
    halfulp.folder = ROOT / "golden" / "examples"
    expected = halfulp(*words.split())
    child = python("-m", "halfulp", *words.split(), cwd=halfulp.folder, stderr=subprocess.PIPE)
    assert child.communicate() == (expected.stdout, expected.stderr)
    assert child.returncode == expected.returncode


def test_nothing_is_imported_unasked():
    script = """
import sys, halfulp
print("numpy" in sys.modules)
halfulp.testing.assert_correct("exp", [1.0], got=halfulp.exp([1.0]))
print({"ml_dtypes", "onnx", "onnxruntime", "tensorflow", "torch", "tvm"} & set(sys.modules))
"""
    assert python("-c", script).communicate()[0] == "False\nset()\n"
