"""What the library says of its operators and options. Nothing here lists either."""

from collections.abc import Iterable
from functools import cache
from itertools import count, takewhile
from typing import NamedTuple, TypeVar

from halfulp import _native
from halfulp._errors import InvalidError
from halfulp._report import Record, report_of

_Subject = TypeVar("_Subject")

JOB_COMMANDS = ("eval", "audit", "gpu", "mark", "orders", "reveal")
SUITE_COMMANDS = ("golden make", "golden verify", "golden check")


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
def _names_by_alias() -> dict[str, str]:
    entries = reversed(operators().values())
    return {name.lower(): item.name for item in entries for name in (item.name, item.onnx) if name}


def own_name(subject: _Subject) -> _Subject | str:
    """An operator's name for ONNX's, or for another spelling that the library takes."""
    if not isinstance(subject, str) or subject in operators():
        return subject
    return _names_by_alias().get(keyword_of(subject.lower()), subject)


@cache
def options(group: str) -> dict[str, Option]:
    """A group of hu_option_at, by keyword."""
    found = takewhile(bool, (_native.option_at(group, index) for index in count()))
    return {
        keyword_of(name): Option(keyword_of(name), value, help)
        for name, value, help in filter(None, found)
    }


def is_option(name: str, groups: Iterable[str]) -> bool:
    """In any spelling that the library takes."""
    keyword = keyword_of(name.lower())
    return any(keyword in options(group) for group in groups)


@cache
def _foreign_options(command: str) -> dict[str, str]:
    family = SUITE_COMMANDS if command.startswith("golden") else JOB_COMMANDS
    owners = {name: other for other in reversed(family) for name in options(other)}
    return {name: other for name, other in owners.items() if name not in options(command)}


def refuse_foreign(command: str, keywords: Iterable[str]) -> None:
    """The options of other commands, which a job or a suite would take and ignore."""
    foreign = _foreign_options(command)
    for name in keywords:
        if owner := foreign.get(keyword_of(name.lower())):
            raise InvalidError(f"{name}= belongs to {owner}, not to {command}")
