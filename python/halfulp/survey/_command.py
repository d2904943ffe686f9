"""`halfulp survey`."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from halfulp._descriptors import options
from halfulp._errors import Error, InvalidError
from halfulp.runners import NAMES
from halfulp.survey import run

_EXIT_CODES = {"exact": 0, "rounding": 0, "imprecise": 1, "wrong": 1, "unchecked": 3}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidError(message)


def _parser() -> _Parser:
    parser = _Parser(
        "halfulp survey",
        description="Run a golden suite through a framework, and judge every result.",
        epilog="Exit code: 0 nothing failed, 1 a case failed or crashed, 2 bad usage, 3 the "
        "framework is missing or nothing was judged.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("runner", metavar="RUNNER", help=f"{', '.join(NAMES)}, or your own as MODULE:FUNCTION")
    add(
        "--suite",
        metavar="SUITE",
        default="core",
        help="core (the default), full, a suite file, or a model",
    )
    add("--input", dest="inputs", metavar="SOURCE", action="append", default=[], help="of a model")
    add("--only", metavar="GLOB", action="append", help="these cases or operators; may be repeated")
    add("--shard", metavar="I/N", help="one of N parts of the suite")
    add("-o", "--output", metavar="DIR", help="keep the cases and the results in this new folder")
    add("--timeout", metavar="SECONDS", type=float, default=60, help="for a case; 60 unless given")
    for option in options("context").values():
        add(f"--{option.keyword.replace('_', '-')}", metavar=option.value, help=option.help)
    add("--json", action="store_true", help="print one JSON object, for errors too")
    return parser


def _show_progress(stage: str, done: float) -> None:
    print(f"\r{stage} {done:4.0%}\033[K\r", end="", file=sys.stderr, flush=True)


def run_command(arguments: Sequence[str]) -> int:
    arguments = [word for word in arguments if word != "--json=false"]
    arguments = ["--json" if word == "--json=true" else word for word in arguments]
    wants_json = "--json" in arguments
    is_watched = sys.stderr.isatty()
    # So that the worker and the temporary folder go too.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        given = vars(_parser().parse_args(arguments))
        del given["json"]
        if ":" in given["runner"]:
            sys.path.append(os.getcwd())
        report = run(**given, progress=_show_progress if is_watched else None)
    except Error as error:
        if wants_json:
            print(json.dumps({"schema": 1, "error": {"code": error.code, "message": str(error)}}))
        print(f"halfulp: {error}", file=sys.stderr)
        return 2 if error.code in ("invalid", "io") else 3
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        print("\033[K" if is_watched else "", end="", file=sys.stderr, flush=True)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    print(report.json if wants_json else report.text, end="")
    return _EXIT_CODES[report.verdict]
