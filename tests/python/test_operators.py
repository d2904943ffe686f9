"""Operators as functions: their keywords, signatures, results and errors."""

import builtins
import inspect
import keyword
import pickle
import pydoc
from fractions import Fraction
from pathlib import Path

import halfulp as hu
import ml_dtypes
import numpy as np
import pytest
from support.program import ROOT

random = np.random.default_rng(0)
X = random.standard_normal((1, 4, 7, 6), dtype=np.float32)
W = random.standard_normal((2, 4, 3, 3), dtype=np.float32)
B = random.standard_normal(2, dtype=np.float32)


def assert_same(ours, expected):
    assert (ours.dtype, ours.shape) == (expected.dtype, expected.shape)
    assert ours.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("name", "inputs", "keywords", "flags"),
    [
        ("conv2d", [X, W, B], {"stride": 2, "padding": "same"}, "--stride 2 --padding same"),
        ("conv2d", [X, W], {"padding": (0, 1, 2, 3), "groups": None}, "--padding 0,1,2,3"),
        ("conv2d", [X, W], {"stride": np.array([2, 1])}, "--stride 2,1"),
        ("conv2d", [X, W], {"out_dtype": np.float16}, "--out-dtype float16"),
        ("conv2d", [X, W], {"engine": "mpfr", "threads": np.int8(1)}, ""),
        ("avg_pool2d", [X], {"kernel": 3, "ceil_mode": np.True_}, "--kernel 3 --ceil-mode"),
        ("reduce_mean", [X], {"axes": range(2), "like": "onnx"}, "--axes 0,1 --like onnx"),
        ("leaky_relu", [X], {"alpha": np.float32(0.3)}, "--alpha 0.3"),
        ("cast", [X], {"to": np.dtype("int8")}, "--to int8"),
        ("strided_slice", [X], {"index": np.s_[0, None, ..., 4:0:-2]}, "--index 0,None,...,4:0:-2"),
    ],
)
def test_keywords_are_the_flags(halfulp, name, inputs, keywords, flags):
    assert_same(getattr(hu, name)(*inputs, **keywords), halfulp.eval(name, *inputs, *flags.split()))


def test_a_sum_is_exact():
    x = np.array([2.0**60, 1, 2.0**-30, -(2.0**60)], np.float32)
    assert hu.reduce_sum(x, out_dtype="float64") == float(sum(map(Fraction, x.tolist())))


def test_every_operator_has_a_signature_and_help(halfulp):
    listed = halfulp.json("ops")["operators"]
    assert len(listed) > 100
    for operator in listed:
        name = operator["name"] + "_" * keyword.iskeyword(operator["name"])
        function = getattr(hu.ops, name)
        assert getattr(hu, name) is function or name == "shape"
        assert name in dir(hu)
        assert pickle.loads(pickle.dumps(function)) is function
        parameters = list(inspect.signature(function).parameters)
        inputs = [item["name"] for item in operator["inputs"]]
        flags = [flag["name"].replace("-", "_") for flag in operator["flags"]]
        assert parameters[: len(inputs)] == inputs
        assert set(parameters) == {*inputs, *flags, "options"}
        assert operator["summary"] in function.__doc__
    shown = "".join(pydoc.plain(pydoc.render_doc(hu.conv2d)).split())
    assert "conv2d(x,w,b=None,*,stride=None" in shown


def test_names_of_builtins_break_nothing():
    names = {}
    exec("from halfulp import *\nfrom halfulp.ops import *", names)
    assert {"conv2d", "audit", "Report"} <= set(names)
    assert not set(names) & set(dir(builtins))
    assert_same(hu.max(X, -X, 0.5), np.maximum(np.abs(X), np.float32(0.5)))
    assert_same(hu.sum([B, B]), B + B)
    assert_same(hu.slice(B, starts=[1], ends=[2]), B[1:2])
    assert_same(hu.range(1, 7, 2), np.arange(1, 7, 2))
    assert_same(hu.not_(hu.and_(X > 0, X < 1)), (X <= 0) | (X >= 1))
    assert_same(hu.shape(X), np.array(X.shape))
    assert "conv2d" in dir(hu)
    with pytest.raises(AttributeError, match="conv3"):
        _ = hu.conv3


def test_inputs_by_keyword_and_with_gaps():
    assert_same(hu.conv2d(w=W, b=B, x=X), hu.conv2d(X, W, B))
    assert_same(hu.conv2d(X, W, None), hu.conv2d(X, W, b=None))
    assert_same(hu.clip(X, None, 0.25), np.minimum(X, np.float32(0.25)))
    assert_same(hu.concat([X, X], axis=1), hu.concat(X, X, axis=1))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, ml_dtypes.bfloat16])
def test_numbers_take_the_type_of_the_arrays(dtype):
    x = X.astype(dtype)
    assert_same(hu.mul(0.1, x), x * dtype(0.1))
    assert_same(hu.add(x, 3), x + dtype(3))
    assert_same(hu.clip(x, min=0.1), np.maximum(x, dtype(0.1)))
    assert_same(hu.where(X > 0, 1, x), np.where(X > 0, dtype(1), x))
    assert_same(hu.gather(x, [2, 0], axis=1), x[:, [2, 0]])
    assert_same(hu.reshape(x, (4, -1)), x.reshape(4, -1))


def test_numbers_alone_and_beside_integers():
    assert_same(hu.add(1, [0.5, 2]), np.array([1.5, 3]))
    assert_same(hu.sqrt(2.0), np.array(2**0.5))
    assert_same(hu.add(np.int8([1]), 2), np.int8([3]))
    with pytest.raises(hu.InvalidError, match="int8 does not hold 300"):
        hu.add(np.int8([1]), 300)
    with pytest.raises(hu.Error, match="float64"):
        hu.add(np.int8([1]), 0.5)


def test_several_outputs():
    for parts in (hu.split(X, [1, 3], axis=1), hu.split(X, split=(1, 3), axis=1)):
        assert [part.tobytes() for part in parts] == [X[:, :1].tobytes(), X[:, 1:].tobytes()]
    assert len(hu.split(X, num_outputs=2, axis=1)) == 2
    y, mean = hu.layer_norm(X, outputs=2)
    assert_same(y, hu.layer_norm(X))
    assert_same(mean, hu.reduce_mean(X, axes=-1, keepdims=True))


def test_sources_and_paths(halfulp, monkeypatch):
    assert_same(hu.relu("normal:3x4", seed=5), halfulp.eval("relu", "normal:3x4", "--seed", 5))
    assert_same(hu.mul("normal:3", 2), 2 * hu.load("normal:3"))
    monkeypatch.chdir(halfulp.folder)
    path = Path(halfulp.save("a=\udcff.npy", X))
    assert_same(hu.neg(path), -X)
    assert_same(hu.load(path), X)


@pytest.mark.parametrize(
    ("words", "call", "kinds"),
    [
        ("conv2d x.npy x.npy --strides 2", lambda: hu.conv2d(X, X, strides=2), [ValueError]),
        ("conv2d x.npy x.npy --groups 3", lambda: hu.conv2d(X, X, groups=3), [hu.InvalidError]),
        ("conv2d x.npy", lambda: hu.conv2d(X), [hu.InvalidError]),
        ("relu absent.npy", lambda: hu.relu("absent.npy"), [hu.FileError, OSError]),
        ("lstm x.npy", lambda: hu.evaluate("lstm", X), [hu.UnsupportedError]),
    ],
)
def test_errors_have_the_librarys_message(halfulp, words, call, kinds):
    halfulp.save("x.npy", X)
    expected = halfulp.json("eval", *words.split(), "-o", "y.npy")["error"]
    with pytest.raises(hu.Error) as caught:
        call()
    error = pickle.loads(pickle.dumps(caught.value))
    assert {"code": error.code, "message": str(error)} == expected
    assert all(isinstance(error, kind) for kind in kinds)


def test_none_leaves_any_known_option_as_it_is():
    unset = dict.fromkeys(["threads", "like", "Out-Dtype", "order", "stride", "layout"])
    assert np.array_equal(hu.conv2d(X, W, **unset), hu.conv2d(X, W))
    assert np.array_equal(hu.evaluate("Conv", X, W, strides=None), hu.conv2d(X, W))
    assert hu.describe(ROOT / "golden/examples/model/model.onnx", layout=None, map={}, threads=1)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: hu.relu(X, Precision="tf32"), ValueError, "belongs to audit"),
        (lambda: hu.relu(X, html="a.html"), ValueError, "belongs to audit"),
        (lambda: hu.conv2d(X, W, strides=None), hu.InvalidError, "did you mean --stride?"),
        (lambda: hu.relu(X, layout=None), hu.InvalidError, "relu has no option --layout$"),
        (lambda: hu.audit("relu", X, got=X, alow=[]), hu.InvalidError, "no option --alow"),
        (lambda: hu.audit("relu", X, got=X, precison={}), hu.InvalidError, "no option --precison"),
        (lambda: hu.diff(X, X, thread=None), hu.InvalidError, "no option --thread"),
        (lambda: hu.load("normal:2", thread=None), hu.InvalidError, "no option --thread"),
        (lambda: hu.Job(None).add_node("relu", "y", "x", axis=None), hu.InvalidError, "--axis"),
        (lambda: hu.golden.verify("cases", onyl=[]), hu.InvalidError, "no option --onyl"),
        (lambda: hu.reveal(np.sum, 4, html="a.html"), hu.InvalidError, "belongs to audit"),
        (lambda: hu.relu("normal:4000x4000", max_memory="1M"), hu.LimitError, "over the limit"),
        (lambda: hu.conv2d(X, W, stride=1.5), ValueError, "stride"),
        (lambda: hu.conv2d(X, W, padding=[(1, 1), (1, 1)]), TypeError, "padding= cannot take"),
        (lambda: hu.conv2d(X, W, padding="same\0x"), ValueError, "null"),
        (lambda: hu.relu(object()), TypeError, "not object"),
        (lambda: hu.relu(X, X), ValueError, "too many"),
        (lambda: hu.relu(np.zeros((1,) * 17)), hu.LimitError, "17 axes"),
        (lambda: hu.evaluate(X), TypeError, "operator's name"),
        (lambda: hu.evaluate(""), hu.Error, "operator"),
    ],
)
def test_mistakes_are_named(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
