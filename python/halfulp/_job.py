"""halfulp.h's job, call for call."""

import contextlib
import os
from collections.abc import Callable
from typing import Any, TypeAlias

from halfulp import _native
from halfulp._arrays import View, array_of, view_of, view_of_tensor, wrap
from halfulp._descriptors import JOB_COMMANDS, operators, options, own_name
from halfulp._errors import CancelledError, Error, InvalidError
from halfulp._options import encode, values_of
from halfulp._report import Report, report_of

Path: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[str, float], object]

_SUBJECTS = (str, os.PathLike, type(None))
_OPERATOR_GROUPS = ("context", "job", *JOB_COMMANDS)
_MODEL_GROUPS = (*_OPERATOR_GROUPS, "model")


def source_of(source: Path) -> str:
    """A string is a SOURCE of the command line. A path object is only ever a path."""
    if isinstance(source, str):
        return source
    path = os.fsdecode(source)
    return path if os.path.isabs(path) else os.path.join(os.curdir, path)


def _optional(text: Path | None) -> bytes | None:
    return None if text is None else encode(text)


def new_context(settings: dict[str, Any]) -> "_native.Context":
    context = _native.context_new()
    for name, value in settings.items():
        for text in values_of(name, value, False, ["context"]):
            _native.context_set(context, encode(name), text)
    return context


class Job:
    """An operator by name or a model by path, with options, inputs and results to judge.
    None is an empty model, for `add_node`.

    Arrays are not copied: leave them unchanged while the job can run. A job serves one call at a
    time, except that `cancel` may come from any thread. `progress(stage, share)` is called about
    ten times a second on the calling thread, and an exception in it ends the call.
    """

    __module__ = "halfulp"
    __slots__ = (
        "_context",
        "_handle",
        "_judged",
        "_open_node",
        "_operator",
        "_tensors",
        "_was_interrupted",
        "progress",
    )

    def __init__(
        self, subject: Path | None, /, *, progress: Progress | None = None, **settings: Any
    ) -> None:
        if not isinstance(subject, _SUBJECTS):
            raise TypeError(
                f"expected an operator's name or a model's path, not {type(subject).__name__}"
            )
        self._operator = operators().get(own_name(subject)) if isinstance(subject, str) else None
        self._open_node = self._operator["name"] if self._operator else ""  # whose flags are set
        self.progress = progress
        self._was_interrupted = False
        self._judged = 0  # elements, of the results that are arrays
        self._tensors: list[_native.Tensor] = []
        # A model is read at once, and under the limits.
        early = {name: settings.pop(name) for name in options("context") if name in settings}
        self._context = new_context(early)
        source = None if subject is None else encode(source_of(subject))
        self._handle = _native.job_new(self._context, source, bool(source) and not self._operator)
        for name, value in settings.items():
            self.set(name, value)

    def set(self, name: str, value: object) -> None:
        """Sets an option, as in `set("stride", (2, 1))`. None leaves it as it is."""
        groups = (self._open_node, *(_OPERATOR_GROUPS if self._operator else _MODEL_GROUPS))
        for text in values_of(name, value, name not in options(self._open_node), groups):
            _native.job_set(self._handle, encode(name), text)

    def add_node(self, operator: str, output: str, /, *inputs: str | None, **flags: object) -> None:
        """Appends an operator that makes `output` from earlier outputs or the model's inputs."""
        _native.job_add_node(
            self._handle, encode(operator), encode(output), tuple(map(_optional, inputs))
        )
        self._open_node = own_name(operator)
        for name, value in flags.items():
            self.set(name, value)

    def _wrap(self, view: View) -> "_native.Tensor":
        tensor = wrap(self._context, view)
        self._tensors.append(tensor)
        return tensor

    def add_input(self, value: object, name: str | None = None, sample: int | None = None) -> None:
        """Adds an array or a SOURCE, under a name or at the next free position. An input of several
        samples needs a name, and is added once for each, from 0."""
        if not isinstance(value, str | os.PathLike):
            self._add_input_view(view_of(value), name, sample)
        elif sample is not None:
            raise TypeError("a file has its own samples: `sample` is for an array")
        else:
            source = f"{name}={source_of(value)}" if name else source_of(value)
            _native.job_add_input_source(self._handle, encode(source))

    def _add_input_view(self, view: View, name: str | None, sample: int | None = None) -> None:
        if sample is not None and sample < 0:
            raise InvalidError(f"samples count from 0, so there is none numbered {sample}")
        number = -1 if sample is None else sample
        _native.job_add_input(self._handle, _optional(name), number, self._wrap(view))

    def add_got(
        self, value: object, label: str | None = None, name: str | None = None, sample: int = 0
    ) -> None:
        """Adds a result to judge: an array or a SOURCE. Arrays with a `name`, under one label, make
        up a dump."""
        if not isinstance(value, str | os.PathLike):
            self._add_got_view(view_of(value), label, name, sample)
        elif name is not None or sample != 0:
            raise TypeError("a file is a whole dump: `name` and `sample` are for an array")
        elif label and "=" in label:
            raise InvalidError(f"a file's label cannot hold '=', as '{label}' does")
        else:
            source = f"{label}={source_of(value)}" if label else source_of(value)
            _native.job_add_got_source(self._handle, encode(source))

    def _add_got_view(self, view: View, label: str | None, name: str | None, sample: int) -> None:
        member = encode(name or "")
        _native.job_add_got(self._handle, _optional(label), sample, member, self._wrap(view))
        self._judged += view[0].size

    def want_page(self) -> None:
        """Gives the reports of `audit`, `gpu` and `orders` a page."""
        _native.job_want_page(self._handle)

    def cancel(self) -> None:
        """Makes the running call, or else the next, raise CancelledError."""
        _native.context_cancel(self._context)

    def _call(self, command: str, path: bytes | None, reports: bool) -> "_native.Texts | None":
        if self._was_interrupted:
            self._forget_interrupt()
        try:
            return _native.job_run(self._handle, command, path, reports, self.progress)
        except BaseException as error:
            self._was_interrupted = not isinstance(error, Error)
            raise

    def _forget_interrupt(self) -> None:
        """One that came as a call was ending would cancel the next, so a trifle takes it."""
        self._was_interrupted = False
        trifle = _native.job_new(self._context, b"exp", False)
        _native.job_add_input_source(trifle, b"normal:1")
        with contextlib.suppress(CancelledError):
            _native.job_run(trifle, "eval", None, False, None)

    def _run(self, command: str, path: Path | None = None) -> Report:
        return report_of(self._call(command, _optional(path), True))

    def compute(self) -> None:
        """Computes the outputs, with no report."""
        self._call("eval", None, False)

    def eval(self, path: Path | None = None) -> Report:
        """Computes the outputs, lists them, and writes them to `path` if there is one."""
        return self._run("eval", path)

    def output(self, name: str | None = None, like: object = None) -> Any:
        """An output of the last evaluation, or the first, as the kind of array that `like` is. It
        is the job's own memory."""
        return array_of(view_of_tensor(_native.job_output(self._handle, _optional(name))), like)

    def audit(self) -> Report:
        """Judges every result that was added."""
        return self._run("audit")

    def gpu(self) -> Report:
        """Runs the job on the GPU in each way that it can be computed there, and judges that."""
        return self._run("gpu")

    def orders(self) -> Report:
        """What reordering does to one element of a sum."""
        return self._run("orders")

    def shape(self) -> Report:
        """Output shapes and padding, with the arithmetic."""
        return self._run("shape")

    def describe(self) -> Report:
        """The `inputs` and `outputs`, as they are declared."""
        return self._run("describe")

    def mark(self, path: Path) -> Report:
        """Writes the model to `path` with its layers as further outputs."""
        return self._run("mark", path)
