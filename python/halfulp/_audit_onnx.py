"""An ONNX model in a runtime, judged layer by layer and as it is."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from halfulp._binding import add_results, bind
from halfulp._commands import judge, mark
from halfulp._errors import InvalidError
from halfulp._job import Path
from halfulp._report import Report
from halfulp.runners._arguments import feeds_of
from halfulp.runners._choice import Choice, dumps, labelled


@contextmanager
def _as_file(model: Any) -> Iterator[str]:
    if isinstance(model, str | os.PathLike):
        path = os.fspath(model)
        yield os.path.join(path, "model.onnx") if os.path.isdir(path) else path
        return
    if not isinstance(model, bytes) and not hasattr(model, "SerializeToString"):
        raise TypeError(f"expected a path, a ModelProto or its bytes, not {type(model).__name__}")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.onnx")
        with open(path, "wb") as file:
            file.write(model if isinstance(model, bytes) else model.SerializeToString())
        yield path


@contextmanager
def _marked(model: str, only: str | Sequence[str] | None) -> Iterator[str]:
    """Beside the model only where it has external data, which a copy finds nowhere else."""
    with ExitStack() as stack:
        path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "marked.onnx")
        with suppress(InvalidError):
            mark(model, path, only=only)
        if not os.path.exists(path):
            beside = os.path.dirname(os.path.abspath(model))
            handle, path = tempfile.mkstemp(".onnx", ".halfulp-marked-", beside)
            os.close(handle)
            stack.callback(os.remove, path)
            mark(model, path, only=only)
        yield path


def audit_onnx(
    model: Path | bytes | Any,
    /,
    *inputs: Any,
    runner: Choice = "onnxruntime",
    only: str | Sequence[str] | None = None,
    got: Any = None,
    page: bool | None = None,
    **options: Any,
) -> Report:
    """Runs an ONNX model in a framework, and judges every layer, or `only` some.

    Exposing the layers turns a runtime's fusions off, so the model is run twice. The report has
    the labels NAME/layers and NAME/as-is, and passes only if both do.

    `runner` is a name, a `halfulp.runners.Runner`, a function `(path, inputs) -> outputs`, or a
    list or dictionary of those. The other arguments are those of `halfulp.audit`.
    """
    chosen = labelled(runner)
    with _as_file(model) as path:
        bound = bind("audit", path, inputs, options)
        feeds = feeds_of(path, inputs, options)
        with _marked(path, only) as marked:
            for name, run in chosen.items():
                as_is = dumps(run, name, path, feeds)
                layers = dumps(run, name, marked, feeds)
                add_results(bound, {f"{name}/layers": layers, f"{name}/as-is": as_is})
        if got is not None:
            add_results(bound, got)
        return judge(bound, page)
