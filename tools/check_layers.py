"""Checks that each folder includes only itself and the folders above it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = ["oracle/base", "oracle", "ops", "io", "audit", "cuda_check", "golden", "api"]
FRONTS = ["cli", "python", "golden/examples"]  # these use only the public header
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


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
    ]


if __name__ == "__main__":
    sys.exit("\n".join(violations(ROOT)) or None)
