"""A setting of the whole process, for calls that may overlap on several threads."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack


class Shared:
    """Enters a context with the first call, and leaves it with the last. If each call saved and
    restored the setting, one that ended out of turn would leave it changed for good."""

    def __init__(self, setting: Callable[[], AbstractContextManager[object]]) -> None:
        self._setting = setting
        self._lock = threading.Lock()
        self._calls = 0
        self._entered = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._calls == 0:
                self._entered.enter_context(self._setting())
            self._calls += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._calls -= 1
            if self._calls == 0:
                self._entered.close()
