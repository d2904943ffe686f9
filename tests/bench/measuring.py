"""Time and peak memory."""

import statistics
import subprocess
import time

from support.program import PROGRAM

MIB = 2**20


def median_times(calls, repeats, clock=time.perf_counter, warm=False):
    """Takes turns, so that a slow spell of the machine hits every contender. Unless they are
    warm, the first turn does not count."""
    times = [[] for _ in calls]
    for _ in range(repeats + (not warm)):
        for call, record in zip(calls, times, strict=True):
            time.sleep(0.02)  # lets the idle threads of the previous contender stop spinning
            start = clock()
            call()
            record.append(clock() - start)
    return [statistics.median(record[-repeats:]) for record in times]


def time_of_slow(call, repeats):
    """With its result. A call that is long beside any warm-up is made only once."""
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    return seconds if seconds > 0.3 else median_times([call], repeats, warm=True)[0], result


def peak_memory(*arguments):
    """The program's peak resident memory, in bytes."""
    # A forked child starts out with this process's peak, so a small program must start it.
    measured = ["/usr/bin/time", "-f", "%M", PROGRAM, *arguments]
    return 1024 * int(subprocess.run(measured, capture_output=True, text=True, check=True).stderr)
