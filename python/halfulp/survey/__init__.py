"""Runs a golden suite through a framework, and sums up what it gets right.

python -m halfulp survey onnxruntime
report = halfulp.survey.run("onnxruntime", only="AveragePool")
"""

import json
import math
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from halfulp import golden
from halfulp._errors import FileError, InvalidError
from halfulp._report import Report
from halfulp.survey._findings import case_of, report_of
from halfulp.survey._isolation import Worker

__all__ = ["run"]


def _new_folder(path: str | os.PathLike[str]) -> Path:
    """Results that were left there would be judged as this run's."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        is_used = any(folder.iterdir())
    except OSError as error:
        raise FileError(f"{folder}: {error.strerror}") from None
    if is_used:
        raise InvalidError(f"{folder} is not empty: the survey needs a new or empty folder")
    return folder


def _run_cases(
    worker: Worker,
    names: list[str],
    cases: Path,
    results: Path,
    progress: Callable[[str, float], object] | None,
) -> dict[str, dict[str, Any]]:
    answers = {}
    for done, name in enumerate(names):
        if progress:
            progress("running", done / len(names))
        answers[name] = worker.run(str((cases / name).absolute()), str((results / name).absolute()))
        for reason in answers[name].values():
            (results / name).mkdir(exist_ok=True)
            (results / name / "error.txt").write_text(f"{reason}\n", "utf-8", "replace")
    return answers


def run(
    runner: str,
    suite: str | os.PathLike[str] = "core",
    *,
    inputs: Sequence[str | os.PathLike[str]] = (),
    only: str | Sequence[str] | None = None,
    shard: str | tuple[int, int] | None = None,
    output: str | os.PathLike[str] | None = None,
    timeout: float = 60,
    engine: str | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: Callable[[str, float], object] | None = None,
) -> Report:
    """`runner` is a framework's name, or MODULE:NAME of a Runner or of a function
    `(path, inputs) -> outputs`. `suite` is what `golden make` takes, with `inputs` for a model. The
    cases and the results are kept in `output`, if it is given. A case may take `timeout` seconds.
    `engine`, `threads` and `max_memory` are halfulp's, not the framework's.
    """
    if not isinstance(runner, str):
        raise TypeError("the runner lives in another process, so name it: 'MODULE:FUNCTION'")
    if not (math.isfinite(timeout) and 0 < timeout <= 1e6):
        raise InvalidError(f"the timeout is a number of seconds up to a million, not {timeout}")
    options: dict[str, Any] = {"engine": engine, "threads": threads, "max_memory": max_memory}
    options["progress"] = progress
    with ExitStack() as stack:
        worker = Worker(runner, timeout)
        stack.callback(worker.stop)
        about = worker.start()
        folder = _new_folder(output or stack.enter_context(tempfile.TemporaryDirectory()))
        cases, results = folder / "cases", folder / "results"
        golden.make(suite, cases, *inputs, only=only, shard=shard, **options)
        (manifest,) = cases.glob("manifest*.json")  # a shard's has its number
        entries = json.loads(manifest.read_bytes())["cases"]
        results.mkdir()
        answers = _run_cases(worker, [entry["name"] for entry in entries], cases, results, progress)
        worker.stop()
        checks = golden.check(cases, results, **options).to_dict()["cases"]
    checked = {case["name"]: case if output else {**case, "command": None} for case in checks}
    return report_of(
        {
            "runner": runner,
            "framework": about["title"],
            "version": about["version"],
            "suite": os.fspath(suite),
        },
        [case_of(entry, checked[entry["name"]], answers[entry["name"]]) for entry in entries],
    )
