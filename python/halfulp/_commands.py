"""The command line's commands, as functions."""

import os
import sys
from collections.abc import Mapping
from typing import Any, overload

import numpy as np

from halfulp import _native
from halfulp._arrays import array_of, view_of, view_of_tensor, wrap
from halfulp._binding import Bound, add_results, bind, is_samples
from halfulp._job import Path, new_context, source_of
from halfulp._options import encode
from halfulp._report import Report, report_of

# A page adds up to 40% to the time of an audit.
_MOST_DRAWN_UNASKED = 100_000


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return "marimo" in sys.modules or hasattr(ipython and ipython.get_ipython(), "kernel")


def _count_parts(inputs: tuple[Any, ...], options: dict[str, Any]) -> int | None:
    """How many outputs a split has."""
    lengths = inputs[1] if len(inputs) > 1 else options.get("split")
    if lengths is None or isinstance(lengths, str | os.PathLike):
        return options.get("num_outputs")
    return int(np.size(view_of(lengths)[0]))


def evaluate(subject: Path, /, *inputs: Any, **options: Any) -> Any:
    """The correctly rounded outputs of an operator, or of an ONNX model.

    An operator gives an array, or a tuple of them with `outputs=`. A model takes its inputs by
    position or as a dictionary, and gives a dictionary, which has every layer with `all=True`. For
    a list of dictionaries, one for each sample, it gives a list.
    """
    if len(inputs) == 1 and is_samples(inputs[0]):
        return [evaluate(subject, sample, **options) for sample in inputs[0]]
    if isinstance(subject, str) and subject.lower() == "split" and options.get("outputs") is None:
        options["outputs"] = _count_parts(inputs, options)
    job, like, _ = bind("eval", subject, inputs, options)
    if job._operator and options.get("outputs") is None:
        job.compute()
        return job.output(None, like)
    listed = job.eval().outputs
    samples = listed[-1].get("sample", 0) + 1 if listed else 1
    if samples > 1:
        return [evaluate(subject, *inputs, **{**options, "sample": i}) for i in range(samples)]
    outputs = {item.name: job.output(item.name, like) for item in listed}
    return tuple(outputs.values()) if job._operator else outputs


def audit(
    subject: Path,
    /,
    *inputs: Any,
    got: Any = None,
    runner: Any = None,
    page: bool | None = None,
    **options: Any,
) -> Report:
    """Judges results of an operator, or of an ONNX model, that were made elsewhere.

    `got` is an array, a tuple of outputs, a file, or a model's tensors by name; or a dictionary of
    those, by label. A failing verdict is no exception: see `report.passed`. `page` says whether to
    draw `report.html`; unless given, only arrays of over 100,000 elements outside a notebook go
    without. The other keywords are the flags of `halfulp audit`.

    `runner` makes a result: a framework's name, such as "torch", or see `halfulp.runners`.
    """
    bound = bind("audit", subject, inputs, options)
    if got is not None:
        add_results(bound, got)
    if runner is not None:
        from halfulp.runners._choice import results

        for label, result in results(runner, subject, inputs, options).items():
            add_results(bound, {label: result})
    return judge(bound, page)


def judge(bound: Bound, page: bool | None) -> Report:
    if page or (page is None and (bound.job._judged <= _MOST_DRAWN_UNASKED or _is_in_notebook())):
        bound.job.want_page()
    return bound.job.audit()


def gpu(subject: Path, /, *inputs: Any, page: bool | None = None, **options: Any) -> Report:
    """Runs an operator or a model on an NVIDIA GPU in each way that it can be computed there, and
    judges every result. `page=False` leaves `report.html` empty. The other keywords are the flags
    of `halfulp gpu`."""
    job = bind("gpu", subject, inputs, options).job
    if page or page is None:
        job.want_page()
    return job.gpu()


@overload
def shape(subject: Path, /, *inputs: Any, **options: Any) -> Report: ...
@overload
def shape(subject: object, /, **options: Any) -> Any: ...
def shape(subject: object, /, *inputs: Any, **options: Any) -> Any:
    """The output shapes and the padding of an operator or a model, with the arithmetic.

    Given an array in place of a name, this is the operator `shape`.
    """
    if not isinstance(subject, str | os.PathLike):
        return evaluate("shape", subject, *inputs, **options)
    return bind("shape", subject, inputs, options).job.shape()


def describe(subject: Path, /, **options: Any) -> Report:
    """The `inputs` and `outputs` that an operator or a model declares."""
    return bind("describe", subject, (), options).job.describe()


def mark(model: Path, output: Path, /, **options: Any) -> Report:
    """Writes the model to `output` with its layers, or `only=` some, as further outputs."""
    return bind("mark", model, (), options).job.mark(output)


def load(source: Path, /, **options: Any) -> Any:
    """The one tensor of a file, or a generated one such as "normal:2x3", as a NumPy array."""
    tensor = _native.tensor_load(new_context(options), encode(source_of(source)))
    array, code = view_of_tensor(tensor)
    return array_of((array.copy(), code))  # the file may be mapped


def diff(first: Any, second: Any, /, **options: Any) -> Report:
    """ULP distances between two arrays, two files, or two dictionaries of arrays."""
    context = new_context(options)
    if isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike):
        return report_of(_native.diff(context, encode(source_of(first)), encode(source_of(second))))

    def tensor_of(value: Any) -> "_native.Tensor | None":
        if isinstance(value, str | os.PathLike):
            return _native.tensor_load(context, encode(source_of(value)))
        return None if value is None else wrap(context, view_of(value))

    left, right = (side if isinstance(side, Mapping) else {"": side} for side in (first, second))
    pairs = tuple(
        (encode(name), tensor_of(left.get(name)), tensor_of(right.get(name)))
        for name in {**left, **right}
    )
    return report_of(_native.diff_tensors(context, pairs))
