"""Golden suites: cases to test a kernel by.

    hu.golden.make("core", "cases", format="npy", only=["Conv", "AveragePool"])
    report = hu.golden.check("cases", "results", expect_fail="known.txt")

Keywords are the flags of `halfulp golden`, and `shard` may be a pair.
"""

import json
import os
import tempfile
from collections.abc import Mapping
from typing import Any

from halfulp import _native
from halfulp._descriptors import refuse_foreign
from halfulp._job import Path, Progress, new_context, source_of
from halfulp._options import encode, values_of
from halfulp._report import Report, report_of

__all__ = ["check", "make", "merge", "verify"]


def _run(
    command: str,
    subject: Path,
    path: Path | None,
    progress: Progress | None,
    options: dict[str, Any],
) -> Report:
    suite = _native.suite_new(new_context({}), encode(source_of(subject)))
    group = f"golden {command}"
    refuse_foreign(group, options)
    for name, value in options.items():
        is_pair = name == "shard" and isinstance(value, tuple | list)
        given = "/".join(map(str, value)) if is_pair else value
        for text in values_of(name, given, True, (group, "context")):
            _native.suite_set(suite, encode(name), text)
    where = None if path is None else encode(path)
    return report_of(_native.suite_run(suite, command, where, progress))


def make(
    suite: Path | Mapping[str, Any],
    folder: Path,
    /,
    *inputs: Path,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Writes the cases of "core", "full", a suite file, or a dictionary like one. A model takes
    its inputs too, each a `[NAME=]SOURCE`."""
    if inputs:
        options = {"input": [source_of(source) for source in inputs], **options}
    if not isinstance(suite, Mapping):
        return _run("make", suite, folder, progress, options)
    with tempfile.TemporaryDirectory() as scratch:
        path = os.path.join(scratch, "suite.json")
        with open(path, "w", encoding="utf-8") as file:
            json.dump(dict(suite), file)
        return _run("make", path, folder, progress, options)


def verify(folder: Path, /, *, progress: Progress | None = None, **options: Any) -> Report:
    """Checks the hashes, and computes the outputs again: by MPFR, unless `engine` says."""
    return _run("verify", folder, None, progress, options)


def check(
    folder: Path, /, got: Path, *, progress: Progress | None = None, **options: Any
) -> Report:
    """Judges the outputs in `got`, which has a folder for each case."""
    return _run("check", folder, got, progress, options)


def merge(folder: Path, /, *, progress: Progress | None = None, **options: Any) -> Report:
    """Joins the manifests of shards that were made apart, and copied into one folder."""
    return _run("merge", folder, None, progress, options)
