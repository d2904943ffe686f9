"""Every operator, as a function whose keywords are its flags. `halfulp.NAME` is the same function.

`and`, `or` and `not` are `and_`, `or_` and `not_`.
"""

import builtins
from collections.abc import Callable
from typing import Any

from halfulp._commands import evaluate
from halfulp._descriptors import operators
from halfulp._signatures import documentation_of, function_name, signature_of


def _function_of(name: str) -> Callable[..., Any]:
    def function(*inputs: Any, **options: Any) -> Any:
        return evaluate(name, *inputs, **options)

    function.__name__ = function.__qualname__ = function_name(name)
    function.__doc__ = documentation_of(operators()[name])
    function.__signature__ = signature_of(operators()[name])  # type: ignore[attr-defined]
    return function


_functions = {function_name(name): _function_of(name) for name in operators()}

# `import *` leaves Python's own max, sum, range and so on as they are.
__all__ = [name for name in _functions if not hasattr(builtins, name)]
globals().update(_functions)
