"""The library's failures, as exceptions."""

from typing import ClassVar, NoReturn


class Error(Exception):
    """A failure of the library. `code` is `error.code` of the command line's JSON."""

    __module__ = "halfulp"
    code: ClassVar[str] = "error"


class InvalidError(Error, ValueError):
    """Bad usage or input."""

    __module__ = "halfulp"
    code = "invalid"


class FileError(Error, OSError):
    """A file could not be read or written."""

    __module__ = "halfulp"
    code = "io"


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but cannot be done here."""

    __module__ = "halfulp"
    code = "unsupported"


class LimitError(Error, RuntimeError):
    """The work is over `max_memory`, or a limit of the library."""

    __module__ = "halfulp"
    code = "limit"


class OutOfMemoryError(Error, MemoryError):
    """The system refused memory."""

    __module__ = "halfulp"
    code = "out-of-memory"


class CancelledError(Error):
    """`Job.cancel` stopped the call. Ctrl-C raises KeyboardInterrupt instead."""

    __module__ = "halfulp"
    code = "cancelled"


class DeviceError(Error, RuntimeError):
    """A call of the GPU's driver or libraries failed."""

    __module__ = "halfulp"
    code = "device"


_BY_STATUS = {
    1: InvalidError,
    2: FileError,
    3: UnsupportedError,
    4: LimitError,
    5: OutOfMemoryError,
    6: CancelledError,
    7: DeviceError,
}


def fail(status: int, message: bytes) -> NoReturn:
    """Called by the extension."""
    raise _BY_STATUS.get(status, Error)(message.decode(errors="replace"))
