"""Every kind of array, to the library's tensors and back. No framework is ever imported here: one
whose tensor has been passed in is loaded already."""

import importlib
import sys
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from halfulp import _native
from halfulp._errors import InvalidError, UnsupportedError

# In the order of hu_dtype.
TYPE_NAMES = (
    *("float32", "float64", "float16", "bfloat16"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool"),
)
BFLOAT16 = TYPE_NAMES.index("bfloat16")

# An array that the library can read in place, and its hu_dtype. bfloat16 is held as uint16.
View: TypeAlias = tuple[NDArray[Any], int]

_STORED = [np.dtype("uint16" if name == "bfloat16" else name) for name in TYPE_NAMES]
_CODES = {stored: code for code, stored in enumerate(_STORED) if code != BFLOAT16}
_TYPE_STRINGS = [stored.str for stored in _STORED]
_DLPACK_CPU = 1
_DLPACK_HOST_DEVICES = (_DLPACK_CPU, 3, 11)  # also the pinned memory of CUDA and ROCm


class BFloat16Array:
    """bfloat16 values, for where ml_dtypes is not installed and NumPy has no such type.

    Every function takes one. `bits` is a uint16 array, and `np.asarray` gives the same values as
    float32.
    """

    __module__ = "halfulp"
    __slots__ = ("bits",)
    dtype = "bfloat16"

    def __init__(self, bits: NDArray[np.uint16]) -> None:
        self.bits = np.asarray(bits)
        if self.bits.dtype != np.uint16:
            raise TypeError(f"the bits of bfloat16 values are uint16, not {self.bits.dtype}")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.bits.shape

    def __len__(self) -> int:
        return len(self.bits)

    def __getitem__(self, index: Any) -> "BFloat16Array":
        return BFloat16Array(self.bits[index])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("NumPy can hold bfloat16 values only as a copy")
        widened = np.asarray(self.bits.astype(np.uint32) << np.uint32(16))
        return np.asarray(widened.view(np.float32), dtype)

    def __repr__(self) -> str:
        values = np.array2string(np.asarray(self), separator=", ", prefix="BFloat16Array(")
        return f"BFloat16Array({values})"


class _Memory:
    """Shows NumPy some memory, and keeps its owner alive."""

    __slots__ = ("__array_interface__", "owner")

    def __init__(self, memory: "_native.Memory", owner: object, read_only: bool) -> None:
        code, shape, strides, address = memory
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": _TYPE_STRINGS[code],
            "shape": shape,
            "strides": strides,
            "data": (address, read_only),
        }


def _view_of_memory(memory: "_native.Memory", owner: object, read_only: bool) -> View:
    code, shape, _, _ = memory
    if 0 in shape:  # its address may be null
        return np.empty(shape, _STORED[code]), code
    return np.asarray(_Memory(memory, owner, read_only)), code


def view_of_tensor(tensor: "_native.Tensor") -> View:
    return _view_of_memory(_native.tensor_memory(tensor), tensor, read_only=False)


def _unsupported(dtype: object) -> UnsupportedError:
    return UnsupportedError(f"{dtype} is not a type that halfulp takes: {', '.join(TYPE_NAMES)}")


def _view_of_numpy(array: NDArray[Any]) -> View:
    code = _CODES.get(array.dtype)
    if code is None:
        if array.dtype.name == "bfloat16" and array.dtype.isnative:
            array, code = array.view(np.uint16), BFLOAT16
        elif not array.dtype.isnative:
            return _view_of_numpy(array.astype(array.dtype.newbyteorder("=")))
        else:
            raise _unsupported(array.dtype)
    return (array if array.flags.aligned else array.copy()), code


def _view_of_torch(tensor: Any, torch: Any) -> View:
    if tensor.is_nested:
        raise InvalidError("a nested tensor has no one shape: pass each of its items")
    if tensor.requires_grad:
        tensor = tensor.detach()
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if not tensor.is_cpu:
        if tensor.is_meta:
            raise InvalidError("a tensor on the meta device has no values")
        tensor = tensor.cpu()
    if tensor.is_neg():
        tensor = tensor.resolve_neg()
    if tensor.dtype == torch.bfloat16:
        return _view_of_numpy(tensor.view(torch.int16).numpy().view(np.uint16))[0], BFLOAT16
    try:
        return _view_of_numpy(tensor.numpy())
    except (TypeError, RuntimeError):
        if str(tensor.dtype).removeprefix("torch.") not in TYPE_NAMES:
            raise _unsupported(tensor.dtype) from None
        raise


def _view_of_tensorflow(tensor: Any, tf: Any) -> View:
    tensor = tf.convert_to_tensor(tensor)
    if not hasattr(tensor, "numpy"):
        raise InvalidError("a symbolic TensorFlow tensor has no values: call halfulp eagerly")
    if tensor.dtype.name not in TYPE_NAMES:
        raise _unsupported(tensor.dtype.name)
    if "CPU:" not in tensor.backing_device:
        return _view_of_numpy(np.asarray(tensor.numpy()))
    return _view_of_capsule(tf.experimental.dlpack.to_dlpack(tensor), tensor)


def _view_of_capsule(capsule: object, origin: object) -> View:
    memory = _native.dlpack_memory(capsule)
    if memory is None:
        raise _unsupported(getattr(origin, "dtype", "this DLPack array's type"))
    array, code = _view_of_memory(memory, capsule, read_only=True)
    return (array if array.flags.aligned else array.copy()), code


def _copy_from_device(value: Any) -> View:
    try:
        capsule = value.__dlpack__(max_version=(1, 0), dl_device=(_DLPACK_CPU, 0))
    except (TypeError, ValueError, BufferError, NotImplementedError, RuntimeError):
        # Before DLPack 1.0, each library had a way of its own.
        for method in ("numpy", "get", "copy_to_host", "__array__"):
            if hasattr(value, method):
                return _view_of_numpy(np.asarray(getattr(value, method)()))
        raise UnsupportedError(
            f"a {type(value).__name__} on a device offers no way to the CPU: copy it there first"
        ) from None
    return _view_of_capsule(capsule, value)


def _view_of_dlpack(value: Any) -> View:
    locate = getattr(value, "__dlpack_device__", None)
    if locate and locate()[0] not in _DLPACK_HOST_DEVICES:
        return _copy_from_device(value)
    try:
        capsule = value.__dlpack__(max_version=(1, 0))  # which can say "read-only"
    except TypeError:
        capsule = value.__dlpack__()
    return _view_of_capsule(capsule, value)


def _torch_of(value: object) -> Any:
    torch = sys.modules.get("torch")
    return torch if issubclass(type(value), getattr(torch, "Tensor", ())) else None


def _tensorflow_of(value: object) -> Any:
    tf = sys.modules.get("tensorflow")
    kinds = getattr(tf, "Tensor", ()), getattr(tf, "Variable", ())
    return tf if isinstance(value, kinds) else None


def view_of(value: Any) -> View:
    """The value's own memory, wherever the library can read that; otherwise a copy."""
    if type(value) is np.ndarray:
        return _view_of_numpy(value)
    if torch := _torch_of(value):
        return _view_of_torch(value, torch)
    if isinstance(value, np.ndarray | np.generic):
        if np.any(getattr(value, "mask", False)):
            raise InvalidError("a masked array has elements with no value: fill them first")
        return _view_of_numpy(np.asarray(value))
    if isinstance(value, BFloat16Array):
        return _view_of_numpy(value.bits)[0], BFLOAT16
    if tf := _tensorflow_of(value):
        return _view_of_tensorflow(value, tf)
    if hasattr(value, "__dlpack__"):
        return _view_of_dlpack(value)
    if type(value).__name__ == "PyCapsule":
        return _view_of_capsule(value, None)
    array = np.asarray(value)
    if array.dtype.kind in "OSU":
        raise TypeError(f"expected an array of numbers, not {type(value).__name__}: {value!r:.60}")
    return _view_of_numpy(array)


def wrap(context: "_native.Context", view: View) -> "_native.Tensor":
    """A tensor on the view's memory. Keep it for as long as a job that was given it can run."""
    return _native.tensor_wrap(context, view[0].__array_struct__, view[1])


@cache
def _numpy_bfloat16() -> Any:
    try:
        return importlib.import_module("ml_dtypes").bfloat16
    except ImportError:
        return None


def array_of(view: View, like: object = None) -> Any:
    """The view as the kind of array that `like` is, and on its device: PyTorch's, TensorFlow's, or
    else NumPy's."""
    array, code = view
    if like is not None and type(like) is not np.ndarray:
        if torch := _torch_of(like):
            tensor = torch.from_numpy(array.view(np.int16) if code == BFLOAT16 else array)
            tensor = tensor.view(torch.bfloat16) if code == BFLOAT16 else tensor
            return tensor if like.is_cpu else tensor.to(like.device)  # type: ignore[attr-defined]
        if tf := _tensorflow_of(like):
            return tf.convert_to_tensor(array_of(view))
    if code != BFLOAT16:
        return array
    if isinstance(like, BFloat16Array) or _numpy_bfloat16() is None:
        return BFloat16Array(array)
    return array.view(_numpy_bfloat16())


def to_numpy(value: object) -> Any:
    """Any array as NumPy's, sharing its memory if it is on the CPU."""
    return array_of(view_of(value))
