"""Where in a model an operator was called.

This is read from Python's stack. Hooks would miss `model.forward(x)` and `model.generate(x)`, and a
hook on a TransformerEncoderLayer turns its fast path off.
"""

from __future__ import annotations

import os
import sys
import weakref
from dataclasses import dataclass
from types import FrameType

import torch
from torch.nn import Module

_LIBRARIES = tuple(os.path.dirname(path) + os.sep for path in (torch.__file__, __file__))


@dataclass
class Place:
    module: str | None  # as in named_modules(); "" for the outermost, None outside any
    module_type: str | None
    source: str | None  # the innermost line outside PyTorch
    is_compiled: bool


class Places:
    def __init__(self) -> None:
        self._names: dict[int, tuple[weakref.ref[Module], dict[int, str]]] = {}

    def _name_in(self, parent: Module, child: Module) -> str | None:
        known, names = self._names.get(id(parent), (None, {}))
        if known is None or known() is not parent or id(child) not in names:
            # A module that is still being made has no members yet.
            members = parent.named_modules() if "_modules" in vars(parent) else ()
            names = {id(module): name for name, module in members}
            self._names[id(parent)] = weakref.ref(parent), names
        return names.get(id(child))

    def _path(self, chain: list[Module]) -> str:
        """Each module is named within the nearest of its callers that holds it."""
        paths = [""]
        for depth, child in enumerate(chain[1:], 1):
            prefix, name = paths[-1], f"<{type(child).__name__}>"
            for caller in reversed(range(depth)):
                if (found := self._name_in(chain[caller], child)) is not None:
                    prefix, name = paths[caller], found
                    break
            paths.append(".".join(filter(None, (prefix, name))))
        return paths[-1]

    def current(self) -> Place:
        chain: list[Module] = []
        source = None
        is_compiled = False
        # Not from this frame, whose own locals would then make a cycle that holds the tensors.
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            code = frame.f_code
            is_compiled |= code.co_name == "compile_wrapper" and "_dynamo" in code.co_filename
            if source is None and not code.co_filename.startswith(_LIBRARIES):
                source = f"{code.co_filename}:{frame.f_lineno}"
            if code.co_varnames[:1] == ("self",):
                owner = frame.f_locals.get("self")
                if isinstance(owner, Module) and not (chain and chain[0] is owner):
                    chain.insert(0, owner)
            frame = frame.f_back
        if not chain:
            return Place(None, None, source, is_compiled)
        return Place(self._path(chain), type(chain[-1]).__name__, source, is_compiled)
