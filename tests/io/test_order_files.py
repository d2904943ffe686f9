"""Order files: what they mean, and what is refused."""

import json

import numpy as np
import pytest
from support.library import Job, LibraryError, evaluate
from support.order_files import conv_factors, order_file, random_order, replay, save_order
from support.program import ROOT
from support.verdicts import gaussian

VERSION_1 = ROOT / "tests" / "io" / "order-version-1.json"


def test_a_file_of_version_1_keeps_its_meaning(halfulp):
    x, w, b = gaussian(0, (2, 2, 5, 6), (3, 2, 3, 3), (3,))
    got = halfulp.eval("conv2d", x, w, b, "--padding", 1, "--order", VERSION_1)
    wanted = replay(json.loads(VERSION_1.read_text()), *conv_factors(x, w, 1), b[:, None, None])
    assert got.tobytes() == wanted.tobytes()


def test_padding_that_a_tree_leaves_out_takes_no_part():
    x, w, b = gaussian(0, (1, 2, 5, 6), (3, 2, 3, 3), (3,))
    w[:, 0, 0, 1] = np.inf
    got = evaluate("conv2d", x, w, b, padding=1, order=VERSION_1)
    assert np.isfinite(got[:, :, 0]).all()
    assert np.isinf(got[:, :, 1:]).all()


@pytest.mark.parametrize("engine", ["fast", "mpfr"])
@pytest.mark.parametrize("seed", range(12))
def test_random_orders_equal_their_replay_in_numpy(seed, engine):
    def run(order, *arguments, **flags):
        return evaluate(*arguments, order=json.dumps(order), engine=engine, **flags).tobytes()

    x, w, b, c = gaussian(seed, (2, 3, 5, 9), (4, 3, 3, 3), (4,), (30, 1))
    order = random_order(seed, 27, has_bias=True)
    wanted = replay(order, *conv_factors(x, w, 1), b[:, None, None])
    assert run(order, "conv2d", x, w, b, padding=1) == wanted.tobytes()

    a, b = x.reshape(30, 9), w.reshape(12, 9)
    order = random_order(seed, 9, has_bias=True)
    assert run(order, "gemm", a, b, c, transb=True) == replay(order, a[:, None], b, c).tobytes()

    order = random_order(seed, 9, has_bias=False)
    assert run(order, "reduce_mean", x, axes=3) == replay(order, x, divisor=9).tobytes()


def test_a_byte_order_mark_and_spaces_are_read(halfulp):
    order = order_file(3, " ( 2 + 0 : 1 )\n+ 1 ")
    text = json.dumps(order, indent=4).replace("\n", "\r\n")
    (halfulp.folder / "a=b").write_text(text, encoding="utf-8-sig")
    assert halfulp.eval("reduce_sum", np.float32([1e8, 1, -1e8]), "--order", "a=b") == 1


TWO = {"trees": ["0:4", "3:-1:-1"]}
AXIS = {"stride": 1, "classes": "0 1"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"order": None}, "is not an order file"),
        ({"order": 2, "new": 1}, "version 2, but this halfulp reads only up to version 1"),
        ({"order": "1"}, 'an object with the version "order": 1'),
        ({"tress": []}, 'unknown key "tress"; did you mean "trees"?'),
        ({"terms": 4.0}, 'needs "terms", a whole number from 0 to 16777216'),
        ({"terms": 2**40}, "limit of 16777216 terms"),
        ({"accumulator": "int8"}, 'needs "accumulator", one of float32|'),
        ({"products": True}, 'needs "products", one of rounded|fused'),
        ({"name": 1}, '"name" must be a string'),
        ({"trees": []}, 'needs "trees"'),
        ({"trees": [[0, 1]]}, "tree 0 must be a string"),
        ({"trees": ["0:4\0+1"]}, "tree 0 must be a string"),
        ({"trees": [""]}, "tree 0: ends where a term's number"),
        ({"trees": ["0:4", "0+1+2+2"]}, "tree 1: adds term 2 twice"),
        ({"trees": ["bias+0:4+bias"]}, "adds the bias twice"),
        ({"trees": ["0:5"]}, "adds term 4, but there are 4, numbered from 0"),
        ({"trees": ["0:3+-1"]}, "adds term -1"),
        ({"trees": ["0:4:0"]}, "has the empty range 0:4:0"),
        ({"trees": ["0:4:9223372036854775807"]}, "needs a number"),
        ({"trees": ["0+(1:4"]}, "ends where '+' or ')' should follow"),
        ({"trees": ["0:4)"]}, "needs '+' at character 4"),
        ({"trees": ["0 1 2 3"]}, "needs '+' at character 3"),
        ({"trees": ["0++1+2+3"]}, "at character 3"),
        ({"trees": ["(" * 100_000]}, "more than 1000 brackets"),
        ({"trees": ["0:4"] * 4097}, "at most 4096 trees"),
        ({"axes": [AXIS]}, "gives some outputs tree 1, but has 1"),
        ({"axes": {}}, '"axes" must be a list'),
        ({"axes": [AXIS] * 17}, "at most 16 axes"),
        ({"axes": [{**AXIS, "stride": 0}]}, 'axis 0: needs "stride"'),
        ({"axes": [{**AXIS, "classes": "0 -1"}]}, "a number from 0 on at character 3"),
        ({"axes": [{**AXIS, "classes": "0*0"}]}, "a count from 1 on"),
        ({"axes": [{**AXIS, "classes": "0*99999999999"}]}, "over its limit"),
        ({"axes": [{**AXIS, "classes": "2000000000"}]}, "134217728 entries"),
        ({**TWO, "axes": [AXIS], "table": "0"}, "has 1 entries, but the axes' classes make 2"),
        ({**TWO, "axes": [AXIS], "table": "0 2"}, "gives some outputs tree 2, but has 2"),
        ({"shape": [-1]}, '"shape" must hold whole numbers'),
        # These are orders, but not for this sum.
        ({"terms": 5, "trees": ["0:5"]}, "the order is for 5 terms, but the sum has 4"),
        ({"trees": ["0:4+bias"]}, "adds a bias, but the sum has none"),
        ({"trees": ["0:4", "0:3"]}, "tree 1 of the order leaves out term 3, which is not padding"),
        ({"shape": [7]}, "shape ends in [7], but this one is [6]"),
        ({"accumulator": "float16"}, "adds in float16, which cannot hold float32 inputs"),
    ],
)
def test_a_faulty_order_is_refused_with_its_cause(change, message):
    text = json.dumps({**order_file(4, "0:4"), **change})
    job = Job("reduce_sum", np.ones((6, 4), np.float32), axes=1, order=text)
    with job, pytest.raises(LibraryError) as refusal:
        job.run()
    assert message in str(refusal.value)


def test_errors_name_the_file_and_leave_no_output(halfulp):
    def error(name, code=2):
        line = halfulp.error(
            "eval", "reduce_sum", "normal:4", "--order", name, "-oy.npy", code=code
        )
        assert name in line
        assert not (halfulp.folder / "y.npy").exists()
        return line

    whole = json.dumps(order_file(4, "0:4"))
    for content, message in [
        (b"", "is empty"),
        (whole[:-9].encode(), "is truncated"),
        (whole.encode("utf-16"), "save it as UTF-8"),
        (b"[" * 100 + b"?", "not valid JSON"),
        (b"[1]", "is not an order file"),
    ]:
        (halfulp.folder / "bad.json").write_bytes(content)
        assert message in error("bad.json")
    assert "no such file" in error("missing.json")
    assert "version 9" in error(save_order(halfulp, {**json.loads(whole), "order": 9}), code=3)
