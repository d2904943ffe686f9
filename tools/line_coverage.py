"""Runs the ordinary tests under gcov, and fails unless they cover 95% of oracle/ and of ops/."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from tree_copy import ROOT, BuildError, TreeCopy

FOLDERS = ("oracle", "ops")
LEAST_PERCENT = 95
MOST_PROCESSES = 8
COMPILER_FLAGS = (
    f"-fprofile-filter-files=^[./]*({'|'.join(FOLDERS)})/",
    # These passes come before the counters go in, and would hide one line in ten from them.
    "-fdisable-tree-early_optimizations",
    "-fno-early-inlining",
    # gcov works most counts out from a few, so one lost addition can make a line seem to have run.
    # Atomic counters are slow. Instead each test keeps to one core, and no counter stays in a
    # register through a loop.
    "-fprofile-update=single",
    "-fno-move-loop-invariants",
    "-fno-tree-loop-im",
)

Lines = dict[str, dict[int, bool]]  # for each file, whether each line of code ran


def run_tests(copy: TreeCopy, arguments: list[str]) -> bool:
    workers = [
        f"--tx=popen//python=taskset -c {core} {shlex.quote(sys.executable)}"
        for core in sorted(os.sched_getaffinity(0))[:MOST_PROCESSES]
    ]
    # The tests that want the sanitized build get this one, in which the C programs run once.
    sanitized = copy.folder / "build-sanitized"
    if not sanitized.is_symlink():
        sanitized.symlink_to("build")
    left_out = "--deselect=tests/test_c_programs.py::test_program[build-sanitized/"
    command = copy.pytest(
        "--ignore=tests/frameworks", left_out, "--dist=worksteal", *workers, *arguments
    )
    return subprocess.run(command, cwd=copy.folder, env=copy.environment()).returncode == 0


def merge(reports: Iterable[str]) -> Lines:
    """A line is compiled many times, in a header or for each CPU level. It ran if any copy did."""
    lines: Lines = defaultdict(dict)
    for report in reports:
        for source in json.loads(report)["files"]:
            name = os.path.normpath(os.path.join("build", source["file"]))
            for line in source["lines"] if Path(name).parts[0] in FOLDERS else []:
                number = line["line_number"]
                lines[name][number] = lines[name].get(number, False) or line["count"] > 0
    return lines


def measure(copy: TreeCopy) -> Lines:
    """From the notes of every object, so that one which never ran counts too."""
    notes = [str(path) for path in (copy.folder / "build").rglob("*.gcno")]
    return merge(copy.run_tool("gcov", "--json-format", "--stdout", *notes).splitlines())


def missed_ranges(ran: dict[int, bool]) -> str:
    runs = [list(run) for hit, run in groupby(sorted(ran), ran.__getitem__) if not hit]
    return " ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def report(lines: Lines) -> bool:
    for name, ran in sorted(lines.items()):
        if not all(ran.values()):
            print(f"{name}: not run: {missed_ranges(ran)}")
    is_enough = True
    for folder in FOLDERS:
        hits = [
            hit for name in lines if Path(name).parts[0] == folder for hit in lines[name].values()
        ]
        tenths = 1000 * sum(hits) // max(len(hits), 1)
        falls_short = tenths < 10 * LEAST_PERCENT
        is_enough &= not falls_short
        verdict = f", which is under {LEAST_PERCENT}%" if falls_short else ""
        print(f"{folder}/: {sum(hits)} of {len(hits)} lines ran, {tenths / 10}%{verdict}")
    return is_enough


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev coverage",
        description=__doc__,
        epilog="Other arguments go to pytest.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--add", action="store_true", help="keep the last run's counts and code, and take new tests"
    )
    options, arguments = parser.parse_known_args()
    copy = TreeCopy(
        ROOT / "build-coverage",
        "-Db_coverage=true",
        "-Doptimization=1",
        "-Dcuda=disabled",
        "-Dtests=enabled",
        f"-Dc_args={list(COMPILER_FLAGS)}",
        "-Dc_link_args=-Wl,--exclude-libs,libgcov.a",
    )
    with copy.reserved():
        copy.update(only="tests/" if options.add else "")
        try:
            copy.build()
            copy.run_tool("ninja", "-C", "build", "-t", "cleandead")
            for counts in [] if options.add else (copy.folder / "build").rglob("*.gcda"):
                counts.unlink()
            passed = run_tests(copy, arguments)
            is_enough = report(measure(copy))
        except BuildError as error:
            print(error, file=sys.stderr)
            return 2
    if not passed:
        print("coverage: not every test passed", file=sys.stderr)
    return 0 if passed and is_enough else 1


if __name__ == "__main__":
    sys.exit(main())
