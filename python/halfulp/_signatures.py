"""An operator's signature and documentation, from its descriptor. The build runs this file to write
the type stub, so it imports nothing of the package."""

import json
import keyword
import subprocess
import sys
import textwrap
from collections.abc import Mapping
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

_FLAG_TYPES = {
    "switch": "bool | int",
    "integer": "SupportsIndex",
    "integers": "Integers",
    "word": "str",
    "text": "object",
    "real": "SupportsFloat",
    "type": "object",
    "numbers": "object",
}

_STUB_START = """\
from collections.abc import Iterable
from typing import Any, SupportsFloat, SupportsIndex, TypedDict

from typing_extensions import Unpack

Integers = SupportsIndex | Iterable[SupportsIndex]

class _Options(TypedDict, total=False):
    like: str | None
    out_dtype: object
    outputs: int | None
    engine: str | None
    threads: int | None
    max_memory: int | str | None
    progress: Any
    order: object
    seed: int | None
    image_scale: str | None
    image_channels: int | str | None
    sample: int | None
    save_inputs: object
"""


class _Text(str):
    """Shown without quotes."""

    def __repr__(self) -> str:
        return str(self)


def function_name(operator: str) -> str:
    return operator + "_" if keyword.iskeyword(operator) else operator


def _flags(operator: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    return {flag["name"].replace("-", "_"): flag for flag in operator["flags"]}


def _flag_type(flag: Mapping[str, Any]) -> str:
    written = _FLAG_TYPES[flag["kind"]]
    if flag["kind"] == "integers" and flag["words"]:
        written += " | str"
    return written if written == "object" else written + " | None"


def signature_of(operator: Mapping[str, Any], typed: bool = False) -> Signature:
    """A flag's default is None, which leaves it to `like`."""

    def parameter(name: str, kind: Any, annotation: str, optional: bool = False) -> Parameter:
        return Parameter(
            name,
            kind,
            default=None if optional else Parameter.empty,
            annotation=_Text(annotation) if typed else Parameter.empty,
        )

    kind = (
        Parameter.VAR_POSITIONAL if operator["repeats_input"] else Parameter.POSITIONAL_OR_KEYWORD
    )
    inputs = {
        item["name"]: parameter(item["name"], kind, "object", item["optional"])
        for item in operator["inputs"]
    }
    flags = [
        parameter(name, Parameter.KEYWORD_ONLY, _flag_type(flag), optional=True)
        for name, flag in _flags(operator).items()
        if name not in inputs
    ]
    rest = parameter("options", Parameter.VAR_KEYWORD, "Unpack[_Options]")
    return Signature(
        [*inputs.values(), *flags, rest],
        return_annotation=_Text("Any") if typed else Signature.empty,
    )


def _flag_lines(name: str, flag: Mapping[str, Any]) -> list[str]:
    defaults = flag["defaults"]
    usual = defaults.get("torch")
    others = [f'; {value} with like="{key}"' for key, value in defaults.items() if value != usual]
    text = flag["help"] + (f" (default {usual}{''.join(others)})" if usual else "")
    body = textwrap.wrap(text, 88, initial_indent="    ", subsequent_indent="    ")
    return [f"{name} : {flag['value'] or 'bool'}", *body]


def documentation_of(operator: Mapping[str, Any]) -> str:
    summary = operator["summary"]
    lines = [f"{operator['name']}: {summary}", ""]
    lines.append("The result is the exact one, rounded once.")
    if operator["onnx"]:
        lines.append(f'It is ONNX\'s {operator["onnx"]}, whose defaults like="onnx" gives.')
    for count, output in enumerate(operator["outputs"][1:], start=2):
        lines.append(f"outputs={count} adds {output}.")
    lines += ["", "Parameters", "----------"]
    for name, flag in _flags(operator).items():
        lines += _flag_lines(name, flag)
    lines += ["**options", "    like, out_dtype, outputs, engine, threads, max_memory, and so on"]
    return "\n".join(lines)


def stub_of(operators: list[Mapping[str, Any]]) -> str:
    parts = [_STUB_START]
    for operator in operators:
        text = documentation_of(operator).replace("\\", "\\\\").replace('"', '\\"')
        signature = signature_of(operator, typed=True)
        body = textwrap.indent(f'"""{text}\n"""', "    ")
        parts.append(f"def {function_name(operator['name'])}{signature}:\n{body}\n")
    names = [function_name(operator["name"]) for operator in operators]
    # `halfulp.shape` is also the command.
    parts.append(f"__all__ = {[name for name in names if name != 'shape']}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    program, stub = sys.argv[1:]
    listing = json.loads(subprocess.check_output([program, "ops", "--json"]))
    Path(stub).write_text(stub_of(listing["operators"]), encoding="utf-8")
