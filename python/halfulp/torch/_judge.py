"""Has the library judge a result against a rule's formulas."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from torch import Tensor

from halfulp._job import Job
from halfulp._report import Report

from ._findings import VERDICTS
from ._formula import Formula, Settled, Term, cast
from ._rules import Check, Reading
from ._switches import Permission


@dataclass
class Ruling:
    reading: Reading
    got: Tensor
    report: Report

    @property
    def rank(self) -> int:
        return VERDICTS.index(self.report.verdict)

    @property
    def passed(self) -> bool:
        return self.report.passed


class Judge:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._limits = {
            k: v for k, v in options.items() if k in ("engine", "threads", "max_memory")
        }

    def _settle(self, term: Term | None) -> Term | None:
        if not isinstance(term, Settled):
            return term
        job = self._job(term, self._limits)
        job.compute()
        value: Tensor = job.output(like=Tensor()).clone()
        return value

    def _job(self, formula: Formula, options: dict[str, Any]) -> Job:
        """One operator by itself gets the stricter rules of an operator, and its causes."""
        inputs = [self._settle(term) for term in formula.inputs]
        while inputs[-1] is None:
            inputs.pop()
        if not all(isinstance(term, Tensor) for term in inputs):
            job = Job(None, **options)
            self._add(job, formula, {}, True)
            return job
        job = Job(formula.name, **formula.flags, **options)
        for tensor in inputs:
            job.add_input(tensor)
        return job

    def _add(self, job: Job, term: Term, names: dict[int, str], is_last: bool = False) -> str:
        """Puts a term into the job's graph, once, and gives its name there."""
        if id(term) in names:
            return names[id(term)]
        if isinstance(term, Formula) and (is_last or not isinstance(term, Settled)):
            inputs = [None if x is None else self._add(job, x, names) for x in term.inputs]
            names[id(term)] = name = f"{term.name}_{len(names)}"
            job.add_node(term.name, name, *inputs, **term.flags)
        else:
            names[id(term)] = name = f"input_{len(names)}"
            job.add_input(self._settle(term), name)
        return name

    def rule(self, reading: Reading, got: Tensor, with_page: bool = False) -> Ruling:
        formula = cast(reading.formula, got.dtype)
        assert isinstance(formula, Formula)
        job = self._job(formula, {**self._options, **reading.declared})
        job.add_got(got)
        if with_page:
            job.want_page()
        return Ruling(reading, got, job.audit())

    def check(self, check: Check, got: Tensor, permission: Permission | None) -> Ruling:
        """The first reading that passes, or else the best. A lower precision is granted only to a
        result that needs it, and that a lower precision can account for."""
        readings = [r if isinstance(r, Reading) else Reading(r) for r in check.readings]
        if permission:
            readings.append(
                replace(readings[0], declared=permission.declared, note=permission.note)
            )
        best = self.rule(readings[0], got)
        for reading in readings[1:]:
            if best.passed:
                break
            if (reading.declared or reading.note) and best.report.verdict != "imprecise":
                continue
            best = min(best, self.rule(reading, got), key=lambda ruling: ruling.rank)
        return best
