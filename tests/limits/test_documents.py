"""Hostile order files, suites and manifests."""

import json

import pytest

DEEP = '{"a":' * 10**5
WIDE = '{"a":[' + "{}," * (2 << 20) + "0]}"
CAUSES = {DEEP: "nested more than 100 deep", WIDE: "(--max-memory)"}
RELU = {"operator": "Relu", "x": "4"}


def order(**keys):
    arithmetic = {"accumulator": "float32", "products": "rounded", "division": "divide"}
    return json.dumps({"order": 1, "terms": 4, "trees": ["0:4"], **arithmetic, **keys})


ORDERS = {
    "deep": (DEEP, CAUSES[DEEP]),
    "wide": (WIDE, CAUSES[WIDE]),
    "brackets": (order(trees=["(" * 10**5]), "more than 1000 brackets"),
    "terms": (order(terms=2**24 + 1), "16777216"),
    "additions": (order(terms=2**24, trees=[f"0:{2**24}"] * 5), "limit of 67108864 additions"),
    "trees": (order(trees=["0:4"] * 4097), "at most 4096 trees"),
    "rule": (order(axes=[{"stride": 1, "classes": f"0*{2**27} 0"}], table="0"), "of entries"),
}


@pytest.mark.parametrize("name", ORDERS)
def test_order_files(halfulp, name):
    text, cause = ORDERS[name]
    halfulp.write("order.json", text)
    for command in ["eval {} -o y.npy", "audit {} --got const(1):1", "orders {}"]:
        halfulp.refuses(command.format("reduce_sum normal:4 --order order.json"), 3, cause)


def suite(group, depth=1):
    for _ in range(depth):
        group = {"cases": [group]}
    return json.dumps({"suite": 1, **group})


SUITES = {
    "deep": (DEEP, CAUSES[DEEP]),
    "wide": (WIDE, CAUSES[WIDE]),
    "groups": (suite(RELU, 17), "groups are nested more than 16 deep"),
    "keys": (suite({**RELU, "let": {f"k{i}": 1 for i in range(65)}}), "limit of 64 keys"),
    "braces": (suite({**RELU, "x": "{1,1}" * 65}), "64 braces"),
    "range": (suite({**RELU, "x": f"{{1..{2**62}}}"}), "over 200000 alternatives"),
    "text": (suite({**RELU, "x": "{1..100000}" + " " * 4000}), "over 16 MiB of alternatives"),
    "product": (suite({**RELU, "x": "{1..1000}", "opset": "{1..1000}"}), "200000 combinations"),
    "plans": (suite({**RELU, "x": "{1..150000}"}), "(--max-memory)"),
    "terabyte": (suite({**RELU, "x": "1048576x262144"}), "(--max-memory)"),
    "overflow": (suite({**RELU, "x": "4294967296x4294967296"}), "2^48 elements"),
    "kernel": (
        suite({"operator": "MaxPool", "x": "1x1x4", "kernel_shape": 2**31}),
        "over the limit of 2147483647",
    ),
}


@pytest.mark.parametrize("name", SUITES)
def test_suites(halfulp, name):
    text, cause = SUITES[name]
    halfulp.refuses(f"golden make {halfulp.write('suite.json', text)} -o cases", 3, cause)


@pytest.mark.parametrize("text", CAUSES, ids=["deep", "wide"])
def test_manifests(halfulp, text):
    (halfulp.folder / "cases").mkdir()
    halfulp.write("cases/manifest.json", text)
    halfulp.write("suite.json", suite(RELU))
    for command in ["verify", "check --got cases", "merge", "make suite.json -o"]:
        halfulp.refuses(f"golden {command} cases", 3, CAUSES[text])
