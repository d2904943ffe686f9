"""The installed library, as a C programmer meets it."""

import os
import re
import subprocess

import pytest
from support.program import PROGRAM, ROOT


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    output_of("meson", "install", "--no-rebuild", "-C", PROGRAM.parent, "--destdir", root)
    return root


def test_the_example_builds_and_runs_against_the_installed_copy(installed, tmp_path):
    (description,) = installed.rglob("halfulp.pc")
    environment = {
        **os.environ,
        "PKG_CONFIG_PATH": str(description.parent),
        "PKG_CONFIG_SYSROOT_DIR": str(installed),
        "LD_LIBRARY_PATH": str(description.parents[1]),
    }
    flags = output_of("pkg-config", "--cflags", "--libs", "halfulp", env=environment).split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    output_of("cc", *strict, ROOT / "golden/examples/mean.c", *flags, "-o", tmp_path / "mean")
    lines = output_of(tmp_path / "mean", env=environment).splitlines()
    assert lines[0] == "correctly rounded: 0.333333343"
    assert lines[1].startswith("rounding: the reduce_mean result 'loop'")
    (program,) = installed.rglob("bin/halfulp")
    assert "conv2d" in output_of(program, "ops")


def test_the_man_page_is_installed_beside_the_program(installed):
    (program,) = installed.rglob("bin/*")
    page = program.parents[1] / "share/man/man1/halfulp.1"
    assert page.read_text().startswith(".TH HALFULP 1")


def test_the_library_exports_the_header_and_nothing_else(installed):
    (header,) = installed.rglob("halfulp.h")
    (library,) = installed.rglob("libhalfulp.so")
    declared = set(re.findall(r"^HU_API [^(]*?(\w+)\(", header.read_text(), re.MULTILINE))
    symbols = output_of("nm", "--dynamic", "--defined-only", library).splitlines()
    assert {line.split()[-1] for line in symbols} == declared
