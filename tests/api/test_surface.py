"""What is public is what surface.txt lists, and that is kept for good."""

import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
import types
from pathlib import Path

import halfulp as hu
import pytest
from halfulp.survey._command import _parser
from support.help import COMMANDS, items_of
from support.program import ROOT

LIST = Path(__file__).with_name("surface.txt")
EXAMPLES = ROOT / "golden" / "examples"
MODEL = "examples/model/model.onnx examples/model/image.npy"
POOL = "avg_pool2d examples/x.npy --kernel 3 --stride 2 --ceil-mode"
LAYERS = "examples/model/layers.npz"

# Between them, a command's runs fill the keys that can be null.
RUNS = {
    "eval": [f"{POOL} -o y.npy --at 0,0,0,0", f"{POOL} -o y.npy --order sequential"],
    "audit": [
        f"{POOL} --got examples/onnxruntime.npy --at 0,0,0,0",
        f"{POOL} --got examples/torch.npy --order pairwise",
        f"{POOL} --got examples/torch.npy --got y.npy",
        "exp normal:4 --got normal:4",
        f"{MODEL} --got {LAYERS} --extract failing",
    ],
    "orders": ["1e8 1 -1e8 --trace", POOL],
    "shape": [POOL, MODEL],
    "diff": ["examples/torch.npy examples/onnxruntime.npy"],
    "mark": ["examples/model/model.onnx -o marked.onnx"],
    "ops": ["conv2d", "nothing"],
    "golden make": ["core --only IsNaN -o cases"],
    "golden verify": ["cases"],
    "golden check": ["cases --got examples"],
}
NOT_KEPT = re.compile(r"(tiers|cpu)\b")


def header():
    text = (ROOT / "include" / "halfulp.h").read_text()
    text = re.sub(r'/\*.*?\*/|^#[^\n]*|^extern "C" \{|^\}$', "", text, flags=re.DOTALL | re.M)
    for statement in re.findall(r"((?:[^;{]|\{[^}]*\})+);", " ".join(text.split())):
        if enum := re.match(r" ?typedef (enum \w+) \{(.*)\}", statement):
            yield from ((f"C {enum[1]}", value.strip()) for value in enum[2].split(","))
        else:
            yield "C", statement.replace("HU_API", "").strip()


def command_line(halfulp):
    overview = halfulp("--help").stdout
    common = [term for term, _ in items_of(overview, "Flags")]
    for title in ("Flags", "Environment", "Exit codes"):
        yield from ((title.lower(), term) for term, _ in items_of(overview, title))
    for command in COMMANDS:
        text = halfulp(*command.split(), "--help").stdout
        flags = [term for term, _ in items_of(text, "Flags") if term not in common]
        yield from ((f"command {command}", item) for item in [text.splitlines()[0], *flags])
    flags = re.findall(r"(?<=\[)-[^]]+", _parser().format_usage())
    yield from (("command survey", flag) for flag in flags)
    refusal = halfulp.error("audit", "exp", "--allow", "?")
    yield from (("causes", cause) for cause in refusal.partition("causes ")[2].split(", "))


def operators():
    for name, about in hu.operators().items():
        inputs = " ".join(f"[{item.name}]" if item.optional else item.name for item in about.inputs)
        ends = f"{inputs}{'...' * about.repeats_input} -> {' '.join(about.outputs)}".strip()
        yield f"operator {name}", f"{ends}, as {about.onnx}" if about.onnx else ends
        for flag in about.flags:
            defaults = " ".join(f"{like}={value}" for like, value in flag.defaults.items())
            yield (
                f"operator {name}",
                " ".join(filter(None, [f"--{flag.name}", flag.value, defaults])),
            )


def keys_of(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from keys_of(item, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from keys_of(item, path)
    yield path


def json_keys(halfulp):
    (halfulp.folder / "examples").symlink_to(EXAMPLES)
    for command, runs in RUNS.items():
        reports = [halfulp.json(*command.split(), *run.split()) for run in runs]
        for key in sorted(set(keys_of(reports)) - {"", "exit"}):
            if not NOT_KEPT.match(key):
                yield f"JSON of {command}", key


def described(name, value):
    if not inspect.isroutine(value):
        return name
    signature = inspect.signature(value)
    bare = [item.replace(annotation=item.empty) for item in signature.parameters.values()]
    return f"{name}{inspect.Signature(bare)}"


def members(kind):
    """With what it inherits from the package's own classes."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("halfulp")]
    for name in sorted({name for base in own for name in vars(base)}):
        if not name.startswith("_") or name in ("__init__", "__call__", "__bool__"):
            value = getattr(kind, name)
            yield f"code = {value!r}" if name == "code" else described(name, value)
    bases = [base.__name__ for base in kind.__mro__[1:-1] if not base.__name__.startswith("_")]
    yield from (
        f"subclass of {base}" for base in bases if base not in ("BaseException", "Exception")
    )


def python_names(name):
    module = importlib.import_module(name)
    for item in dir(module) if module is hu else module.__all__:
        if item in hu._MODULES:
            continue
        value = getattr(module, item)
        yield f"Python {name}", described(item, value)
        if inspect.isclass(value):
            yield from ((f"Python {name}.{item}", line) for line in members(value))


def python():
    found = pkgutil.iter_modules(hu.__path__)
    modules = sorted({each.name for each in found if not each.name.startswith("_")})
    yield from (("Python modules", name) for name in modules)
    # halfulp itself has all the functions of ops.
    for name in ["halfulp", *(f"halfulp.{name}" for name in modules if name != "ops")]:
        yield from python_names(name)


def listed():
    blocks = re.findall(r"^(\w.*)\n((?:  .+\n)+)", LIST.read_text(), re.MULTILINE)
    return [(heading, line.strip()) for heading, lines in blocks for line in lines.splitlines()]


def text_of(pairs):
    blocks = {}
    for heading, item in pairs:
        blocks[heading] = blocks.get(heading, f"\n{heading}\n") + f"  {item}\n"
    return "".join(blocks.values())


def without(pairs, others):
    others = set(others)
    return [pair for pair in pairs if pair not in others]


@pytest.fixture
def torchless(monkeypatch):
    """Lets halfulp.torch be imported without PyTorch, and forgets that import afterwards."""
    for name in ("torch", "halfulp.torch._dispatch", "halfulp.torch._recorder"):
        monkeypatch.setitem(sys.modules, name, sys.modules.get(name, types.ModuleType(name)))
    was_imported = "halfulp.torch" in sys.modules
    yield
    if not was_imported:
        sys.modules.pop("halfulp.torch", None)
        vars(hu).pop("torch", None)


@pytest.mark.usefixtures("torchless")
def test_nothing_is_lost_and_all_that_is_public_is_listed(halfulp):
    public = [*header(), *command_line(halfulp), *operators(), *json_keys(halfulp), *python()]
    if lost := without(listed(), public):
        pytest.fail(f"Users rely on these, so bring them back:\n{text_of(lost)}", pytrace=False)
    if new := without(public, listed()):
        pytest.fail(f"Hide these, or add them to {LIST.name}:\n{text_of(new)}", pytrace=False)


def test_the_extension_exports_only_its_entry_point():
    command = ["nm", "--dynamic", "--defined-only", hu._native.__file__]
    symbols = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [line.split()[-1] for line in symbols.splitlines()] == ["PyInit__native"]
