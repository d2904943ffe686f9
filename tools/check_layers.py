"""Checks that each folder includes only itself and those above it, and what Python imports."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = ["oracle/base", "oracle", "ops", "io", "audit", "cuda_check", "golden", "api"]
FRONTS = ["cli", "python", "golden/examples"]  # these use only the public header
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
CORE_IMPORTS = {*sys.stdlib_module_names, "halfulp", "numpy"}


def folder_of(path: str) -> str | None:
    """The innermost layer or front that holds a path."""
    holders = [folder for folder in LAYERS + FRONTS + ["tests"] if path.startswith(folder + "/")]
    return max(holders, key=len, default=None)


def is_allowed(source: str, included: str) -> bool:
    user, used = folder_of(source), folder_of(included)
    if ".." in included:
        return False
    if used is None or used == user:
        return True
    return user in LAYERS and used in LAYERS and LAYERS.index(used) < LAYERS.index(user)


def imports_at_load(path: Path) -> Iterator[str]:
    for statement in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            yield statement.module.partition(".")[0]


def foreign_imports(root: Path) -> list[str]:
    """The package needs only NumPy. Its subfolders may need a framework."""
    return [
        f"{path.relative_to(root).as_posix()} may not import {name}"
        for path in sorted((root / "python" / "halfulp").glob("*.py"))
        for name in imports_at_load(path)
        if name not in CORE_IMPORTS
    ]


def violations(root: Path) -> list[str]:
    sources = {
        path.relative_to(root).as_posix()
        for folder in ["include", *LAYERS, *FRONTS]
        for path in (root / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh")
    }
    return [
        f"{source} may not include {included}"
        for source in sorted(sources)
        for included in INCLUDE.findall((root / source).read_text(encoding="utf-8"))
        if not is_allowed(source, included)
    ] + foreign_imports(root)


if __name__ == "__main__":
    sys.exit("\n".join(violations(ROOT)) or None)
