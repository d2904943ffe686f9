"""Assertions for test suites, with no tolerance to choose."""

from typing import Any

from halfulp._commands import audit
from halfulp._job import Path
from halfulp._report import Report

__all__ = ["VerdictError", "assert_correct", "assert_exact", "assert_passed"]


class VerdictError(AssertionError):
    """A result did not pass. The message is the report, which `report` holds."""

    def __init__(self, report: Report, problem: str = "") -> None:
        super().__init__(report, problem)
        self.report = report
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.problem}{self.report}"


def assert_passed(report: Report) -> Report:
    """Fails unless the verdict is `exact` or `rounding`. What was not judged does not pass."""
    __tracebackhide__ = True
    if not report.passed:
        raise VerdictError(report)
    return report


def assert_correct(subject: Path, /, *inputs: Any, got: Any = None, **options: Any) -> Report:
    """Fails, with the verdict and the cause, unless `got` is what arithmetic of its precision can
    give in some order. The arguments are those of `halfulp.audit`."""
    __tracebackhide__ = True
    return assert_passed(audit(subject, *inputs, got=got, **{"page": False, **options}))


def assert_exact(subject: Path, /, *inputs: Any, got: Any = None, **options: Any) -> Report:
    """Fails unless every element of `got` is the correctly rounded value."""
    __tracebackhide__ = True
    report = assert_correct(subject, *inputs, got=got, **options)
    if report.verdict != "exact":
        raise VerdictError(report, "not exact, but ")
    return report
