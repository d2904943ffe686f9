"""From a verdict on each case to the matrix and the groups of failures."""

import json
from collections import Counter, defaultdict
from typing import Any

from halfulp._report import Report

COLUMNS = ("exact", "rounding", "imprecise", "wrong", "refused")
RARE_COLUMNS = ("crashed", "open", "unchecked")
_FAILING = ("wrong", "crashed", "imprecise")
_FROM_ENTRY = ("name", "operator", "opset", "dtype", "data", "flags", "inputs")

Case = dict[str, Any]


def case_of(entry: Case, checked: Case, answer: Case) -> Case:
    """Joins a case's entry in the manifest, its check, and what the worker said of it."""
    if answer:
        ((outcome, reason),) = answer.items()
    else:
        outcome = {"open": "open", "unreadable": "wrong"}.get(checked["status"], "")
        outcome = outcome or checked["verdict"]
        reason = checked["reason"]
    causes = [] if answer else [cause for cause in checked["causes"] or [] if cause["fails"]]
    return {
        **{key: entry.get(key) for key in _FROM_ENTRY},
        "size": checked["size"],
        "outcome": outcome,
        "reason": reason,
        "causes": [cause["id"] for cause in causes],
        "command": checked["command"],
    }


def _groups(cases: list[Case]) -> list[Case]:
    """A lack of precision is one fault in all operators. Any other belongs to its operator."""
    members = defaultdict(list)
    for case in (case for case in cases if case["outcome"] in _FAILING):
        cause = case["causes"][0] if case["causes"] else ""
        operator = "" if cause and case["outcome"] == "imprecise" else case["operator"]
        members[_FAILING.index(case["outcome"]), operator, cause].append(case)
    return [
        {
            "outcome": _FAILING[rank],
            "cause": cause or None,
            "operators": sorted({case["operator"] for case in group}),
            "cases": [case["name"] for case in group],
            "opsets": sorted({case["opset"] for case in group}),
            "dtypes": sorted({case["dtype"] for case in group if case["dtype"]}),
            "smallest": min(group, key=lambda case: (case["size"], case["name"])),
        }
        for (rank, _, cause), group in sorted(members.items())
    ]


def _counts(cases: list[Case]) -> dict[str, int]:
    found = Counter(case["outcome"] for case in cases)
    return {column: found[column] for column in COLUMNS + RARE_COLUMNS}


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _summary(fields: Case) -> str:
    counts = fields["counts"]
    failing = sum(counts[outcome] for outcome in _FAILING)
    who = " ".join(filter(None, (fields["framework"], fields["version"])))
    total = _count(sum(counts.values()), "case")
    text = f"{who} passes {counts['exact'] + counts['rounding']} of {total}"
    if failing:
        text += f", fails {failing} in {_count(len(fields['failures']), 'group')}"
    return f"{text}, and refuses {counts['refused']}."


def _matrix_lines(fields: Case) -> list[str]:
    columns = [*COLUMNS, *(column for column in RARE_COLUMNS if fields["counts"][column])]
    rows = {"operator": {column: column for column in columns}, **fields["matrix"]}
    rows["all"] = fields["counts"]
    width = max(map(len, rows))
    return [
        name.ljust(width) + "".join(f"{row[c] or '.':>{len(c) + 2}}" for c in columns)
        for name, row in rows.items()
    ]


def _call_text(case: Case) -> str:
    inputs = [f"{kind} {json.dumps(shape)}" for kind, shape in (case["inputs"] or {}).values()]
    flags = [f"{name}={json.dumps(value)}" for name, value in (case["flags"] or {}).items()]
    return "; ".join(part.replace(", ", ",") for part in [*inputs, " ".join(flags)] if part)


def _group_lines(group: Case) -> list[str]:
    smallest = group["smallest"]
    cause = "" if group["outcome"] == "crashed" else f", {group['cause'] or 'no cause found'}"
    opsets = ", ".join(map(str, group["opsets"]))
    return [
        "",
        f"{group['outcome']}{cause}: {_count(len(group['cases']), 'case')} "
        f"of {', '.join(group['operators'])} (opset {opsets}; {', '.join(group['dtypes'])})",
        f"  smallest  {smallest['name']}",
        f"  call      {_call_text(smallest)}",
        f"  finding   {smallest['reason']}",
        *([f"  again     {smallest['command']}"] if smallest["command"] else []),
    ]


def _unjudged_lines(fields: Case) -> list[str]:
    """Refusals are usual, and are explained only where there is nothing else."""
    outcome = "unchecked" if fields["counts"]["unchecked"] else "refused"
    cases = [case for case in fields["cases"] if case["outcome"] == outcome]
    if not cases or (outcome == "refused" and fields["verdict"] != "unchecked"):
        return []
    head = f"{outcome}: {_count(len(cases), 'case')}"
    return ["", head, f"  first     {cases[0]['name']}", f"  reason    {cases[0]['reason']}"]


def report_of(about: Case, cases: list[Case]) -> Report:
    counts = _counts(cases)
    outcomes = {outcome for outcome, count in counts.items() if count}
    outcomes |= {"wrong"} if counts["crashed"] else set()
    worst_first = ("wrong", "imprecise", "unchecked", "rounding", "exact")
    verdict = next((outcome for outcome in worst_first if outcome in outcomes), "unchecked")
    fields: Case = {"schema": 1, "verdict": verdict, "summary": "", **about, "counts": counts}
    fields["matrix"] = {
        operator: _counts([case for case in cases if case["operator"] == operator])
        for operator in sorted({case["operator"] for case in cases})
    }
    fields.update(failures=_groups(cases), cases=cases)
    fields["summary"] = _summary(fields)
    lines = [f"{verdict}: {fields['summary']}", "", *_matrix_lines(fields)]
    lines += [line for group in fields["failures"] for line in _group_lines(group)]
    lines += _unjudged_lines(fields)
    printable = ("".join(c if c.isprintable() else "\ufffd" for c in line) for line in lines)
    return Report("\n".join(printable) + "\n", json.dumps(fields, indent=1) + "\n")
