"""Reports: the command line's text, its JSON as attributes, and its page."""

import html as markup
import json as json_format
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from halfulp import _native


class Record(dict[str, Any]):
    """A JSON object, whose keys are also attributes."""

    __module__ = "halfulp"
    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no field '{name}', only {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Report:
    """What a command found. The fields of its JSON are attributes, at every depth, as in
    `report.results[0].ulp.max`. It prints as the command line does, and it is true if it passed.

    `text`, `json` and `html` are the three renderings; `html` is empty where there is no page.
    """

    __module__ = "halfulp"

    def __init__(self, text: str, json: str, html: str = "") -> None:
        self.text = text
        self.json = json
        self.html = html

    @cached_property
    def _fields(self) -> Record:
        fields: Record = json_format.loads(self.json, object_pairs_hook=Record)
        return fields

    @property
    def passed(self) -> bool:
        """Whether the command line would exit with 0."""
        fields = self._fields
        for key in ("passed", "equal"):
            if key in fields:
                return bool(fields[key])
        return fields.get("verdict", "exact") in ("exact", "rounding")

    def to_dict(self) -> dict[str, Any]:
        """The JSON, as plain dictionaries and lists."""
        fields: dict[str, Any] = json_format.loads(self.json)
        return fields

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("text", "json", "html"):
            raise AttributeError(name)
        if name in self._fields:
            return self._fields[name]
        raise AttributeError(f"the report has no field '{name}', only {', '.join(self._fields)}")

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.text.removesuffix("\n")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        if not self.html:
            return f"<pre>{markup.escape(str(self))}</pre>"
        # In a frame, since the page's styles would otherwise restyle the notebook.
        return (
            '<iframe title="halfulp report" '
            'style="width:100%;height:44rem;border:0;resize:vertical" '
            f'srcdoc="{markup.escape(self.html)}"></iframe>'
        )


def report_of(texts: "_native.Texts | None") -> Report:
    assert texts is not None
    return Report(*(text.decode(errors="replace") for text in texts))
