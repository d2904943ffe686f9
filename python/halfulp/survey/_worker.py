"""Runs cases in a process of its own, so that a framework's crash ends nothing else.

It answers each line of its input with one line, both JSON. The first says which runner to load.
"""

import importlib
import json
import os
import resource
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from halfulp import runners
from halfulp._arrays import BFLOAT16, view_of
from halfulp._commands import describe, load
from halfulp._errors import Error, InvalidError
from halfulp.runners._choice import dumps, labelled


def _load_runner(name: str) -> tuple[Callable[..., Any], dict[str, Any]]:
    if ":" not in name:
        runner = runners.get(name)
        runner._load()
        return runner, {"title": runner.title, "version": runner.version}
    module, _, attribute = name.partition(":")
    try:
        found = getattr(importlib.import_module(module), attribute)
        (own,) = labelled([found]).values()
    except Exception as error:
        raise InvalidError(f"the runner {name} cannot be loaded: {error}") from error
    if not isinstance(own, runners.Runner):
        return own, {"title": name, "version": None}
    own._load()
    return own, {"title": f"{name}, {own.title}", "version": own.version}


def _run_case(runner: Callable[..., Any], case: Path) -> dict[Path, Any]:
    """Each output, under the path that it has among the case's results."""
    model = str(case / "model.onnx")
    declared = describe(model)
    # An input with a default is there only if it was given.
    names = [item["name"] for item in json.loads((case / "data.json").read_bytes())["inputs"]]
    files = {}
    for folder in sorted(case.glob("test_data_set_*")):
        feed = {name: load(folder / f"input_{i}.pb") for i, name in enumerate(names)}
        (outputs,) = dumps(runner, "runner", model, [feed])
        for i, output in enumerate(declared.outputs):
            array, code = view_of(outputs[output.name])
            words = array.view("V2") if code == BFLOAT16 else array
            files[Path(folder.name, f"output_{i}.npy")] = words
    return files


def _answer(runner: Callable[..., Any], case: str, results: str) -> dict[str, Any]:
    try:
        files = _run_case(runner, Path(case))
    except Error as error:
        return {"refused": str(error)}
    except Exception as error:
        return {"refused": f"{type(error).__name__}: {error}"}
    try:
        for path, array in files.items():
            (results / path).parent.mkdir(parents=True, exist_ok=True)
            np.save(results / path, array)
    except OSError as error:
        return {"error": f"a result cannot be written: {error}", "code": "io"}
    return {}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Whatever a framework reads or prints must not meet the conversation.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    first = json.loads(requests.readline())
    try:
        runner, about = _load_runner(first["runner"])
    except Error as error:
        print(json.dumps({"error": str(error), "code": error.code}), file=answers, flush=True)
        return
    print(json.dumps(about), file=answers, flush=True)
    for line in requests:
        print(json.dumps(_answer(runner, **json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
