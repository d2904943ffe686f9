"""The survey's end of the worker process."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO, Any

from halfulp._errors import FileError, InvalidError, UnsupportedError

_SECONDS_TO_LOAD = 600
_ERRORS = {"invalid": InvalidError, "io": FileError}


class _EndedError(Exception):
    """The worker crashed or hung."""


class Worker:
    """Starts the process when it is needed, and again after a crash."""

    def __init__(self, runner: str, timeout: float) -> None:
        self._runner = runner
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._log: IO[bytes] | None = None
        self._is_fresh = True

    def start(self) -> dict[str, Any]:
        """The framework's title and version."""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # The package may be on a path that this process added for itself.
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        self._process = subprocess.Popen(
            [sys.executable, "-m", "halfulp.survey._worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment,
            start_new_session=True,
        )
        self._is_fresh = True
        try:
            return self._ask({"runner": self._runner}, _SECONDS_TO_LOAD)
        except _EndedError as ended:
            raise UnsupportedError(f"while '{self._runner}' was loaded, {ended}") from None

    def stop(self) -> None:
        if self._process and self._log:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            with suppress(BrokenPipeError), self._log, self._process:
                self._process = None

    def run(self, case: str, results: str) -> dict[str, Any]:
        """Nothing if the results were written; else "refused" or "crashed", with the reason."""
        if not self._process:
            self.start()
        was_fresh, self._is_fresh = self._is_fresh, False
        try:
            return self._ask({"case": case, "results": results}, self._timeout)
        except _EndedError as ended:
            # An earlier case may have damaged the process's memory.
            return {"crashed": str(ended)} if was_fresh else self.run(case, results)

    def _ask(self, request: dict[str, str], seconds: float) -> dict[str, Any]:
        process = self._process
        assert process and process.stdin and process.stdout  # noqa: PT018
        with suppress(BrokenPipeError):
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
        is_in_time = bool(select.select([process.stdout], [], [], seconds)[0])
        line = process.stdout.readline() if is_in_time else b""
        if not line.endswith(b"\n"):
            reason = self._last_words() if is_in_time else f"it gave no result in {seconds:g} s"
            self.stop()
            raise _EndedError(reason)
        answer: dict[str, Any] = json.loads(line)
        if "error" in answer:
            raise _ERRORS.get(answer["code"], UnsupportedError)(answer["error"])
        return answer

    def _last_words(self) -> str:
        assert self._process and self._log  # noqa: PT018
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(self._timeout)
        status = self._process.returncode or 0
        if status < 0 and -status != signal.SIGABRT:
            return f"the process ended with the signal '{signal.strsignal(-status)}'"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 4096))
        lines = self._log.read().decode(errors="replace").splitlines()
        said = [line for line in lines if line.strip() and not line.startswith((" ", "***"))]
        how = "aborted" if status < 0 else f"exited with {status}"
        return f"the process {how}" + (f", after it printed: {said[-1][:300]}" if said else "")
