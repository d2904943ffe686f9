"""The report of a block of PyTorch code."""

from __future__ import annotations

import json
from typing import Any

from halfulp._report import Report

from ._findings import Findings
from ._render import render_page, render_text

_RENDERERS = {
    "text": render_text,
    "json": lambda findings: json.dumps(findings.fields(), indent=2) + "\n",
    "html": render_page,
}


class TorchReport(Report):
    """A Report that grows while its block runs. Each rendering is made when it is first read.

    `verdict` is that of the operators that were judged. `complete` says whether those are all, and
    `passed`, like the report's truth, needs both.
    """

    __module__ = "halfulp.torch"

    def __init__(self) -> None:
        self._findings = Findings()

    def _forget_renderings(self) -> None:
        for name in (*_RENDERERS, "_fields"):
            vars(self).pop(name, None)

    def __getattr__(self, name: str) -> Any:
        if name not in _RENDERERS:
            return super().__getattr__(name)
        vars(self)[name] = rendering = _RENDERERS[name](self._findings)
        return rendering
