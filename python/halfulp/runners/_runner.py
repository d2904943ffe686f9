"""The five frameworks. None is imported before it is used."""

from __future__ import annotations

import importlib
import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from halfulp._arrays import to_numpy
from halfulp._descriptors import operators, own_name
from halfulp._errors import Error
from halfulp._job import Path
from halfulp._shared import Shared
from halfulp.runners._arguments import call_of
from halfulp.runners._call import Call, MissingFrameworkError, RefusedError, require
from halfulp.runners._windows import as_onnx_window, permuted

_LONGEST_REASON = 400


@contextmanager
def _without_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


_quietly = Shared(_without_warnings)


def _one_line(error: Exception) -> str:
    """Without the scaffolding that the frameworks put around their messages."""
    scaffolding = r"\{\{.*?\}\}|\[ONNXRuntimeError\] : \d+ : |\S+\.(?:cc|h|cpp):\d+ "
    text = " ".join(re.sub(scaffolding, "", str(error)).split()) or type(error).__name__
    return text if len(text) <= _LONGEST_REASON else text[:_LONGEST_REASON] + "..."


class Runner:
    """A framework. Calling it with the arguments of `halfulp.evaluate` gives its own result."""

    name: ClassVar[str]
    title: ClassVar[str]

    @property
    def version(self) -> str:
        return str(self._import(self.name).__version__)

    def __call__(self, operator: str, /, *inputs: Any, **options: Any) -> Any:
        """An array, or a tuple of them with `outputs=`."""
        self._import(self.name)
        with self._refusing(operator):
            call = call_of(own_name(operator), inputs, options)
            results = self._run_call(call)
        return results[0] if call.outputs == 1 else tuple(results)

    def run_model(self, model: Path, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The outputs of an ONNX model by name, as NumPy arrays."""
        arrays = {name: to_numpy(value) for name, value in inputs.items()}
        with self._refusing("the model"):
            return self._run_file(os.fspath(model), arrays)

    def _load(self) -> None:
        """Imports all that `run_model` needs."""
        raise NotImplementedError

    def _adopt(self, array: Any) -> Any:
        return to_numpy(array)

    def _run(self, call: Call) -> list[Any]:
        raise NotImplementedError

    def _run_file(self, path: str, inputs: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def _run_call(self, call: Call) -> list[Any]:
        inputs = [None if array is None else self._adopt(array) for array in call.inputs]
        call, is_channels_last = as_onnx_window(replace(call, inputs=inputs))
        results = self._run(call)
        call.refuse_unread()
        require(len(results) >= call.outputs, f"{call.operator} with {call.outputs} outputs")
        if is_channels_last and results[0].ndim == 4:
            return [permuted(results[0], (0, 2, 3, 1))]
        return results[: call.outputs]

    def _import(self, module: str) -> Any:
        try:
            return importlib.import_module(module, __package__)
        except ImportError as error:
            raise MissingFrameworkError(
                f"the runner '{self.name}' needs {error.name or self.title}, which cannot be "
                f"imported ({error}): pip install 'halfulp[{self.name}]'"
            ) from error

    @contextmanager
    def _refusing(self, subject: str) -> Iterator[None]:
        try:
            with _quietly, np.errstate(all="ignore"):
                yield
        except RefusedError as error:
            message = f"{self.title} cannot run {subject}: {_one_line(error)}"
            raise RefusedError(message) from error.__cause__
        except (Error, MemoryError):
            raise
        except Exception as error:
            raise RefusedError(f"{self.title} refused {subject}: {_one_line(error)}") from error


class _Eager(Runner):
    """Takes one operator at a time, so a model is run node by node."""

    def _load(self) -> None:
        self._import(f"._{self.name}")
        self._import("._from_onnx")

    def _run(self, call: Call) -> list[Any]:
        table = self._import(f"._{self.name}")
        require(call.operator in table.KERNELS, f"call that equals {call.operator}")
        tensors = [None if array is None else table.adopt(array) for array in call.inputs]
        results = table.KERNELS[call.operator](call, *tensors)
        results = results if isinstance(results, list | tuple) else [results]
        return [table.release(result) for result in results]

    def _run_file(self, path: str, inputs: dict[str, Any]) -> dict[str, Any]:
        outputs = self._import("._from_onnx").run_nodes(path, inputs, self._run_call)
        return {name: to_numpy(value) for name, value in outputs.items()}


class Torch(_Eager):
    """PyTorch. Its own tensors are used as they are, on their device and with their strides."""

    name, title = "torch", "PyTorch"

    def _adopt(self, array: Any) -> Any:
        return self._import("._torch").adopt(array)


class TensorFlow(_Eager):
    """TensorFlow, in eager mode."""

    name, title = "tensorflow", "TensorFlow"


class NumPy(_Eager):
    """NumPy. Its windows are those of sliding_window_view, which has no padding."""

    name, title = "numpy", "NumPy"


@dataclass(frozen=True)
class _OfModels(Runner):
    """Takes ONNX models, so an operator becomes one."""

    opset: int | None = None

    def _load(self) -> None:
        self._import(f"._{self.name}")

    def _run(self, call: Call) -> list[Any]:
        onnx_name = operators()[call.operator].onnx
        model, inputs = self._import("._to_onnx").as_model(call, onnx_name, self.opset)
        return list(self._run_file(model, inputs).values())


@dataclass(frozen=True)
class OnnxRuntime(_OfModels):
    """ONNX Runtime. An operator becomes a model of `opset`, which is 22 unless given."""

    name, title = "onnxruntime", "ONNX Runtime"
    providers: Sequence[Any] = ("CPUExecutionProvider",)
    optimize: bool = True

    def _run_file(self, path: Any, inputs: dict[str, Any]) -> dict[str, Any]:
        return dict(self._import("._onnxruntime").run(path, inputs, self.providers, self.optimize))


@dataclass(frozen=True)
class Tvm(_OfModels):
    """TVM's ONNX importer and its default pipeline, for a `target` on the CPU."""

    name, title = "tvm", "TVM"
    target: Any = "llvm"

    def _run_file(self, path: Any, inputs: dict[str, Any]) -> dict[str, Any]:
        return dict(self._import("._tvm").run(path, inputs, self.target))
