"""Python's values, written as the command line has them."""

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from halfulp._arrays import to_numpy
from halfulp._descriptors import is_option


def encode(text: "str | os.PathLike[str]") -> bytes:
    """For the library, which has paths as the file system does and all else in UTF-8."""
    return text.encode(errors="surrogateescape") if isinstance(text, str) else os.fsencode(text)


def _slice_text(name: str, part: slice) -> str:
    ends = [part.start, part.stop, *([] if part.step is None else [part.step])]
    return ":".join("" if end is None else _item_text(name, end) for end in ends)


def _type_name(value: Any) -> str | None:
    if isinstance(value, type | np.dtype):
        return np.dtype(value).name
    if type(value).__name__.lower() == "dtype":  # PyTorch's and TensorFlow's
        return getattr(value, "name", None) or str(value).removeprefix("torch.")
    return None


def _item_text(name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer):
        return str(operator.index(value))
    if isinstance(value, float | np.floating):
        return repr(float(value))
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, slice):
        return _slice_text(name, value)
    if value is Ellipsis or value is None:
        return "..." if value else "None"
    if type_name := _type_name(value):
        return type_name
    if hasattr(value, "to_json"):
        return str(value.to_json())
    if getattr(value, "shape", None) == ():
        return _item_text(name, np.asarray(to_numpy(value)).item())
    raise TypeError(f"{name}= cannot take {type(value).__name__}: {value!r:.60}")


def texts_of(name: str, value: Any, may_repeat: bool) -> list[str]:
    """One text for each use of the flag. A list is one use, with commas, unless the flag is no
    operator's and the list holds no numbers. A dictionary is a KEY=VALUE for each item."""
    if type(value) is int or type(value) is str:
        return [str(value)]
    if value is None:
        return []
    if isinstance(value, Mapping) and may_repeat:
        return [f"{key}={_item_text(name, item)}" for key, item in value.items()]
    if not isinstance(value, list | tuple | range | set | frozenset):
        if isinstance(value, type) or len(getattr(value, "shape", ())) == 0:
            return [_item_text(name, value)]
        value = np.asarray(to_numpy(value)).tolist()
    if may_repeat and not any(isinstance(item, int | np.integer) for item in value):
        return [text for item in value for text in texts_of(name, item, may_repeat)]
    if isinstance(value, set | frozenset):
        value = sorted(value)
    return [",".join([_item_text(name, item) for item in value])]


def values_of(name: str, value: Any, may_repeat: bool, groups: Iterable[str]) -> list[bytes]:
    """What to set the option to, in turn. None and [] set nothing, but a name that is in none of
    the `groups` still goes to the library, which refuses it."""
    texts = texts_of(name, value, may_repeat)
    return [encode(text) for text in texts] if texts or is_option(name, groups) else [b""]
