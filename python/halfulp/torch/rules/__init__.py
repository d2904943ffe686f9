"""What each ATen operator means, as formulas over halfulp's operators."""

from . import attention, elementwise, moves, normalizations, resizes, sums
from .table import RULES, Call, Check, Reading, UnjudgedError, checks_of

__all__ = [
    "RULES",
    "Call",
    "Check",
    "Reading",
    "UnjudgedError",
    "attention",
    "checks_of",
    "elementwise",
    "moves",
    "normalizations",
    "resizes",
    "sums",
]
