"""What an audit has found so far, and the JSON of it."""

from __future__ import annotations

from collections import Counter
from typing import Any

Entry = dict[str, Any]

FAILING = ("imprecise", "wrong")
VERDICTS = ("exact", "rounding", "unchecked", *FAILING)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def module_of(entry: Entry) -> str:
    if entry["module"] is None:
        return "outside any module"
    return entry["module"] or f"the {entry['module_type']} itself"


def place_of(entry: Entry) -> str:
    if entry["module"]:
        return f"{entry['operator']} in '{entry['module']}' ({entry['module_type']})"
    return f"{entry['operator']} {'' if entry['module'] is None else 'in '}{module_of(entry)}"


class Findings:
    def __init__(self) -> None:
        self.results: list[Entry] = []
        self.idle: list[Entry] = []
        self.exhibit: tuple[str, str] | None = None  # the deciding operator's verdict and page
        self.was_compiled = False
        self.interruption: str | None = None

    def __len__(self) -> int:
        return len(self.results) + len(self.idle)

    def add(self, entry: Entry) -> None:
        (self.results if "verdict" in entry else self.idle).append({"index": len(self), **entry})

    def wants_exhibit(self, verdict: str) -> bool:
        shown = self.exhibit[0] if self.exhibit else None
        return verdict in FAILING and shown not in (verdict, "wrong")

    def having(self, *verdicts: str) -> list[Entry]:
        return [entry for entry in self.results if entry["verdict"] in verdicts]

    def deciding(self) -> Entry | None:
        """The first wrong operator, else the first imprecise one."""
        return next(iter(self.having("wrong") + self.having("imprecise")), None)

    def verdict(self) -> str:
        """That of the operators that were judged."""
        worst_first = "wrong", "imprecise", "rounding", "exact"
        return next((verdict for verdict in worst_first if self.having(verdict)), "unchecked")

    def notes(self) -> list[str]:
        permitted = Counter(entry.get("permitted") for entry in self.results)
        notes = [
            f"{count(number, 'operator')} passed only because {note}."
            for note, number in permitted.items()
            if note
        ]
        if self.was_compiled:
            notes.append("Code under torch.compile ran eagerly, so no compiled kernel was judged.")
        if self.interruption:
            notes.append(f"The block ended early, with {self.interruption}.")
        return notes

    def summary(self) -> str:
        unjudged = self.having("unchecked")
        judged = len(self.results) - len(unjudged)
        if deciding := self.deciding():
            failing = len(self.having(*FAILING))
            text = (
                f"the first {deciding['verdict']} result is that of {place_of(deciding)}, which "
                f"{deciding['finding']}. Of {count(judged, 'operator')} judged, {failing} "
                f"{'fails' if failing == 1 else 'fail'}"
            )
        elif judged:
            which = "the one operator judged is" if judged == 1 else f"all {judged} operators"
            how = "correctly rounded" if self.verdict() == "exact" else "right but for rounding"
            text = f"{which} {how}" if judged == 1 else f"{which} judged are {how}"
        else:
            text = "no operator was judged"
        if permitted := sum(bool(entry.get("permitted")) for entry in self.results):
            text += f"; {permitted} passed only at a lower precision that PyTorch uses"
        if unjudged:
            text += (
                f"; {len(unjudged)}{' more' if judged else ''} could not be judged, "
                f"{'namely' if len(unjudged) == 1 else 'the first being'} {place_of(unjudged[0])}"
            )
        return text + "."

    def fields(self) -> dict[str, Any]:
        deciding, unjudged = self.deciding(), self.having("unchecked")
        complete = not unjudged and not self.interruption
        return {
            "schema": 1,
            "verdict": self.verdict(),
            "complete": complete,
            "passed": complete and self.verdict() in ("exact", "rounding"),
            "summary": self.summary(),
            "first_failing": deciding["module"] if deciding else None,
            "deciding": deciding,
            "counts": {verdict: len(self.having(verdict)) for verdict in VERDICTS},
            "notes": self.notes(),
            "results": self.results,
            "unjudged": unjudged,
            "idle": self.idle,
        }
