"""What reordering does to a sum: `halfulp orders`."""

import os
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from halfulp._binding import bind
from halfulp._descriptors import operators, own_name, refuse_foreign
from halfulp._job import Job
from halfulp._report import Report

# The figures take about as long as all the rest.
_MOST_DRAWN_UNASKED = 100_000


def _is_subject(value: object) -> bool:
    if isinstance(value, str) and own_name(value) in operators():
        return True
    if not isinstance(value, str | os.PathLike):
        return False
    return os.fsdecode(value).lower().endswith(".onnx") or os.path.isdir(value)


def _parts(value: Any) -> Iterator[Any]:
    """Python's numbers count as written, as repr() shows them. NumPy's have their own type."""
    if isinstance(value, list | tuple | range):
        for item in value:
            yield from _parts(item)
    elif isinstance(value, int | float | Decimal) and not hasattr(value, "dtype"):
        yield str(int(value) if isinstance(value, bool) else value)
    else:
        yield value


def orders(subject: Any, /, *inputs: Any, page: bool | None = None, **options: Any) -> Report:
    """Shows what the order of the additions does to a sum.

        hu.orders([0.1, 0.2, 0.3], trace=True)
        hu.orders(array, dtype="e4m3")
        hu.orders("prices.csv", column="net")
        hu.orders("conv2d", x, w, padding=1, at=(0, 3, 5, 5))

    The subject is numbers, an array, a text file, or an operator or a model with its inputs. `page`
    says whether to draw `report.html`; unless given, only lists of over 100,000 numbers go without.
    The other keywords are the flags of `halfulp orders`.
    """
    count = 0
    if _is_subject(subject):
        job = bind("orders", subject, inputs, options).job
    else:
        refuse_foreign("orders", options)
        job = Job("numbers", **options)
        for part in _parts((subject, *inputs)):
            job.add_input(part)
            size = getattr(part, "size", 1)
            count += part.numel() if callable(size) else size
    if page or (page is None and count <= _MOST_DRAWN_UNASKED):
        job.want_page()
    return job.orders()
