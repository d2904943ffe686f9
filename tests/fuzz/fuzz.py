"""Runs libFuzzer on each parser. Time is processor time, and the corpus is kept between runs."""

import argparse
import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import seeds

BUILD = seeds.ROOT / "build-fuzz"
KEPT = Path(__file__).parent / "inputs"
MOST_RESTARTS = 8
# The targets keep their own clock, in processor time. Their memory is counted after each input,
# and LeakSanitizer looks for the rest whenever an input allocates more often than it frees.
FLAGS = ["-timeout=0", "-report_slow_units=1000000", "-max_len=8192", "-len_control=0"]
FLAGS += ["-entropic_scale_per_exec_time=1", "-print_final_stats=1", "-print_funcs=0", "-reload=0"]
SANITIZERS = {
    "ASAN_OPTIONS": "quarantine_size_mb=64:malloc_context_size=12:allocator_may_return_null=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}
INTERRUPTED = threading.Event()


@dataclass
class Outcome:
    target: str
    seconds: float = 0
    executions: int = 0
    edges: int = 0
    findings: dict = field(default_factory=dict)  # the input, by what was said of it


def prepare(target, folder):
    for name in ("corpus", "findings"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "dictionary").write_text(seeds.dictionary(target))
    for data in [*seeds.seeds(target), *map(Path.read_bytes, (KEPT / target).glob("*"))]:
        (folder / "corpus" / hashlib.sha1(data).hexdigest()).write_bytes(data)


def processor_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_once(fuzzer, target, folder, seconds):
    """Until a finding, or the end of the time. Returns the exit code and the time taken."""
    command = [fuzzer, f"--target={target}", *FLAGS, "-dict=dictionary"]
    command += [f"-artifact_prefix={folder}/findings/", "corpus"]
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=in_memory) as scratch, (folder / "log").open("w") as log:
        environment = {**SANITIZERS, **os.environ, "TMPDIR": scratch}
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        while True:
            used = processor_seconds(process)
            if used >= max(seconds, 1) or INTERRUPTED.is_set():
                process.send_signal(signal.SIGUSR1)
            if process.poll() is not None:
                return process.returncode, used
            time.sleep(0.25)


def fuzz(fuzzer, target, seconds):
    folder = BUILD / "runs" / target
    outcome = Outcome(target)
    if INTERRUPTED.is_set():
        return outcome
    prepare(target, folder)
    for _ in range(MOST_RESTARTS):
        code, used = run_once(fuzzer, target, folder, seconds - outcome.seconds)
        log = (folder / "log").read_text(errors="replace")
        outcome.seconds += used
        outcome.executions += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
        outcome.edges = max([outcome.edges, *map(int, re.findall(r" cov: (\d+)", log))])
        if code == 0 or INTERRUPTED.is_set():
            break
        note_finding(outcome, folder, log)
        if outcome.seconds >= seconds:
            break
    return outcome


def note_finding(outcome, folder, log):
    """Keeps the log beside the input, which leaves the corpus so that the run can go on."""
    written = re.search(r"Test unit written to (.+)", log)
    path = folder / (written[1] if written else "findings/no-input")
    path.with_suffix(".log").write_text(log)
    (folder / "corpus" / path.name.rpartition("-")[2]).unlink(missing_ok=True)
    said = re.search(r"FINDING: .*|\S+ runtime error: .*|Assertion .*|SUMMARY: .*", log)
    outcome.findings.setdefault(said[0] if said else "it stopped early", path)


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(seeds.TARGETS))
    parser.add_argument("--minutes", type=float, default=10, help="for each; 10 unless given")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at once")
    options = parser.parse_args()
    for target in set(options.targets) - set(seeds.TARGETS):
        parser.error(f"there is no target {target}: choose from {', '.join(seeds.TARGETS)}")

    signal.signal(signal.SIGINT, lambda *_: INTERRUPTED.set())
    findings = []
    print(f"{'target':14}{'minutes':>8}{'executions':>12}{'edges':>8}{'findings':>10}", flush=True)
    with tempfile.TemporaryDirectory(dir=BUILD) as folder, ThreadPoolExecutor(options.jobs) as pool:
        # A copy, so that the build can go on meanwhile.
        fuzzer = shutil.copy(BUILD / "tests" / "fuzz" / "fuzzer", folder)
        targets = dict.fromkeys(options.targets or seeds.TARGETS)
        for done in pool.map(lambda target: fuzz(fuzzer, target, 60 * options.minutes), targets):
            row = f"{done.target:14}{done.seconds / 60:8.1f}{done.executions:12,}{done.edges:8,}"
            print(f"{row}{len(done.findings):10}", flush=True)
            findings += done.findings.items()
    for said, path in findings:
        print(f"\n{said}\n  {os.path.relpath(path)}, with its .log")
    return 1 if findings else 130 if INTERRUPTED.is_set() else 0


if __name__ == "__main__":
    sys.exit(main())
