"""The findings as text and as a page."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from ._findings import FAILING, VERDICTS, Entry, Findings, module_of

_MOST_IN_TEXT = 20
_MOST_ON_PAGE = 2000

_STYLE = """
:root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1b2230;--dim:#5d6879;
--rule:#e0e4ea;--pass:#23599f;--fail:#b64400}
@media(prefers-color-scheme:dark){:root{--page:#14181f;--card:#1d232d;--ink:#e3e8ef;
--dim:#98a3b3;--rule:#313a48;--pass:#8db8f2;--fail:#ffab57}}
body{margin:0;background:var(--page);color:var(--ink);font:15px/1.5 system-ui,sans-serif;
overflow-wrap:anywhere}
main{max-width:1120px;margin:auto;padding:32px 24px}
h1,h2,p{margin:0}h1{font-size:34px;text-transform:capitalize}h1 small{text-transform:none}
h2,summary{font-size:17px;font-weight:600}small,th{color:var(--dim);font-size:13px;font-weight:400}
.lead{font-size:18px;margin:4px 0 16px}.lead::first-letter{text-transform:uppercase}
section{background:var(--card);border:1px solid var(--rule);border-radius:10px;padding:16px 24px;
margin-top:16px;overflow-x:auto}
table{border-collapse:collapse;width:100%;font-size:13px;white-space:nowrap}
th,td{text-align:left;vertical-align:top;padding:4px 16px 4px 0}td:last-child{white-space:normal}
tr+tr{border-top:1px solid var(--rule)}iframe{width:100%;height:46rem;border:0}
.exact,.rounding{color:var(--pass)}.imprecise,.wrong{color:var(--fail);font-weight:700}
.unchecked{color:var(--dim)}
"""


class Table(NamedTuple):
    title: str
    head: tuple[str, ...]
    rows: list[tuple[str, ...]]


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text)


def _listed(values: list[int] | None) -> str:
    return "-" if values is None else f"[{','.join(map(str, values))}]"


def _operators(title: str, entries: list[Entry]) -> Table:
    head = "#", "verdict", "module", "operator", "output", "input", "strides", "finding"
    rows: list[tuple[str, ...]] = [
        (
            str(entry["index"]),
            entry["verdict"],
            module_of(entry),
            entry["operator"],
            " ".join(f"{y['dtype']} {_listed(y['shape'])}" for y in entry["outputs"][:1]),
            entry["memory_format"] or "-",
            _listed(entry["strides"]),
            str(entry.get("finding", entry["reason"])),
        )
        for entry in entries
    ]
    return Table(title, head, rows)


def _tables(findings: Findings) -> Iterator[Table]:
    yield _operators("Failing", findings.having(*FAILING))
    unjudged: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in findings.having("unchecked"):
        unjudged[entry["operator"], entry["reason"]].append(entry)
    yield Table(
        "Not judged",
        ("operator", "calls", "first in", "reason"),
        [(op, str(len(es)), module_of(es[0]), reason) for (op, reason), es in unjudged.items()],
    )
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in findings.results:
        tallies[entry["operator"]][entry["verdict"]] += 1
    seen = [verdict for verdict in VERDICTS if findings.having(verdict)]
    yield Table(
        "By operator",
        ("operator", *seen),
        [(op, *(str(tally[v] or "-") for v in seen)) for op, tally in sorted(tallies.items())],
    )


def _remarks(findings: Findings) -> list[str]:
    kinds = Counter(entry["kind"] for entry in findings.idle)
    idle = ", ".join(f"{kind} {number}" for kind, number in kinds.items())
    return findings.notes() + ([f"Operators that compute nothing: {idle}."] if idle else [])


def _table_text(table: Table) -> Iterator[str]:
    most = None if table.title == "By operator" else _MOST_IN_TEXT
    rows = [table.head, *table.rows[:most]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("", f"{table.title}:")
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
    if left := len(table.rows) + 1 - len(rows):
        yield f"  and {left} more, which report.results has"


def render_text(findings: Findings) -> str:
    lines = [f"{findings.verdict()}: {findings.summary()}"]
    if (deciding := findings.deciding()) and deciding["source"]:
        lines.append(f"It was called from {deciding['source']}.")
    lines += _remarks(findings)
    for table in _tables(findings):
        lines += _table_text(table) if table.rows else ()
    return "".join(_printable(line) + "\n" for line in lines)


def _markup(text: str) -> str:
    return escape(_printable(text))


def _table_html(table: Table) -> str:
    def cell(column: str, text: str) -> str:
        opening = f'<td class="{text}">' if column == "verdict" else "<td>"
        return f"{opening}{_markup(text)}</td>"

    head = "".join(f"<th>{column}</th>" for column in table.head)
    rows = [f"<tr>{''.join(map(cell, table.head, row))}</tr>" for row in table.rows[:_MOST_ON_PAGE]]
    left = len(table.rows) - len(rows)
    more = f"<small>and {left} more, which the JSON has</small>" if left else ""
    return "\n".join((f"<table><tr>{head}</tr>", *rows, f"</table>{more}"))


def render_page(findings: Findings) -> str:
    verdict = findings.verdict()
    aside = " <small>of what was judged</small>" if findings.having("unchecked") else ""
    sections = [
        f"<h2>{table.title}</h2>{_table_html(table)}" for table in _tables(findings) if table.rows
    ]
    if findings.exhibit:
        title = f"The first {verdict} operator"
        frame = f'<iframe title="{title}" srcdoc="{escape(findings.exhibit[1])}"></iframe>'
        sections.insert(1, f"<h2>{title}</h2>{frame}")
    if findings.results:
        every = _table_html(_operators("", findings.results))
        sections.append(f"<details><summary>Every operator</summary>{every}</details>")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f"<title>{verdict}: PyTorch</title><style>{_STYLE}</style></head>\n<body><main>"
        f'<small>halfulp &middot; PyTorch</small><h1 class="{verdict}">{verdict}{aside}</h1>'
        f'<p class="lead">{_markup(findings.summary())}</p>'
        + "".join(f"<p>{_markup(remark)}</p>" for remark in _remarks(findings))
        + "".join(f"<section>{section}</section>\n" for section in sections)
        + "</main></body></html>\n"
    )
