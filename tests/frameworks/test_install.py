"""Each way to install the package works in a clean environment, outside the checkout.

The sdist and the git address are of the last commit. The GPU kernels are left out, to save time.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.program import ROOT

NO_KERNELS = "--config-settings=setup-args=-Dcuda=disabled"
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

USE = """
import sys, numpy as np, halfulp as hu
assert hu.__file__.startswith(sys.prefix), hu.__file__
x = np.float32([2**30, 1, -2**30])
assert hu.reduce_sum(x) == hu.reduce_sum(x, engine="mpfr") == 1
assert hu.audit("neg", x, got=x).verdict == "wrong"
assert isinstance(hu.cast(x, to="bfloat16"), hu.BFloat16Array)
np.savez_compressed("x.npz", x=x)
assert hu.diff("x.npz", x).equal
assert hu.audit("neg", x, got=-x, heatmap="map.png") and hu.load("map.png").ndim == 4
assert hu.golden.make("core", "suite")
print(open("/proc/self/maps").read())
"""

TYPED = """
import numpy as np
import halfulp as hu

x = np.ones((1, 1, 4, 4), np.float32)
y = hu.conv2d(x, x, stride=(2, 1), padding="same", threads=1)
z = hu.max(hu.not_(x), hu.slice(x, starts=[0]), hu.ops.shape(x), hu.shape(x))
report: hu.Report = hu.audit("conv2d", x, x, got=y)
passed: bool = hu.testing.assert_correct("conv2d", x, x, got=y).passed
with hu.torch.audit() as block:
    words: str = block.passed  # error
hu.conv2d(x, x, strides=2)  # error
hu.conv2d(x, x, groups="two")  # error
hu.conv2d(x)  # error
hu.conv3d(x, x)  # error
number: int = hu.shape("conv2d", x, x)  # error
"""


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(folder, *arguments):
    python = folder / "venv" / "bin" / "python"
    return run(sys.executable, "-m", "pip", "--python", python, *arguments, folder=folder)


@pytest.fixture
def clean(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "venv", folder=tmp_path)
    return tmp_path


def check_installed(folder):
    """Returns the files that a process which uses the package has mapped."""
    python, command = (folder / "venv" / "bin" / name for name in ("python", "halfulp"))
    assert re.findall(r"^[\w-]+", pip(folder, "freeze"), re.MULTILINE) == ["halfulp", "numpy"]
    mapped = run(python, "-c", USE, folder=folder)
    words = ["eval", "exp", "normal:2x3", "-o", "y.npy"]
    assert run(command, *words, folder=folder) == "y.npy: float32 [2,3]\n"
    assert run(python, "-m", "halfulp", "--version", folder=folder).startswith("halfulp 0")
    return {Path(line.split(maxsplit=5)[-1]) for line in mapped.splitlines() if " /" in line}


def test_from_the_checkout_with_types(clean):
    pip(clean, "install", "--no-compile", NO_KERNELS, ROOT)
    check_installed(clean)
    (clean / "typed.py").write_text(TYPED)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable=venv/bin/python"]
    found = subprocess.run([*mypy, "typed.py"], cwd=clean, capture_output=True, text=True).stdout
    expected = [str(n) for n, line in enumerate(TYPED.split("\n"), 1) if line.endswith("# error")]
    assert re.findall(r":(\d+): error", found) == expected, found
    followed = [path.read_text() for path in clean.glob(".mypy_cache/*/halfulp/**/*.meta.json")]
    assert followed
    assert not re.search(r'"(onnx|onnxruntime|tensorflow|torch|tvm)"', "".join(followed))


def test_from_git(clean):
    commit = run("git", "rev-parse", "HEAD", folder=ROOT).strip()
    pip(clean, "install", "--no-compile", NO_KERNELS, f"git+file://{ROOT}@{commit}")
    check_installed(clean)


def test_a_wheel_from_the_sdist(clean):
    build = [sys.executable, "-m", "build", "--sdist", "-Csetup-args=-Dcuda=disabled"]
    run(*build, "--outdir", clean, ROOT, folder=clean)
    (sdist,) = clean.glob("*.tar.gz")
    pip(clean, "wheel", "--no-deps", NO_KERNELS, sdist)
    (wheel,) = clean.glob("halfulp-*-abi3-*.whl")
    pip(clean, "install", "--no-compile", wheel)
    check_installed(clean)


def test_the_manylinux_wheel_needs_no_library_of_the_system(clean):
    wheel = Path(run(ROOT / "dev", "wheel", "-Dcuda=disabled", folder=clean).strip())
    shutil.move(wheel, clean)  # it is not one to hand out
    wheel = clean / wheel.name
    assert re.search(r"-abi3-manylinux", wheel.name)
    if (ROOT / "build-wheel" / "prefix" / "conda-meta").exists():
        assert re.search(r"-cp310-.*manylinux_2_17", wheel.name)
    pip(clean, "install", "--no-compile", wheel)
    mapped = check_installed(clean)

    python = clean / "venv" / "bin" / "python"
    script = "import numpy, zipfile, json, inspect; print(open('/proc/self/maps').read())"
    without = run(python, "-c", script, folder=clean)
    added = {path for path in mapped if ".so" in path.name and str(path) not in without}
    ours = {path.name for path in added if path.is_relative_to(clean)}
    assert any(name.startswith("libmpfr") for name in ours)
    others = {path.name for path in added if path.name not in ours and "cpython" not in path.name}
    assert all(re.match(r"lib(dl|m|pthread|rt|z)[.-]", name) for name in others), others

    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (notice,) = (name for name in names if name.endswith("licenses/NOTICE"))
        listed = dict(re.findall(r"^(lib\S+): (\S+)", archive.read(notice).decode(), re.MULTILINE))
    assert not [name for name in names if "__pycache__" in name]
    assert set(listed) == {name[13:] for name in names if name.startswith("halfulp.libs/lib")}
    for package in listed.values():
        assert any(re.search(rf"/licenses/{re.escape(package)}/.", name) for name in names)
