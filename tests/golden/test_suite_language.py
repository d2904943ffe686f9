"""Suite files: what they expand to, and what is said of their mistakes."""

import json

import numpy as np
import onnx
import pytest
from support.suites import assert_loads_or_is_marked, contents, expand, write_suite

POOL = {"operator": "AveragePool", "x": "1x1x6x6", "kernel_shape": 2}


def test_every_combination_becomes_a_case(halfulp):
    group = {**POOL, "x": "1x{1,3}x6x6", "strides": "{1..5..2}", "ceil_mode": [False, True]}
    cases = expand(halfulp, group, dtype=["float32", "fp16"], opset=19)
    found = {
        (c.shape()[1], *c.flags["strides"], c.flags["ceil_mode"], c["dtype"], c["opset"])
        for c in cases
    }
    assert len(cases) == 24
    assert found == {
        (channels, stride, stride, ceil, dtype, 19)
        for channels in (1, 3)
        for stride in (1, 3, 5)
        for ceil in (0, 1)
        for dtype in ("float32", "float16")
    }


def test_an_array_of_numbers_is_one_list_where_a_list_is_wanted(halfulp):
    cases = expand(
        halfulp, {**POOL, "x": [1, 1, 6, 6], "kernel_shape": [2, 3], "pads": [[1], None]}
    )
    assert sorted(json.dumps(case.flags) for case in cases) == [
        '{"kernel_shape": [2, 3], "pads": [1, 1, 1, 1]}',
        '{"kernel_shape": [2, 3]}',
    ]


def test_groups_inherit_and_names_tie_values_together(halfulp):
    inner = [{"b": "{k}x2"}, {"b": "{k}", "dtype": "int32", "let": {"k": 9}}]
    cases = expand(halfulp, {"operator": "matmul", "a": "3x{k}", "cases": inner}, let={"k": [4, 5]})
    assert sorted((case["dtype"], case.shape(0), case.shape(1)) for case in cases) == [
        ("float32", [3, 4], [4, 2]),
        ("float32", [3, 5], [5, 2]),
        ("int32", [3, 9], [9]),
    ]


def test_a_flag_is_an_attribute_or_an_input_as_the_opset_has_it(halfulp):
    old, new = expand(halfulp, {"operator": "ReduceMean", "x": "2x3", "axes": 1, "opset": [17, 18]})
    assert [a.name for a in onnx.load(old.model).graph.node[0].attribute] == ["axes"]
    assert [i.name for i in onnx.load(new.model).graph.initializer] == ["axes"]
    assert old.flags == new.flags == {"axes": [1]}
    assert (old.x == new.x).all()


def test_operators_outside_onnx_become_the_node_that_equals_them(halfulp):
    x, w = "values(1,2,3,4):1x1x4x1", "values(1,10,100):1x1x1x3"
    group = {"operator": "conv2d", "x": x, "w": w, "stride": 2, "layout": "nhwc"}
    cases = expand(halfulp, {**group, "padding": ["same", "same_lower"]})
    assert_loads_or_is_marked(cases)
    assert {(case["operator"], case["data"]) for case in cases} == {("Conv", "given")}
    assert sorted(case.y.ravel().tolist() for case in cases) == [[210, 432], [321, 43]]


def test_generated_inputs_are_those_of_eval(halfulp):
    (case,) = expand(halfulp, {"operator": "Exp", "x": "uniform(-1,1):7"}, seed=5)
    assert (case.y == halfulp.eval("exp", "uniform(-1,1):7", "--seed", 5)).all()


def test_a_case_does_not_change_when_others_are_added(halfulp):
    group = {**POOL, "data": ["ordinary", "ties"], "strides": "{1..4}", "take": 3}
    expand(halfulp, group, folder="few")
    expand(halfulp, {"operator": "Relu", "x": "3"}, dict(reversed(group.items())), POOL)
    few, more = contents(halfulp.folder / "few"), contents(halfulp.folder / "cases")
    del few["manifest.json"]
    assert len({path.split("/")[0] for path in few}) == 3
    assert few.items() < more.items()


def test_the_seed_changes_the_data_and_not_the_name(halfulp):
    (first,), (second,) = (expand(halfulp, POOL, seed=n, folder=f"s{n}") for n in (0, 7))
    assert first["name"] == second["name"]
    assert not np.array_equal(first.x, second.x)
    assert halfulp("golden", "make", write_suite(halfulp, POOL), "--seed", 7, "-o", "s").stdout
    assert contents(halfulp.folder / "s" / first["name"]) == contents(second.folder)


def test_skip_invalid_leaves_out_only_what_does_not_go_together(halfulp):
    group = {**POOL, "kernel_shape": "{1,6,7}", "data": "ties", "dtype": ["float32", "int8"]}
    (case,) = expand(halfulp, group, skip_invalid=True)
    assert case.flags == {"kernel_shape": [6, 6]}
    suite = write_suite(halfulp, {**POOL, "strides": ["1", "one"]}, skip_invalid=True)
    assert "'one'" in halfulp.error("golden", "make", suite, "-o", "bad")


@pytest.mark.parametrize(
    ("group", "point"),
    [
        (
            {**POOL, "strides": 2, "x": "1x1x5x5", "pads": 1, "ceil_mode": 1, "opset": 19},
            "ceil-keeps-last-window",
        ),
        ({**POOL, "strides": 2, "x": "1x1x5x5", "pads": 1, "ceil_mode": 1}, None),
        ({**POOL, "strides": 6, "auto_pad": "SAME_UPPER"}, "same-crops"),
        ({**POOL, "operator": "MaxPool", "data": "inf-nan"}, "nan-ignored"),
        ({**POOL, "data": "inf-nan"}, None),
        (
            {"operator": "Conv", "x": "1x1x3", "w": "values(inf,1):1x1x2", "pads": 1},
            "padding-skipped",
        ),
        ({"operator": "Conv", "x": "1x1x3", "w": "values(inf,1):1x1x2"}, None),
        ({"operator": "ReduceMean", "x": "2x0", "axes": 1}, "unspecified"),
        ({"operator": "Cast", "x": "values(1,300):2", "to": "int8"}, "unspecified"),
        ({"operator": "Cast", "x": "values(1,30):2", "to": "int8"}, None),
    ],
)
def test_open_points_are_marked(halfulp, group, point):
    (case,) = expand(halfulp, group)
    assert case.get("open") == (point and [point])


@pytest.mark.parametrize(
    ("group", "words"),
    [
        ({"x": "3"}, 'cases[0]: needs an "operator"'),
        (
            {**POOL, "stride": 2},
            'AveragePool has no key "stride": it takes x, kernel_shape, strides',
        ),
        ({"cases": [POOL, {**POOL, "data": "tie"}]}, "cases[0].cases[1]: "),
        ({**POOL, "kernel_shape": 7}, '"kernel_shape":"7"'),
        ({**POOL, "x": "1x{n}x6x6"}, "'{n}' is not a name from \"let\""),
        ({**POOL, "x": "1x{1,2x6x6"}, "do not match"),
        ({**POOL, "x": "{n}", "let": {"n": "{n}"}}, "'{n}' is not a name"),
        ({**POOL, "ceil_mode": []}, "empty array"),
        ({**POOL, "ceil_mode": {}}, "must be a number"),
        ({**POOL, "x": "1x1\0"}, "must be a number"),
        ({**POOL, "input": "1x1x6x6"}, "given twice"),
        ({**POOL, "opset": 10}, "11"),
        ({**POOL, "opset": 18, "dilations": 2}, "has dilations from opset 19, not at 18"),
        ({**POOL, "opset": 19, "dtype": "bfloat16"}, "has bfloat16 from opset 22, not at 19"),
        ({**POOL, "take": 0}, '"take" must be'),
        ({**POOL, "seed": 1}, "at the top"),
        ({**POOL, "cases": []}, '"cases" must be'),
        ({**POOL, "kernel_shape": 7, "skip_invalid": True}, "no combination is valid"),
        ({**POOL, "kernel_shape": 1, "data": "ties"}, "no data of the kind 'ties'"),
        ({"operator": "Exp", "x": "3", "data": "order-free"}, "no data of the kind 'order-free'"),
        ({"operator": "Gelu", "x": "3", "opset": 19}, "ONNX has Gelu from opset 20"),
        ({"operator": "LayerNormalization", "x": "3"}, "needs scale"),
        ({"operator": "Gather", "x": "3", "indices": "2"}, "needs its values"),
        ({"operator": "Abs", "x": "values(1,2):3"}, "has 2 numbers, but needs 3"),
        ({"operator": "Abs", "x": "values(300):1:int8"}, "300 does not fit int8"),
        ({"operator": "Abs"}, "the input x is missing"),
        (7, "must be an object"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(halfulp, group, words):
    suite = write_suite(halfulp, group, {"operator": "Abs", "x": "2"})
    line = halfulp.error("golden", "make", suite, "-o", "cases")
    assert line.startswith("halfulp: suite.json: cases[0]")
    assert words in line
    assert not (halfulp.folder / "cases").exists()


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('{"suite": 2}', 3, "version 2"),
        ('{"operator": "Abs"}', 2, '"suite": 1'),
        ('{"suite": 1, "operator": "LSTM"}', 3, "'LSTM' is not an operator"),
        ('{"suite": 1,', 2, "truncated"),
        ('{"suite": 1, "operator": "Abs", "x": "{1..999}x{1..999}"}', 3, "over 200000"),
        ('{"suite": 1, "operator": "Abs", "x": "99999999x99999999"}', 3, "elements"),
    ],
)
def test_a_file_is_refused(halfulp, text, code, words):
    (halfulp.folder / "s.json").write_text(text)
    assert words in halfulp.error("golden", "make", "s.json", "-o", "cases", code=code)


def test_a_suite_may_come_through_a_pipe_with_a_byte_order_mark(halfulp):
    text = '\ufeff{"suite": 1, "operator": "Abs", "x": "3"}'
    assert halfulp.json("golden", "make", "/dev/stdin", "-o", "cases", input=text)["cases"] == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "make, verify, check or merge"),
        (["make", "-o", "d"], "name a suite"),
        (["make", "core"], "-o is missing"),
        (["make", "cor", "-o", "d"], "core or full"),
        (["make", "core", "x.npy", "-o", "d"], "only a model takes input 'x.npy'"),
        (["make", "core", "-o", "d", "--shard", "0/2"], "I from 1 to N"),
        (["make", "core", "-o", "d", "--format", "csv"], "onnx|npy|raw|c"),
        (["make", "core", "-o", "d", "--only", "Cnov"], "matches no case"),
        (["verify", "."], "has no manifest.json"),
        (["verify", ".", "--format", "c"], "belongs to golden make"),
        (["check", "."], "--got is missing"),
    ],
)
def test_bad_usage(halfulp, arguments, words):
    assert words in halfulp.error("golden", *arguments)
