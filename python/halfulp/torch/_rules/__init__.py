"""What each ATen operator means, as formulas over halfulp's operators."""

from . import attention, elementwise, moves, normalizations, resizes, sums, writes  # noqa: F401
from .nested import NESTED_RULES, Items
from .table import RULES, Call, Check, Reading, UnjudgedError, checks_of

__all__ = [
    "NESTED_RULES",
    "RULES",
    "Call",
    "Check",
    "Items",
    "Reading",
    "UnjudgedError",
    "checks_of",
]
