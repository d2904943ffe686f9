"""Audits every operator that PyTorch dispatches, on the inputs that it really got.

with hu.torch.audit() as report:
    model(x)
print(report)
"""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from halfulp._job import Job

from ._report import TorchReport

# By name, so that a user's type checker does not follow `import halfulp` into PyTorch.
try:
    importlib.import_module("torch")
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        "halfulp.torch needs PyTorch: pip install 'halfulp[torch]'", name="torch"
    ) from None
_dispatch = importlib.import_module("._dispatch", __name__)
_recorder = importlib.import_module("._recorder", __name__)

__all__ = ["TorchReport", "audit"]


@contextmanager
def audit(
    *,
    precision: str | None = None,
    accumulate: str | None = None,
    allow: str | Sequence[str] | None = None,
    heed_switches: bool = True,
    engine: str | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
) -> Iterator[TorchReport]:
    """Judges each operator that this thread dispatches within the block, as it returns.

    `precision`, `accumulate` and `allow` are those of `halfulp.audit`, for every operator.
    With `heed_switches`, a product or a convolution may be as imprecise as PyTorch's switches for
    TF32 and 16-bit sums permit, and the report says where that was needed. An operator that needs
    more than `max_memory` is listed as not judged.
    """
    options: dict[str, Any] = {"precision": precision, "accumulate": accumulate, "allow": allow}
    options |= {"engine": engine, "threads": threads, "max_memory": max_memory}
    Job("identity", **options)  # refuses a mistaken option before the model runs
    report = TorchReport()
    recorder = _recorder.Recorder(report, options, heed_switches)
    try:
        with _dispatch.eagerly, _dispatch.Mode(recorder):
            yield report
    except BaseException as error:
        report._findings.interruption = type(error).__name__
        report._forget_renderings()
        raise
