"""Plants the faults of tests/mutants/, one at a time, and checks that the tests notice each."""

import argparse
import configparser
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tree_copy import ROOT, BuildError, TreeCopy

FAILED_TEST = re.compile(r"^(?:FAILED|ERROR) (\S+)|^\[  FAILED  \] ([a-z]\w*)$", re.MULTILINE)
MOST_SECONDS = 1800


class NoAnswer(Exception):
    """The tests neither passed nor failed."""


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    effect: str
    file: str
    text: str
    replacement: str
    tests: tuple[str, ...]  # the names of cmocka programs, and pytest's paths


def read_faults(folder: Path = ROOT / "tests" / "mutants") -> list[Fault]:
    faults = []
    for path in sorted(folder.glob("*.ini")):
        sections = configparser.ConfigParser(interpolation=None)
        sections.read_string(path.read_text(encoding="utf-8"), str(path))
        for name in sections.sections():
            fields = dict(sections[name])
            tests = tuple(fields.pop("tests").split())
            faults.append(Fault(name, path.stem, tests=tests, **fields))
    return faults


@contextmanager
def planted(fault: Fault, folder: Path) -> Iterator[None]:
    path = folder / fault.file
    original = path.read_text(encoding="utf-8")
    if original.count(fault.text) != 1:
        raise NoAnswer(f"its text occurs {original.count(fault.text)} times in {fault.file}")
    try:
        path.write_text(original.replace(fault.text, fault.replacement), encoding="utf-8")
        yield
    finally:
        path.write_text(original, encoding="utf-8")


def product_targets(copy: TreeCopy) -> list[str]:
    """What the Python tests run."""
    build = copy.folder / "build"
    targets = json.loads((build / "meson-info" / "intro-targets.json").read_text())
    paths = [Path(name).relative_to(build) for target in targets for name in target["filename"]]
    return [str(path) for path in paths if path.parts[0] != "tests"]


def failure_of(copy: TreeCopy, command: list[str]) -> str | None:
    try:
        done = subprocess.run(
            command,
            cwd=copy.folder,
            env=copy.environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=MOST_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise NoAnswer(str(error)) from None
    if done.returncode == 0:
        return None
    # pytest's codes from 2 up say that it could not run the tests.
    found = FAILED_TEST.search(done.stdout)
    if not found or (command[0] == sys.executable and done.returncode != 1):
        raise NoAnswer(done.stdout)
    return found[1] or f"{Path(command[0]).name}: {found[2]}"


def first_failure(copy: TreeCopy, tests: Iterable[str]) -> str | None:
    """Builds only what the tests need, and names the first of them that fails."""
    names = list(dict.fromkeys(tests))
    paths = [name for name in names if "/" in name]
    for program in (name for name in names if name not in paths):
        copy.build(f"tests/{program}")
        if failure := failure_of(copy, [str(copy.folder / "build" / "tests" / program)]):
            return failure
    if not paths:
        return None
    copy.build(*product_targets(copy))
    return failure_of(copy, copy.pytest("-x", "--tb=line", *paths))


def try_fault(copy: TreeCopy, fault: Fault) -> tuple[str, str]:
    try:
        with planted(fault, copy.folder):
            failure = first_failure(copy, fault.tests)
    except (BuildError, NoAnswer) as error:
        return "error", str(error)
    return ("caught", failure) if failure else ("survived", fault.effect)


def try_faults(copy: TreeCopy, faults: list[Fault]) -> int:
    try:
        copy.build()
        failure = first_failure(copy, (test for fault in faults for test in fault.tests))
    except (BuildError, NoAnswer) as error:
        failure = str(error)
    if failure:
        print(f"mutate: this fails with no fault planted: {failure}", file=sys.stderr)
        return 2
    counts = {"caught": 0, "survived": 0, "error": 0}
    for fault in faults:
        outcome, detail = try_fault(copy, fault)
        counts[outcome] += 1
        print(f"{outcome:8}  {fault.name:32}  {detail}", flush=True)
    print("{caught} caught, {survived} survived, {error} could not be tried".format(**counts))
    return 2 if counts["error"] else 1 if counts["survived"] else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev mutate", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a fault, or a kind of them")
    parser.add_argument("--list", action="store_true", help="only say what each fault does")
    parser.add_argument("--tests", nargs="+", metavar="TEST", help="in place of each fault's own")
    options = parser.parse_args()
    faults = read_faults()
    for name in options.names:
        if not any(name in (fault.name, fault.kind) for fault in faults):
            parser.error(f"there is no fault '{name}'; --list names them")
    faults = [f for f in faults if not options.names or {f.name, f.kind} & {*options.names}]
    if options.list:
        for fault in faults:
            print(f"{fault.kind:8}  {fault.name:32}  {fault.effect}")
        return 0
    if options.tests:
        faults = [replace(fault, tests=tuple(options.tests)) for fault in faults]
    copy = TreeCopy(ROOT / "build-mutants", "-Dtests=enabled")
    with copy.reserved():
        copy.update()
        return try_faults(copy, faults)


if __name__ == "__main__":
    sys.exit(main())
