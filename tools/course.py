"""Makes the course's notebook and figures from docs/course.md, by running its examples.

The page's prose becomes Markdown cells, each command a `!` cell, each `pycon` block a cell of
Python, and each figure a cell that shows the file which the command before it wrote.
"""

import argparse
import contextlib
import doctest
import io
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FIGURES = "images/course/"
PART = re.compile(
    r"^```(?P<kind>console|pycon)\n(?P<block>.*?)^```$"
    rf"|^!\[(?P<caption>[^\]]*)\]\({FIGURES}(?P<figure>[^)]*)\)$",
    re.DOTALL | re.MULTILINE,
)
SETUP = "from IPython.display import SVG"


@dataclass
class Cell:
    kind: str  # markdown, shell, python or figure
    source: str
    figure: str = ""
    caption: str = ""


def prose(text: str) -> Iterator[Cell]:
    for section in re.split(r"^(?=## )", text, flags=re.MULTILINE):
        if section.strip():
            yield Cell("markdown", section.strip())


def cells_of(page: str) -> Iterator[Cell]:
    end = 0
    setup = SETUP + "\n\n"
    for part in PART.finditer(page):
        yield from prose(page[end : part.start()])
        end = part.end()
        if part["kind"] == "console":
            for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", part["block"], re.MULTILINE):
                yield Cell("shell", "!" + command)
        elif part["kind"] == "pycon":
            examples = doctest.DocTestParser().get_examples(part["block"])
            source = "".join(example.source for example in examples)
            # A blank line follows the imports, as the formatter wants.
            yield Cell("python", re.sub(r"\A((?:import .*\n)+)", r"\1\n", source).strip())
        else:
            source = f'{setup}SVG(filename="{part["figure"]}")'
            yield Cell("figure", source, part["figure"], part["caption"])
            setup = ""
    yield from prose(page[end:])


def lines(text: str) -> list[str]:
    return text.splitlines(keepends=True)


def outputs_of(cell: Cell, names: dict[str, Any]) -> list[dict[str, Any]]:
    """Runs a cell in the current folder."""
    if cell.kind == "figure":
        drawing = Path(cell.figure).read_text(encoding="utf-8")
        data = {"image/svg+xml": lines(drawing), "text/plain": [cell.caption]}
        return [{"output_type": "display_data", "metadata": {}, "data": data}]
    if cell.kind == "shell":
        done = subprocess.run(cell.source[1:], shell=True, capture_output=True, encoding="utf-8")
        # 1 is a finding, such as that two results differ.
        if done.returncode not in (0, 1):
            raise SystemExit(f"{cell.source[1:]}\n{done.stderr}")
        text = done.stdout
    else:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(cell.source, names)
        text = printed.getvalue()
    return [{"output_type": "stream", "name": "stdout", "text": lines(text)}] if text else []


def notebook_of(cells: list[Cell]) -> dict[str, Any]:
    entries = []
    names: dict[str, Any] = {}
    count = 0
    for number, cell in enumerate(cells):
        entry = {"cell_type": "markdown", "id": f"cell-{number}", "metadata": {}}
        code: dict[str, Any] = {}
        if cell.kind != "markdown":
            count += 1
            outputs = outputs_of(cell, names)
            code = {"cell_type": "code", "execution_count": count, "outputs": outputs}
        entries.append({**entry, **code, "source": lines(cell.source)})
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    return {"cells": entries, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=ROOT / "docs", help="in place of docs/")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "halfulp")
    arguments = parser.parse_args()
    into = arguments.into.resolve()
    os.environ["PATH"] = f"{arguments.program.resolve().parent}{os.pathsep}{os.environ['PATH']}"
    cells = list(cells_of((ROOT / "docs" / "course.md").read_text(encoding="utf-8")))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        notebook = json.dumps(notebook_of(cells), indent=1, ensure_ascii=False, sort_keys=True)
        files = {FIGURES + c.figure: Path(c.figure).read_bytes() for c in cells if c.figure}
        os.chdir(ROOT)
    for name, contents in {**files, "course.ipynb": f"{notebook}\n".encode()}.items():
        (into / name).parent.mkdir(parents=True, exist_ok=True)
        (into / name).write_bytes(contents)


if __name__ == "__main__":
    main()
