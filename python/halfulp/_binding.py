"""From the arguments of a Python call to a job that is ready to run."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from halfulp import _native
from halfulp._arrays import TYPE_NAMES, View, view_of, view_of_tensor
from halfulp._descriptors import operators, options, own_name, refuse_foreign
from halfulp._errors import InvalidError
from halfulp._job import Job, Path, new_context

# Python's numbers have no width, and take the type of the arrays beside them. These inputs are not
# data, and have types of their own.
_INDICES = ("axes", "axis", "ends", "indices", "k", "pads", "repeats", "shape", "sizes", "split")
_OWN_TYPES = {
    **dict.fromkeys((*_INDICES, "starts", "steps"), "int64"),
    **dict.fromkeys(("ratio", "roi", "scales"), "float32"),
    **dict.fromkeys(("condition", "training_mode"), "bool"),
}
_SOURCES = (str, os.PathLike)
_LISTS = (list, tuple)
_NUMBERS = (int, float, range)


class Bound(NamedTuple):
    job: Job
    like: object  # the first array, whose kind the outputs take
    dtype: str | None  # of the data, if an array says it


def is_literal(value: object) -> bool:
    """Whether it is Python's own numbers, alone or in lists."""
    if isinstance(value, _LISTS):
        return all(map(is_literal, value))
    return isinstance(value, _NUMBERS) and not isinstance(value, np.generic)


def _is_array(value: object) -> bool:
    """A quick test that most arrays pass, and no source, number or dictionary does."""
    return hasattr(value, "dtype") and not isinstance(value, str)


def _view_of_long_integers(value: Any, dtype: str | None) -> View:
    """NumPy would round them to float64 or make objects, so the library reads their digits."""
    items = np.array(value, object)
    dtype = dtype or ("int64" if all(isinstance(item, int) for item in items.flat) else "float64")
    digits = ",".join(str(+item) for item in items.flat)
    array, code = view_of_tensor(
        _native.tensor_load(new_context({}), f"[{digits}]:{dtype}".encode())
    )
    return array.reshape(items.shape).copy(), code


def _has_long_integers(value: Any) -> bool:
    if isinstance(value, _LISTS):
        return any(map(_has_long_integers, value))
    return isinstance(value, int) and abs(value) > 2**53


def view_of_literal(value: Any, dtype: str | None) -> View:
    """Numbers rounded to a float type, or in an integer type that holds them. Others are left for
    the library to refuse."""
    array = np.asarray(value)
    if array.dtype.kind in "fO" and _has_long_integers(value):
        return _view_of_long_integers(value, dtype)
    if dtype is None or array.dtype.kind == "O":
        return view_of(value)
    if dtype == "bfloat16":  # which NumPy cannot round to
        job = Job("cast", to=dtype)
        job.add_input(array)
        job.compute()
        return view_of(job.output())
    if dtype.startswith("float"):
        return view_of(array.astype(dtype))
    if array.size > 0 and array.dtype.kind == "f":
        return view_of(array)
    converted = array.astype(dtype)
    if not np.array_equal(converted, array):
        raise InvalidError(f"{dtype} does not hold {value!r:.60}")
    return view_of(converted)


@cache
def input_names(operator: str) -> tuple[str, ...]:
    return tuple(item.name for item in operators()[operator].inputs)


def _is_input(operator: str, name: str, value: object, inputs: Sequence[Any]) -> bool:
    """Some names are both an input and a flag. A flag's numbers are float32 at most, so data goes
    in as an input, with the type of the arrays."""
    if name not in input_names(operator):
        return False
    if name not in options(operator):
        return True
    has_arrays = not (inputs and isinstance(inputs[0], _SOURCES))
    return has_arrays and name not in _OWN_TYPES and not isinstance(value, str)


def _name_operands(operator: str, inputs: Sequence[Any]) -> list[tuple[str | None, str, Any]]:
    """For each: the name to pass, which is None for the next free position; its role; its value."""
    names = input_names(operator)
    if operators()[operator]["repeats_input"]:
        is_list = len(inputs) == 1 and isinstance(inputs[0], list | tuple)
        inputs = inputs[0] if is_list and not is_literal(inputs[0]) else inputs
    operands: list[tuple[str | None, str, Any]] = []
    has_gap = False
    for position, value in enumerate(inputs):
        role = names[position] if position < len(names) else ""
        if value is None:
            has_gap = True
        elif not _is_array(value) and isinstance(value, Mapping):
            operands += [(name, name, item) for name, item in value.items() if item is not None]
        else:
            operands.append((role if has_gap and role else None, role, value))
    return operands


def _bind_operator(job: Job, operands: list[tuple[str | None, str, Any]]) -> Bound:
    like, dtype = None, None
    views: list[View | None] = []
    for _, role, value in operands:
        if not _is_array(value) and (isinstance(value, _SOURCES) or is_literal(value)):
            views.append(None)
            continue
        view = view_of(value)
        views.append(view)
        like = value if like is None else like
        if dtype is None and role not in _OWN_TYPES:
            dtype = TYPE_NAMES[view[1]]
    for (name, role, value), known in zip(operands, views, strict=True):
        if known is not None:
            job._add_input_view(known, name)
        elif isinstance(value, _SOURCES):
            job.add_input(value, name)
        else:
            wanted = _OWN_TYPES.get(role) or dtype or _type_of_literals(operands)
            job._add_input_view(view_of_literal(value, wanted), name)
    return Bound(job, like, dtype)


def _type_of_literals(operands: list[tuple[str | None, str, Any]]) -> str | None:
    """With no array to follow: float32 beside a SOURCE, as generated ones are; else NumPy's."""
    data = [value for _, role, value in operands if role not in _OWN_TYPES]
    if any(isinstance(value, _SOURCES) for value in data):
        return "float32"
    return "float64" if any(np.asarray(value).dtype.kind == "f" for value in data) else None


def is_samples(value: object) -> bool:
    """Whether it is a list of dictionaries, one for each sample."""
    if not isinstance(value, _LISTS) or not value:
        return False
    return all(isinstance(item, Mapping) for item in value)


def _bind_model(job: Job, inputs: Sequence[Any]) -> Bound:
    feeds: list[tuple[str | None, int | None, Any]] = []
    for given in inputs:
        if is_samples(given):
            for sample, feed in enumerate(given):
                if feed.keys() != given[0].keys():
                    raise InvalidError(f"sample {sample} has other inputs than sample 0")
                feeds += [(name, sample, value) for name, value in feed.items()]
        elif isinstance(given, Mapping):
            feeds += [(name, None, value) for name, value in given.items()]
        else:
            feeds.append((None, None, given))
    declared = job.describe().inputs if any(is_literal(value) for _, _, value in feeds) else []
    types = {item.name: item.dtype for item in declared}
    named = {name for name, _, _ in feeds}
    free = iter([name for name in types if name not in named])
    for name, number, value in feeds:
        role = next(free, "") if name is None else name
        if is_literal(value):
            job._add_input_view(view_of_literal(value, types.get(role)), name, number)
        else:
            job.add_input(value, name, number)
    arrays = (v for _, _, v in feeds if not isinstance(v, _SOURCES) and not is_literal(v))
    return Bound(job, next(arrays, None), None)


def sort_arguments(
    operator: str, inputs: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[list[tuple[str | None, str, Any]], dict[str, Any]]:
    """An operator's operands, and the keywords that are none."""
    operands = _name_operands(operator, inputs)
    flags = {}
    for name, value in keywords.items():
        if not _is_input(operator, name, value, inputs):
            flags[name] = value
        elif value is not None:
            operands.append((name, name, value))
    return operands, flags


def _refuse_arrays(flags: Mapping[str, Any], advice: str) -> None:
    """No flag has several axes, so such a keyword was meant as an input."""
    for name, value in flags.items():
        if not isinstance(value, type) and getattr(value, "ndim", 0) > 1:
            raise InvalidError(f"{name}= is not an input: {advice}")


def bind(command: str, subject: Path, inputs: Sequence[Any], keywords: dict[str, Any]) -> Bound:
    """A job with its options and inputs. An operator's inputs may be among the keywords."""
    refuse_foreign(command, keywords)
    subject = own_name(subject)
    if not isinstance(subject, str) or subject not in operators():
        _refuse_arrays(keywords, "a model takes its inputs by position, or in a dictionary")
        return _bind_model(Job(subject, **keywords), inputs)
    operands, flags = sort_arguments(subject, inputs, keywords)
    _refuse_arrays(flags, f"{subject} takes {', '.join(input_names(subject))}")
    return _bind_operator(Job(subject, **flags), operands)


def _add_member(bound: Bound, value: Any, label: str, name: str | None, sample: int) -> None:
    if not is_literal(value):
        bound.job.add_got(value, label, name, sample)
        return
    if bound.job._operator:
        dtype = bound.job.shape().outputs[0].dtype
    else:
        outputs = bound.job.describe().outputs
        dtype = next((item.dtype for item in outputs if name in (None, item.name)), None)
    bound.job._add_got_view(view_of_literal(value, dtype), label, name, sample)


def _add_dump(bound: Bound, dump: Mapping[str, Any], label: str, sample: int) -> None:
    if not dump:
        raise InvalidError(f"the result '{label}' holds no tensor")
    for name, value in dump.items():
        _add_member(bound, value, label, name, sample)


def _add_result(bound: Bound, result: Any, label: str | None) -> None:
    if isinstance(result, _SOURCES):
        bound.job.add_got(result, label)
        return
    label = label or "got"
    if is_samples(result):
        for sample, dump in enumerate(result):
            _add_dump(bound, dump, label, sample)
    elif isinstance(result, Mapping):
        _add_dump(bound, result, label, 0)
    elif isinstance(result, list | tuple) and not is_literal(result):
        if bound.job._operator and len(result) > 1:
            bound.job.set("outputs", len(result))
        _add_dump(bound, {f"output_{i}": item for i, item in enumerate(result)}, label, 0)
    else:
        _add_member(bound, result, label, None, 0)


def _is_dump(job: Job, got: Mapping[str, Any]) -> bool:
    """A dictionary of arrays is a model's dump, by tensor. An operator's is by label, unless its
    keys are the names of several of its outputs."""
    if job._operator:
        return len(got) > 1 and all(key in job._operator["outputs"] for key in got)
    nested = (*_SOURCES, Mapping, list, tuple)
    return all(is_literal(value) or not isinstance(value, nested) for value in got.values())


def add_results(bound: Bound, got: Any) -> None:
    """Adds one result, or a dictionary of them by label."""
    if not isinstance(got, Mapping):
        _add_result(bound, got, None)
    elif _is_dump(bound.job, got):
        if bound.job._operator:
            bound.job.set("outputs", len(got))
        _add_result(bound, got, None)
    else:
        for label, result in got.items():
            _add_result(bound, result, str(label))
