"""Time and peak memory."""

import statistics
import subprocess
import time

from support.program import PROGRAM

MIB = 2**20


def median_times(calls, repeats, clock=time.perf_counter):
    """Takes turns, so that a slow spell of the machine hits every contender."""
    times = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, record in zip(calls, times, strict=True):
            time.sleep(0.02)  # lets the idle threads of the previous contender stop spinning
            start = clock()
            call()
            record.append(clock() - start)
    return [statistics.median(record[1:]) for record in times]


def peak_memory(*arguments):
    """The program's peak resident memory, in bytes."""
    # A forked child starts out with this process's peak, so a small program must start it.
    measured = ["/usr/bin/time", "-f", "%M", PROGRAM, *arguments]
    return 1024 * int(subprocess.run(measured, capture_output=True, text=True, check=True).stderr)
