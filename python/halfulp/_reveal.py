"""Uncovers the order of summation inside a function. The library asks the questions; this only
carries arrays to the function and back."""

import contextlib
import html
import json
import operator as operators
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from halfulp import _native
from halfulp._arrays import BFLOAT16, TYPE_NAMES, View, _view_of_memory, array_of, view_of
from halfulp._descriptors import refuse_foreign
from halfulp._errors import Error, FileError, InvalidError
from halfulp._job import Job, Path, new_context
from halfulp._options import texts_of
from halfulp._report import Record, Report, report_of

_ALIGNMENT = 64
_ELEMENTS_IN_A_CALL = 1 << 22
_TREES_IN_A_NOTEBOOK = 4


class Order:
    """What `reveal` found, or an order from a file. It prints as words, and is true if it can be
    replayed: then it can be saved, drawn, or passed as `order=`.

    `kind` is "tree", or says what else the function does. `name` is the catalogue's, or None. The
    other attributes are in docs/reveal.md.
    """

    __module__ = "halfulp"

    def __init__(self, text: str) -> None:
        self._json = text
        self._file: Record = json.loads(text, object_pairs_hook=Record)
        found = self._file.get("revealed")
        self._found: Record = found if isinstance(found, Record) else Record(kind="tree")

    @classmethod
    def load(cls, path: Path) -> "Order":
        """Reads an order file."""
        try:
            with open(path, "rb") as file:
                data = file.read().removeprefix(b"\xef\xbb\xbf")
        except OSError as error:
            raise FileError(f"{os.fsdecode(path)}: {error.strerror}") from None
        try:
            if b"\0" in data:
                raise InvalidError("is not an order file, which is JSON in UTF-8")
            _native.draw_order(new_context({}), data, 0, 0)
        except Error as error:
            raise type(error)(f"{os.fsdecode(path)}: {error}") from None
        return cls(data.decode())

    def __bool__(self) -> bool:
        return "trees" in self._file

    @property
    def name(self) -> str | None:
        return self._file.get("name")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._found, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._found]

    def to_json(self) -> str:
        """The text of the order file."""
        if not self:
            raise InvalidError(" ".join(line.strip() for line in str(self).splitlines()))
        return self._json

    def save(self, path: Path) -> None:
        """Writes the order file, whole or not at all."""
        data = self.to_json().encode()
        target = os.path.realpath(path)
        is_special = os.path.exists(path) and not os.path.isfile(path)
        draft = os.fspath(path) if is_special else f"{target}.{os.urandom(4).hex()}.part"
        try:
            with open(draft, "wb") as file:
                file.write(data)
            if not is_special:
                os.replace(draft, target)
        except OSError as error:
            raise FileError(f"{os.fsdecode(path)}: {error.strerror}") from None
        finally:
            if not is_special:
                with contextlib.suppress(OSError):
                    os.remove(draft)

    def _drawing(self, tree: int, rows: int = 0) -> Report:
        return report_of(_native.draw_order(new_context({}), self.to_json().encode(), tree, rows))

    def draw(self, tree: int = 0, rows: int = 32) -> str:
        """One tree as text, folded to at most `rows` lines of terms."""
        return str(self._drawing(tree, rows))

    def svg(self, tree: int = 0, rows: int = 32) -> str:
        """The same as an SVG file."""
        return self._drawing(tree, rows).html

    def __str__(self) -> str:
        if "text" in self._found:
            return str(self._found["text"])
        count = len(self._file["trees"])
        return "\n".join(f"tree {i}: {self._drawing(i).additions}" for i in range(count))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        count = min(len(self._file.get("trees", ())), _TREES_IN_A_NOTEBOOK)
        drawings = "".join(f"<div>{self.svg(i)}</div>" for i in range(count))
        return f"<pre>{html.escape(str(self))}</pre>{drawings}"


def _room_like(array: NDArray[Any]) -> NDArray[Any]:
    """New memory with the array's strides, and its distance from a 64-byte boundary."""
    steps = sorted((abs(s), n) for s, n in zip(array.strides, array.shape, strict=True) if n > 1)
    span = array.itemsize
    for stride, length in steps:
        if stride < span:
            raise InvalidError("the elements of an input overlap, as a broadcast array's do")
        span += stride * (length - 1)
    before = sum(-s * (n - 1) for s, n in zip(array.strides, array.shape, strict=True) if s < 0)
    memory = np.zeros(span + _ALIGNMENT, np.uint8)
    start = before + (array.ctypes.data - before - memory.ctypes.data) % _ALIGNMENT
    return np.ndarray(array.shape, array.dtype, memory, start, array.strides)


class _Kernel:
    """Calls the function on copies, which it may change or keep. They stay at one address, since
    that can choose the order."""

    def __init__(self, fn: Callable[..., Any], likes: Sequence[Any], flattens: bool) -> None:
        self.fn = fn
        self.likes = likes  # the kind of array for each input
        self.flattens = flattens
        self.rooms: dict[int, NDArray[Any]] = {}

    def _argument(self, number: int, view: View) -> Any:
        source, code = view
        if self.flattens:
            source = source.reshape(len(source), -1)
        room = self.rooms.get(number)
        if room is None or room.shape != source.shape:
            room = self.rooms[number] = _room_like(source)  # the library's memory is aligned
        room[...] = source
        return array_of((room.view(), code), self.likes[number])

    def __call__(self, inputs: "tuple[_native.Memory, ...]") -> tuple[object, int]:
        arguments = [
            self._argument(number, _view_of_memory(memory, None, read_only=True))
            for number, memory in enumerate(inputs)
        ]
        with np.errstate(all="ignore"):
            result = self.fn(*arguments)
        if isinstance(result, list | tuple) and len(result) == 1:  # as ONNX Runtime returns it
            result = result[0]
        if result is None:
            raise InvalidError("the function returned None")
        array, code = view_of(result)
        return array.__array_struct__, code


def _positive(name: str, value: Any) -> int:
    try:
        number = operators.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if number < 1:
        raise InvalidError(f"{name} must be at least 1, not {number}")
    return number


def _shapes_for_length(
    operator: str | None, n: int, rows: int | None, options: dict[str, Any]
) -> list[tuple[int, ...]]:
    if operator == "dot":
        return [(n,), (n,)] if rows is None else [(rows, 1, n), (rows, n, 1)]
    if operator not in (None, "reduce_sum", "reduce_mean"):
        raise TypeError(f"{operator} takes shapes= or inputs=, not a length")
    options["axes"] = 1
    if rows is None:
        rows = min(1024, max(16, _ELEMENTS_IN_A_CALL >> (n - 1).bit_length()))
        options.setdefault("other_rows", (1, 3, 4 * rows + 3))
    return [(rows, n)]


def _type_and_kind(dtype: Any) -> tuple[str, Any]:
    """Its name, and a tensor of the framework that it belongs to, or None."""
    (name,) = texts_of("dtype", "float32" if dtype is None else dtype, may_repeat=False)
    if name not in TYPE_NAMES[: BFLOAT16 + 1]:
        raise InvalidError(f"dtype must be {', '.join(TYPE_NAMES[:BFLOAT16])} or bfloat16: {name}")
    framework = type(dtype).__module__.partition(".")[0]
    return name, sys.modules[framework].zeros(0) if framework in ("torch", "tensorflow") else None


def reveal(
    fn: Callable[..., Any],
    n: int | None = None,
    *,
    operator: str | None = None,
    shapes: Sequence[Sequence[int]] | None = None,
    inputs: Sequence[Any] | None = None,
    dtype: Any = None,
    rows: int | None = None,
    **options: Any,
) -> Order:
    """Uncovers the order in which `fn` adds, by calling it.

        hu.reveal(lambda x: x.mean(-1), 768)      # [rows, n] to [rows]: a sum or a mean
        hu.reveal(np.dot, 100, operator="dot")
        hu.reveal(np.matmul, operator="matmul", shapes=[(64, 300), (300, 50)])
        hu.reveal(conv, operator="conv2d", inputs=[x, w, b], padding=1)

    `fn` gets NumPy arrays of `dtype`, float32 unless given; or tensors, for a dtype of PyTorch's.
    With `inputs` it gets arrays of their kind, type, shape, strides and alignment; their values
    play no part. `rows` fixes how many it gets at once. The other keywords are the operator's.
    """
    if not callable(fn):
        raise TypeError(f"expected a function, not {type(fn).__name__}")
    if [n is None, shapes is None, inputs is None].count(False) != 1:
        raise TypeError("give one of a length n, shapes= and inputs=")
    if n is None and (operator is None or rows is not None):
        raise TypeError("shapes= and inputs= need an operator=, and take no rows=")
    if inputs is not None and dtype is not None:
        raise TypeError("inputs= have their own dtype")
    if n is not None:
        rows = None if rows is None else _positive("rows", rows)
        shapes = _shapes_for_length(operator, _positive("n", n), rows, options)
    refuse_foreign("reveal", options)
    job = Job("matmul" if operator == "dot" else operator or "reduce_sum", **options)
    if shapes is not None:
        name, like = _type_and_kind(dtype)
        for shape in shapes:
            if isinstance(shape, int | np.integer):
                raise TypeError("shapes= is a list with a shape for each input")
            lengths = "x".join(str(_positive("a length", length)) for length in shape)
            job.add_input(f"const(0):{lengths}:{name}")
        kernel = _Kernel(fn, [like] * len(shapes), operator == "dot" and rows is not None)
    else:
        if not isinstance(inputs, list | tuple):
            raise TypeError("inputs= is a list with an array for each input")
        kernel = _Kernel(fn, [value for value in inputs if value is not None], flattens=False)
        for number, value in enumerate(kernel.likes):
            view = view_of(value)
            if view[0].size:
                kernel.rooms[number] = _room_like(view[0])
            job._add_input_view(view, None)
    return Order(report_of(_native.job_reveal(job._handle, kernel, job.progress)).json)
