"""Files, numbers and slips as they come from Python."""

import json
import subprocess
import sys

import halfulp as hu
import numpy as np
import pytest
from onnx import helper, save
from support.models import build
from support.program import ROOT

X = np.float32([[1, -2], [3, 4]])


@pytest.fixture
def model(tmp_path):
    folder = tmp_path / "été lr=0.1 12:30"
    folder.mkdir()
    save(build([helper.make_node("ReduceSum", ["x"], ["y"])], {"x": X}, ["y"]), folder / "plain")
    np.save(folder / "x.npy", X)
    np.save(folder / "y.npy", np.float32([[6]]))
    return folder / "plain"


@pytest.mark.parametrize("spell", [str, lambda path: path])
def test_paths_may_hold_anything(model, spell):
    x, y = (spell(model.with_name(name)) for name in ("x.npy", "y.npy"))
    assert hu.evaluate(spell(model), x)["y"].item() == 6
    assert hu.audit(spell(model), {"x": x}, got={"ours": y}).verdict == "exact"
    assert hu.orders(spell(model), x, shuffles=1).terms == 4


def test_slips_get_their_remedies(model):
    with pytest.raises(hu.InvalidError, match="by position, or in a dictionary"):
        hu.evaluate(model, x=X)
    with pytest.raises(hu.InvalidError, match="weigth= is not an input: conv2d takes x, w, b"):
        hu.conv2d(X, weigth=X)
    with pytest.raises(hu.InvalidError, match=r"drop the first axis, as in x\[0\]"):
        hu.evaluate(model, X[None])
    with pytest.raises(hu.InvalidError, match="label cannot hold '='"):
        hu.audit(model, X, got={"a=b": model.with_name("y.npy")})


def test_integers_beyond_int64_are_rounded_once_or_refused():
    just_over_a_tie = 2**70 + 2**46 + 1
    assert hu.add(np.float32([0]), just_over_a_tie).item() == 2**70 + 2**47
    assert hu.add(np.uint64([0]), [[2**63 + 1], [True]]).tolist() == [[2**63 + 1], [1]]
    with pytest.raises(hu.InvalidError, match="int64 does not hold 9223372036854775808"):
        hu.add(np.int64([0]), [2**63, -1])
    with pytest.raises(hu.InvalidError, match="fits 64 bits"):
        hu.add([0], 2**70)


@pytest.mark.parametrize(
    ("dtype", "value", "wanted"),
    [
        ("float64", 0.1, 0.1),
        ("float64", 1e300, 1e300),
        ("int64", 2**62 + 1, 2**62 + 1),
        ("int32", -(2**24) - 1, -(2**24) - 1),
        ("float16", 1 + 2**-11 + 2**-40, 1 + 2**-10),
    ],
)
def test_a_pads_value_is_rounded_once_to_the_type(halfulp, dtype, value, wanted):
    x = np.zeros(1, dtype)
    assert hu.pad(x, pads=[1, 0], value=value).tolist() == [wanted, 0]
    assert hu.audit("pad", x, pads=[1, 0], value=value, runner="numpy").verdict == "exact"
    assert halfulp.eval("pad", x, "--pads", "1,0", "--value", value).tolist() == [wanted, 0]


WORK = """
import json, locale, pathlib, sys
import halfulp as hu

locale.setlocale(locale.LC_ALL, sys.argv[1])
pathlib.Path("list.csv").write_text("net\\n0.25\\n1234.1\\n")
case = {"operator": "LeakyRelu", "x": "3", "alpha": 0.25, "data": "ordinary"}
pathlib.Path("suite.json").write_text(json.dumps({"suite": 1, "cases": [case]}))
hu.golden.make("suite.json", "cases", format="c")
inputs = "uniform(0.5,1.5):300x300", "const(0.1):300x300"
y = hu.gemm(*inputs, alpha=0.5, max_memory="0.5G", threads=2)
reports = [
    hu.audit("gemm", *inputs, alpha=0.5, got=y * 1.001, threads=2, page=True),
    hu.orders("list.csv", 0.1, trace=True, page=True),
]
texts = [text for report in reports for text in (str(report), report.to_dict(), report.html)]
files = [path.read_text("latin-1") for path in sorted(pathlib.Path("cases").rglob("*.*"))]
print(json.dumps([locale.localeconv()["decimal_point"], y.sum().item(), texts, files]))
"""


def make_comma_locale(folder):
    """From its own sources, since a system may have none but C."""
    letters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (folder / "letters").write_text(f"<code_set_name> ASCII\nCHARMAP\n{letters}END CHARMAP\n")
    (folder / "rules").write_text(
        'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep "<U002E>"\ngrouping 3\nEND LC_NUMERIC\n'
    )
    command = ["localedef", "-c", "-f", "./letters", "-i", "./rules", "./comma"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)


def test_a_process_with_a_decimal_comma_reads_and_writes_the_same(tmp_path):
    make_comma_locale(tmp_path)
    environment = {"LOCPATH": str(tmp_path), "PYTHONPATH": str(ROOT / "build" / "python")}
    found = []
    for name in ("C", "comma"):
        folder = tmp_path / f"in-{name}"
        folder.mkdir()
        command = [sys.executable, "-c", WORK, name]
        found.append(json.loads(subprocess.check_output(command, cwd=folder, env=environment)))
    assert [mark for mark, *_ in found] == [".", ","]
    assert found[0][1:] == found[1][1:]
