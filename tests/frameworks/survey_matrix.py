"""The matrix of docs/survey.md. `./dev python tests/frameworks/survey_matrix.py` rewrites it."""

import re
from pathlib import Path

from halfulp import runners, survey

PAGE = Path(__file__).parents[2] / "docs" / "survey.md"
TABLE = re.compile(r"^\| Operator \|.*?\n(?=\n)", re.DOTALL | re.MULTILINE)
COLUMNS = ("exact", "rounding", "imprecise", "wrong", "refused")


def cell(counts):
    assert counts["crashed"] == counts["unchecked"] == 0, "the page has no place for these"
    text = " ".join(str(counts[column] or "·") for column in COLUMNS)
    return f"**{text}**" if counts["wrong"] else text


def table(reports):
    """Operators whose rows are alike share one."""
    rows = {}
    for operator in reports[0].matrix:
        rows.setdefault(tuple(cell(each.matrix[operator]) for each in reports), []).append(operator)
    lines = [
        ["Operator", *(f"{each.framework} {each.version.partition('+')[0]}" for each in reports)],
        ["All", *(cell(each.counts) for each in reports)],
        *([", ".join(operators), *cells] for cells, operators in rows.items()),
    ]
    text = [f"| {' | '.join(line)} |\n" for line in lines]
    return "".join([text[0], "|---" * len(lines[0]) + "|\n", *text[1:]])


def shown(runner):
    """The page's heading for a runner, and its counts by operator."""
    head, _, *rows = (
        line.split("|")[1:-1] for line in TABLE.search(PAGE.read_text())[0].split("\n")
    )
    column, matrix = 1 + runners.NAMES.index(runner), {}
    for row in filter(None, rows[1:]):
        numbers = map(int, row[column].strip("* ").replace("·", "0").split())
        counts = dict(zip(COLUMNS, numbers, strict=True))
        matrix.update(dict.fromkeys(row[0].strip().split(", "), counts))
    return head[column].strip(), matrix


if __name__ == "__main__":
    new = table([survey.run(name) for name in runners.NAMES])
    PAGE.write_text(TABLE.sub(lambda _: new, PAGE.read_text(), count=1))
