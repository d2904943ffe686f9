"""What nvcc makes of the kernels, and our declarations against its headers. Needs the toolkit."""

import json
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from support.program import PROGRAM, ROOT

NVCC = shutil.which("nvcc")
pytestmark = pytest.mark.skipif(NVCC is None, reason="nvcc is not installed")


@pytest.fixture(scope="module")
def instructions():
    """Each kernel's float instructions. nvcc's own default, to fuse what it may, is left on."""
    command = [
        NVCC,
        f"-I{ROOT}",
        "--ptx",
        "-o",
        "/dev/stdout",
        ROOT / "cuda_check/kernels/kernels.cu",
    ]
    ptx = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    parts = re.split(r"\.entry (\w+)", ptx)[1:]
    arithmetic = re.compile(
        r"\b(?:add|sub|mul|fma|mad|div|rcp|cvt|atom|red)\.[\w.]*f(?:32|64)[\w.]*"
    )
    return {
        name: set(arithmetic.findall(body))
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    }


def test_sequential_multiplies_and_adds_in_forms_that_ptxas_does_not_fuse(instructions):
    assert instructions["hu_sequential"] == {
        "mul.rn.f32",
        "add.rn.f32",
        "div.rn.f32",
        "cvt.rn.f32.s64",
    }


def test_the_other_kernels_use_the_roundings_that_their_orders_state(instructions):
    for kernel in ("hu_fma", "hu_warp_tree", "hu_block_tree"):
        assert instructions[kernel] == {"fma.rn.f32", "add.rn.f32", "div.rn.f32", "cvt.rn.f32.s64"}
    assert instructions["hu_atomic"] in (
        {"fma.rn.f32", "atom.global.add.f32"},
        {"fma.rn.f32", "red.global.add.f32"},
    )
    assert {"fma.rm.f64", "fma.rp.f64", "div.rm.f64", "div.rp.f64"} <= instructions["hu_exact"]
    single = {"mul.rn.f32", "add.rn.f32", "fma.rn.f32", "div.rn.f32", "cvt.rn.f32.s64"}
    assert instructions["hu_replay_float32"] - {"rcp.rn.f32"} == single
    double = {"mul.rn.f64", "add.rn.f64", "div.rn.f64", "cvt.rn.f64.s64"}
    conversions = {"cvt.f64.f32", "cvt.rn.f32.f64"}
    assert instructions["hu_replay_float64"] - {"rcp.rn.f64"} == double | conversions
    assert instructions["hu_gather"] == set()
    assert not any("ftz" in name for kernel in instructions.values() for name in kernel)


def test_the_program_holds_machine_code_and_ptx_and_links_nothing_of_nvidia():
    options = json.loads((PROGRAM.parent / "meson-info" / "intro-buildoptions.json").read_text())
    if {option["name"]: option["value"] for option in options}["cuda"] == "disabled":
        pytest.skip("built with -Dcuda=disabled")
    image = (PROGRAM.parent / "cuda_check" / "kernels.fatbin").read_bytes()
    assert image in PROGRAM.read_bytes()
    entries, offset = set(), struct.unpack_from("<H", image, 6)[0]
    while offset < len(image):
        kind, _, header, size = struct.unpack_from("<HHIQ", image, offset)
        entries.add(({1: "ptx", 2: "sm"}[kind], struct.unpack_from("<I", image, offset + 28)[0]))
        offset += header + size
    assert {("sm", 75), ("sm", 80), ("ptx", min(card for _, card in entries))} <= entries
    linked = subprocess.run(["ldd", PROGRAM], capture_output=True, text=True, check=True).stdout
    assert not re.search("libcu(da|dnn|blas)", linked)


def test_the_driver_is_declared_as_cuda_h_declares_it(tmp_path):
    declared = (ROOT / "cuda_check" / "driver_api.h").read_text()
    constants = re.findall(r"\bHU_(CU\w+) = ", declared)
    assert constants
    (tmp_path / "check.c").write_text(
        # This keeps every version of a function under its exported name.
        "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n"
        '#include "cuda_check/driver_api.h"\n'
        "#define SAME(name, result, parameters) _Static_assert("
        "__builtin_types_compatible_p(__typeof__(name), result parameters), #name);\n"
        "HU_DRIVER_FUNCTIONS(SAME)\n"
        + "".join(
            f'_Static_assert((int)HU_{name} == (int){name}, "{name}");\n' for name in constants
        )
    )
    headers = Path(NVCC).resolve().parents[1] / "include"
    command = ["cc", "-fsyntax-only", f"-I{ROOT}", f"-I{headers}", tmp_path / "check.c"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
