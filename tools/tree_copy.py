"""A copy of the checkout with a build of its own, in which the tests run as they do here."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOT_COPIED = ("build*", "bundle", "dist", ".venv", ".git", ".*cache", ".mesonpy-*")


class BuildError(Exception):
    """Holds the output of the command that failed."""


def sources_in(tree: Path) -> set[Path]:
    tops = [top for top in tree.iterdir() if not any(top.match(name) for name in NOT_COPIED)]
    return {
        path.relative_to(tree)
        for top in tops
        for path in (top, *top.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }


class TreeCopy:
    """Kept between runs, so that only what has changed is built again."""

    def __init__(self, folder: Path, *options: str) -> None:
        self.folder = folder
        self.options = options

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Waits for any other run that is using the copy."""
        (self.folder / "build").mkdir(parents=True, exist_ok=True)
        with open(self.folder / "build" / "reserved", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def update(self, origin: Path = ROOT, only: str = "") -> None:
        """Makes the files whose paths start with `only` equal to the origin's."""
        self.folder.mkdir(exist_ok=True)
        wanted = sources_in(origin)
        for name in wanted | sources_in(self.folder):
            source, copy = origin / name, self.folder / name
            if not name.as_posix().startswith(only):
                continue
            if name not in wanted:
                copy.unlink()
            elif not copy.exists() or copy.read_bytes() != source.read_bytes():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, copy)  # with the present time, which makes ninja build it

    def build(self, *targets: str) -> None:
        if not (self.folder / "build" / "build.ninja").exists():
            self.run_tool("meson", "setup", "build", *self.options)
        self.run_tool("ninja", "-C", "build", *targets)

    def run_tool(self, *command: str) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BuildError(done.stdout + done.stderr)
        return done.stdout

    @staticmethod
    def pytest(*arguments: str) -> list[str]:
        """The command, for the copy's folder and environment."""
        return [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]

    @staticmethod
    def environment() -> dict[str, str]:
        """Without what would point the tests at another build."""
        elsewhere = ("HALFULP_PROGRAM", "PYTHONPATH")
        return {name: value for name, value in os.environ.items() if name not in elsewhere}
