"""Reads what --help prints."""

import re

COMMANDS = [
    *("eval", "audit", "gpu", "orders", "shape", "diff", "mark", "ops"),
    *(f"golden {action}" for action in ("make", "verify", "check", "merge")),
]


def items_of(text, title):
    """Each term under the heading that starts with `title`, and its meaning."""
    lines = re.search(rf"^{title}.*:\n((?:.+\n)+)", text, re.MULTILINE)[1]
    items = re.findall(r"^  (\S+(?: [^ \n]+)?)\s{2,}(.+\n(?:   .+\n)*)", lines, re.MULTILINE)
    assert len(items) == len(re.findall(r"^  \S", lines, re.MULTILINE))
    return [(term, " ".join(meaning.split())) for term, meaning in items]
