"""The `halfulp` command, and `python -m halfulp`."""

import os
import signal
import sys

from halfulp import _native


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["survey"]:
        from halfulp.survey._command import run_command

        return run_command(arguments[1:])
    # The program starts with the signals as its shell left them, not as Python sets them.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    status = _native.run_program((b"halfulp", *map(os.fsencode, arguments)))
    if arguments == ["--help"]:
        print("\nWith Python, `halfulp survey RUNNER` runs a golden suite through a framework.")
    return status


if __name__ == "__main__":
    sys.exit(main())
