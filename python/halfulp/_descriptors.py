"""What the library says of its operators and options. Nothing here lists either."""

from functools import cache
from itertools import count, takewhile
from typing import NamedTuple

from halfulp import _native
from halfulp._report import Record, report_of


class Option(NamedTuple):
    keyword: str
    value: str | None  # what it looks like; None for a switch
    help: str


def keyword_of(flag: str) -> str:
    return flag.replace("-", "_")


@cache
def operators() -> dict[str, Record]:
    """Each operator's entry in `halfulp ops --json`, by name."""
    listing = report_of(_native.describe_operator(_native.context_new(), None))
    return {operator.name: operator for operator in listing.operators}


@cache
def options(group: str) -> dict[str, Option]:
    """A group of hu_option_at, by keyword."""
    found = takewhile(bool, (_native.option_at(group, index) for index in count()))
    return {
        keyword_of(name): Option(keyword_of(name), value, help)
        for name, value, help in filter(None, found)
    }
