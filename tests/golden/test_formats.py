"""The four formats, as their consumers use them."""

import io
import subprocess
import unittest

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.base import Backend, BackendRep
from support import consumers, models
from support.consumers import make_model
from support.models import one_node
from support.naive import Runtime
from support.pages import HOSTILE

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
COMPILERS = ["gcc -std=c99", "clang -std=c99", "g++ -xc++ -std=c++17", "clang++ -xc++ -std=c++17"]


@pytest.fixture
def core(tmp_path_factory):
    return consumers.core(tmp_path_factory)


def listed_files(about):
    """Each with its type and shape."""
    for output in about["outputs"]:
        for one in [output, *output.get("or", [])]:
            yield one["file"], one["dtype"], one["shape"]
            if "limits" in one:
                yield one["limits"], one["dtype"], [2, int(np.prod(one["shape"]))]
    yield from ((one["file"], one["dtype"], one["shape"]) for one in about["inputs"])


def test_all_formats_hold_the_same_tensors(core, tmp_path_factory):
    others = (consumers.core(tmp_path_factory, form) for form in ("onnx", "c"))
    for cases in zip(core, *others, strict=True):
        for npy, pb, raw in zip(*(listed_files(case.about) for case in cases), strict=True):
            wanted = np.load(cases[0].folder / npy[0]).view(npy[1])
            proto = numpy_helper.to_array(onnx.load_tensor(cases[1].folder / pb[0]))
            assert (list(proto.shape), proto.dtype) == (npy[2], wanted.dtype)
            assert wanted.shape == proto.shape
            assert wanted.tobytes() == proto.tobytes() == (cases[2].folder / raw[0]).read_bytes()


def test_the_description_has_the_models_attributes(core):
    for case in core:
        (node,) = onnx.load(case.folder / "model.onnx").graph.node
        assert (case.operator, case.about["operands"]) == (node.op_type, list(node.input))
        assert list(case.about["attributes"]) == [attribute.name for attribute in node.attribute]
        for attribute in node.attribute:
            said = case.about["attributes"][attribute.name]
            value = onnx.helper.get_attribute_value(attribute)
            if isinstance(value, float):
                assert np.float32(said) == value
            elif not isinstance(value, onnx.TensorProto):
                assert said == (value.decode() if isinstance(value, bytes) else value)


def run_onnx_runner(folder, answer):
    """The names of the cases that fail; `answer` gives a case's outputs, by its name."""

    class Prepared(BackendRep):
        def run(self, inputs):
            return answer(current[0], inputs)

    class Ours(Backend):
        @classmethod
        def prepare(cls, model, device):
            return Prepared()

        @classmethod
        def supports_device(cls, device):
            return device == "CPU"

    class Result(unittest.TestResult):
        def startTest(self, test):
            current[:] = [test._testMethodName.removesuffix("_cpu")]
            super().startTest(test)

    current, result = [], Result()
    tests = consumers.documented()["golden_tests"](Ours, folder)
    with np.errstate(all="ignore"):
        unittest.defaultTestLoader.loadTestsFromTestCase(tests).run(result)
    assert result.errors == []
    assert result.testsRun - len(result.skipped) == len(list(folder.glob("*/model.onnx")))
    return {test._testMethodName.removesuffix("_cpu") for test, _ in result.failures}


def test_onnxs_runner_admits_all_that_the_limits_do(core, tmp_path_factory):
    cases = {case.name: case for case in core}

    def at_the_limits(name, inputs):
        case = cases[name]
        assert [x.tobytes() for x in inputs] == [x.tobytes() for x in case.inputs.values()]
        for output, y in zip(case.about["outputs"], case.expected, strict=True):
            if "limits" in output and case.about.get("tolerances_suffice", True):
                low, high = case.load(output, "limits")
                y = np.where(np.arange(y.size) % 2, low, high).reshape(y.shape)
            yield y

    folder = consumers.core(tmp_path_factory, "onnx")[0].folder.parent
    assert run_onnx_runner(folder, lambda *case: list(at_the_limits(*case))) == set()


def test_onnxs_runner_catches_tf32(halfulp):
    rng = np.random.default_rng(0)
    made = one_node("MatMul", *rng.standard_normal((2, 16, 16), np.float32))
    made[0].graph.output[0].type.CopyFrom(made[0].graph.input[0].type)
    case = make_model(halfulp, *made)
    make_model(halfulp, *made, "onnx", "layout")
    for fault, failing in ("", set()), ("tf32-inputs", {case.name}):
        results = Runtime(fault).run(case)
        assert run_onnx_runner(halfulp.folder / "layout", lambda *_, y=results: y) == failing


def compile_and_run(folder, source, compiler="gcc -std=c99", *flags):
    (folder / "bench.c").write_text(source)
    command = [*compiler.split(), *WARNINGS, *flags, "bench.c", "-o", "bench"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return subprocess.run([folder / "bench"], capture_output=True, check=True).stdout


def includes(cases):
    return "#include <stdio.h>\n" + "".join(f'#include "{c.folder}/case.h"\n' for c in cases)


def test_every_header_of_core_holds_its_bytes_and_judges_as_numpy_does(core, tmp_path_factory):
    """In one file, on results that are right, at their limits, and spoilt by one step or many."""
    rng = np.random.default_rng(0)
    folder = tmp_path_factory.mktemp("bench")
    calls, trials, verdicts, tensors = [], io.BytesIO(), [], b""
    for case in core:
        for k, x in enumerate(case.inputs.values()):
            calls.append(f"fwrite({case.name}_input_{k}, 1, {x.nbytes}, stdout);")
            tensors += x.tobytes()
        y = case.expected[0]
        words = y.reshape(-1).view(f"u{y.itemsize}")
        tried = [words, words ^ (np.arange(y.size) == rng.integers(y.size + 1))]
        if "limits" in case.output:
            low, high = case.load(case.output, "limits").view(words.dtype)
            tried += [
                low,
                high + (np.arange(y.size) == 0),
                np.where(rng.random(y.size) < 0.2, high, words),
            ]
        for one in tried:
            got = one.view(y.dtype).reshape(y.shape)
            trials.write(got.tobytes())
            verdicts.append(case.passes([got, *case.expected[1:]]))
        calls.append(f"TRY({case.name}_check_0, {len(tried)}, {y.size}, {y.itemsize})")
    (folder / "trials").write_bytes(trials.getvalue())
    source = f"""{includes(consumers.core(tmp_path_factory, "c"))}
        static uint64_t room[1 << 16];
        static char said[{len(verdicts)}], *next = said;
        #define TRY(check, times, count, size) for (int i = 0; i < times; i++) \\
            *next++ = fread(room, size, count, in) == count && !check((void *)room, count);
        int main(void) {{
            FILE *in = fopen("{folder}/trials", "rb");
            {chr(10).join(calls)}
            fwrite(said, 1, sizeof said, stdout);
        }}"""
    printed = compile_and_run(folder, source)
    assert printed[: len(tensors)] == tensors
    assert list(printed[len(tensors) :]) == verdicts
    assert 0.2 < np.mean(verdicts) < 0.9


NAIVE_KERNEL = """
static long multiply(int broken)
{
    static float y[CASE_output_0_count];
    const int64_t terms = CASE_input_0_shape[1], columns = CASE_input_1_shape[1];
    for (int64_t i = 0; i < CASE_output_0_count; i++) {
        y[i] = 0;
        for (int64_t k = 0; k < terms - (broken == 1 && i == 5); k++)
            y[i] += CASE_input_0[i / columns * terms + k] * CASE_input_1[k * columns + i % columns];
        y[i] += broken == 2 ? (CASE_output_0_high[i] - y[i]) / 2 : 0;
    }
    return CASE_check_0(y, (size_t)(CASE_output_0_count - (broken == 3)));
}

int main(void)
{
    for (int broken = 0; broken < 4; broken++)
        printf("%ld ", multiply(broken));
    return 0;
}
"""


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_naive_kernel_passes_its_header_and_fails_when_broken(
    halfulp, tmp_path_factory, compiler
):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape, np.float32) for shape in [(3, 200), (200, 4)])
    case = make_model(halfulp, *one_node("MatMul", a, b), "c")
    kinds = {
        (one.output["dtype"], one.output["rule"], "or" in one.output, 0 in one.output["shape"]): one
        for one in consumers.core(tmp_path_factory, "c")
    }
    source = includes([case, *kinds.values(), case]) + NAIVE_KERNEL.replace("CASE", case.name)
    assert compile_and_run(halfulp.folder, source, compiler) == b"0 6 -2 -1 "


@pytest.mark.parametrize("compiler", COMPILERS[::3])
def test_names_stay_text_and_nans_keep_their_bits_in_a_header(halfulp, compiler):
    names = [*HOSTILE, '*/ "\\ ??/ \n#error']
    x = np.uint32([0x7FC00000, 0xFFC00001, 0x7F800001, 0x80000000, 1, 0xFF800000]).view(np.float32)
    nodes = [models.node("Identity", ["x"], [name]) for name in names]
    case = make_model(halfulp, models.build(nodes, {"x": x}, names), {"x": x}, "c")
    prints = "".join(f"puts(CASE_output_{k}_name);" for k in range(len(names)))
    body = f"int main(void) {{ {prints} fwrite(CASE_output_0, 4, 6, stdout); }}\n"
    source = includes([case]) + body.replace("CASE", case.name)
    printed = compile_and_run(halfulp.folder, source, compiler)
    assert printed == "".join(name + "\n" for name in names).encode() + x.tobytes()
