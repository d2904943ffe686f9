"""The manual's pages, blocks and commands, and a folder with the files that the commands name."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from support.models import one_node
from support.order_files import order_file
from support.program import PROGRAM, ROOT
from support.shim import on_shim

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = ROOT / "golden" / "examples"

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
_WITH_THEIR_OWN_TESTS = ("console", "python", "pycon", "c", "json")
_SUBCOMMAND = r"(?:golden (?:make|verify|check|merge)|eval|audit|gpu|orders|shape|diff|mark|ops)"
_PROGRAMS = (
    "halfulp|python3?|pip|pytest|sudo|apt|apt-get|sh|bash|git|make|meson|ninja|cc|gcc|clang|nvcc|"
    "man|chromium|polygraphy|trtexec|ulimit|docker|curl"
)
# A program of those, or the path of one, and at least one argument; or any use of ./dev and CI.
_COMMAND = re.compile(
    rf"(?:[A-Z_]+=\S+ )*(?:(?:{_PROGRAMS}|\.?[a-z-]*/[\w./-]+) \S|\./dev |\.ci/|build/tests/)"
)


def blocks(text, *languages):
    return [block for block in _BLOCK.findall(text) if block[0] in languages]


def commands_of(text):
    """Those in a shell's block, in a plain block and in the running text."""
    spans = re.findall(r"`([^`]+)`", _BLOCK.sub("", text))
    for span in (" ".join(span.replace("\\|", "|").split()) for span in spans):
        if re.match(rf"{_SUBCOMMAND} \S", span):
            yield f"halfulp {span}"
        elif _COMMAND.match(span):
            yield span
    for language, block in _BLOCK.findall(text):
        joined = re.sub(r"\\\n|(?<!\S)# .*", "", block)  # and without comments
        lines = filter(None, map(str.strip, joined.splitlines()))
        if language in ("", "text"):
            yield from filter(_COMMAND.match, lines)
        elif language not in _WITH_THEIR_OWN_TESTS:
            yield from lines


def commands():
    return sorted({command for page in PAGES for command in commands_of(page.read_text())})


def mention_in(command):
    """The subcommand and the flags, where that is all: such a text names them, and runs nothing."""
    found = re.fullmatch(rf"halfulp ({_SUBCOMMAND})((?: --[\w-]+)*)", command)
    return (found[1], found[2].split()) if found and found[1] != "ops" else None


def furnish(folder):
    """Small files under the names that the manual uses. Its GPU is the host shim."""
    halfulp = on_shim(folder)
    for name in ("golden", "docs/images", "project/.venv", "bin"):
        (folder / name).mkdir(parents=True)
    (folder / "golden/examples").symlink_to(EXAMPLES)
    (folder / "bin/halfulp").symlink_to(PROGRAM)
    for name in ("x.npy", "suite.json", "model/model.onnx", "model/image.npy"):
        shutil.copy(EXAMPLES / name, folder)
    for file in (PROGRAM.parent / "tests/cuda_check/vendor").glob("*.stand-in"):
        shutil.copy(file, folder / "project/.venv" / file.stem)
    halfulp.save("w.npy", np.ones((4, 24, 3, 3), np.float32))
    (folder / "prices.csv").write_text("item,net\nbread,2.10\nmilk,0.95\n")
    (folder / "known.txt").write_text("# none\n")
    model, inputs = one_node("ReduceMean", np.ones((1, 768), np.float32), np.int64([1]))
    onnx.save(model, folder / "gpt2.onnx")
    np.savez(folder / "inputs.npz", **inputs)
    (folder / "mean768.json").write_text(json.dumps(order_file(768, "0:768")))
    made = halfulp("golden", "make", "model.onnx", "image.npy", "-o", "made")
    assert made.returncode == 0, made.stderr
    shutil.copytree(folder / "made", folder / "results")


def run_in_shell(command, folder, on_the_shim=True):
    """`python` is this one. $ROOT is the checkout. $FOLDER is `folder`, and replaces $HOME."""
    path = [folder / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    environment = {
        **os.environ,
        **(on_shim(folder).environment if on_the_shim else {}),
        "PATH": os.pathsep.join(map(str, path)),
        "PYTHONPATH": str(ROOT / "build" / "python"),
        "HALFULP_CUDA_LIBS": str(folder / "project/.venv"),
        "ROOT": str(ROOT),
        "FOLDER": str(folder),
    }
    return subprocess.run(
        ["bash", "-ec", command.replace("$HOME", "$FOLDER")],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
