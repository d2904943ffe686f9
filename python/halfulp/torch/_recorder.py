"""Judges each operator as it returns, and keeps the finding but no tensor."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import Tensor

from halfulp._errors import Error

from ._judge import Judge, Ruling
from ._place import Places
from ._report import TorchReport
from ._rules import UnjudgedError
from ._tensors import describe, tensors_in
from ._use import Use

# The library's keys that name its own graph, or measure along it.
_DROPPED = ("label", "sample", "node", "tensor", "operator", "error")


def _last_result(ruling: Ruling) -> dict[str, Any]:
    return {k: v for k, v in ruling.report.results[-1].items() if k not in _DROPPED}


def _merge(rulings: list[Ruling], deciding: Ruling) -> dict[str, Any]:
    """The figures are those of the deciding part."""
    fields = {"stretch": None, **_last_result(deciding)}
    finding = deciding.report.summary.partition("'got' ")[2].removesuffix(".")
    fields["finding"] = fields["reason"] if deciding.passed else finding or fields["reason"]
    fields["proven"] = fields["proven"] and (
        not deciding.passed or all(_last_result(ruling)["proven"] for ruling in rulings)
    )
    notes = (ruling.reading.note for ruling in rulings if deciding.passed)
    fields["permitted"] = next(filter(None, notes), None)
    fields["parts"] = len(rulings)
    return fields


class Recorder:
    def __init__(self, report: TorchReport, options: dict[str, Any], heeds_switches: bool) -> None:
        self._report = report
        self._findings = report._findings
        self._judge = Judge(options)
        self._heeds_switches = heeds_switches
        self._places = Places()
        self._outer = threading.local()
        # Autograd runs a backward pass on a thread for each device.
        self._lock = threading.RLock()

    @contextmanager
    def within(self, label: str) -> Iterator[None]:
        before = getattr(self._outer, "label", None)
        self._outer.label = before or label
        try:
            yield
        finally:
            self._outer.label = before

    def _judged(self, use: Use, outputs: list[Tensor]) -> dict[str, Any] | None:
        """None if there is no element to judge. The audit's own trouble never stops the model."""
        try:
            granted = use.permission() if self._heeds_switches else None
            rulings = [self._judge.check(*pair, granted) for pair in use.checks(outputs)]
            if not rulings:
                return None
            deciding = max(rulings, key=lambda ruling: ruling.rank)
            if self._findings.wants_exhibit(deciding.report.verdict):
                shown = self._judge.rule(deciding.reading, deciding.got, with_page=True).report
                self._findings.exhibit = shown.verdict, shown.html
            return _merge(rulings, deciding)
        except UnjudgedError as error:
            reason = str(error)
        except Error as error:
            reason = f"halfulp could not run it: {error}"
        except Exception as error:
            reason = f"halfulp's rule does not cover this use: {type(error).__name__}: {error}"
        return {"verdict": "unchecked", "proven": False, "counted": True, "reason": reason}

    def record(self, use: Use, result: Any) -> None:
        outputs = list(tensors_in(result))
        with self._lock:
            idle = use.idle or ("metadata" if any(y.is_meta for y in outputs[:1]) else None)
            fields = None if idle else self._judged(use, outputs)
            place = self._places.current()
            described = [describe(f"output_{i}", y) for i, y in enumerate(outputs)]
            chief = next(iter(use.chief_inputs() + described), {})
            entry = {
                "operator": use.label,
                "module": place.module,
                "module_type": place.module_type,
                "within": getattr(self._outer, "label", None),
                "source": place.source,
                **{key: chief.get(key) for key in ("device", "memory_format", "strides")},
                "inputs": use.inputs,
                "outputs": described,
            }
            self._findings.was_compiled |= place.is_compiled
            self._findings.add({**entry, **(fields or {"kind": idle or "empty"})})
            self._report._forget_renderings()
