"""`halfulp orders`, against fractions, NumPy and ml_dtypes."""

import csv
import functools
import itertools
import math
import re
from fractions import Fraction
from xml.etree import ElementTree

import ml_dtypes
import numpy as np
import pytest
from support.fractional import FORMATS
from support.program import ROOT

MODEL = ROOT / "golden" / "examples" / "model"
F32 = FORMATS["float32"]


def exact(number):
    return Fraction(number["fraction"])


def fractions(array):
    return [Fraction(float(value)) for value in np.ravel(array)]


def data(seed, shape, dtype=np.float32):
    rng = np.random.default_rng(seed)
    return (rng.standard_normal(shape) * 2.0 ** rng.integers(-4, 3, shape)).astype(dtype)


def study(halfulp, *arguments):
    report = halfulp.json("orders", *arguments, "--shuffles", 30)
    assert report["exit"] == 0, report
    return report


def rows(panel):
    form = FORMATS[panel["dtype"]]
    return {row["order"]: form.read(row["value"]) for row in panel["orders"]}


def test_typed_numbers_have_two_formats_and_both_exact_sums(halfulp):
    report = study(halfulp, "0.1", "0.2", "0.3")
    narrow, wide = report["formats"]
    assert report["exact"] == {"decimal": "0.6", "fraction": "3/5"}
    assert exact(narrow["exact"]) == sum(fractions(np.float32([0.1, 0.2, 0.3])))
    assert exact(wide["exact"]) == sum(fractions([0.1, 0.2, 0.3]))
    assert len(narrow["every_order"]["results"]) == 1
    assert [float(result["value"]) for result in wide["every_order"]["results"]] == [
        0.1 + (0.2 + 0.3),
        0.1 + 0.2 + 0.3,
    ]


def test_a_decimal_is_rounded_once(halfulp):
    above_a_tie = "1.00000005960464477539062500000000001"  # whose float64 is the tie itself
    assert study(halfulp, above_a_tie)["formats"][0]["correctly_rounded"]["hex"] == "0x3f800001"


def expected_table(form, x):
    def pairwise(terms):
        while len(terms) > 1:
            terms = [form.chain(terms[i : i + 2]) for i in range(0, len(terms), 2)]
        return terms[0]

    def lanes(count):
        sums = [form.chain(x[lane::count]) for lane in range(count)]
        while count := count // 2:
            sums = [form.add(sums[i], sums[i + count]) for i in range(count)]
        return sums[0]

    kahan = carry = neumaier = lost = 0
    for term in x:
        corrected = form.add(term, -carry)
        total = form.add(kahan, corrected)
        kahan, carry = total, form.add(form.add(total, -kahan), -corrected)
        total = form.add(neumaier, term)
        large, small = sorted((neumaier, term), key=abs, reverse=True)
        neumaier, lost = total, form.add(lost, form.add(form.add(large, -total), small))
    n = len(x)
    return {
        "sequential": form.chain(x),
        "reversed": form.chain(x[::-1]),
        "smallest-first": form.chain(sorted(x, key=abs)),
        "largest-first": form.chain(sorted(x, key=abs, reverse=True)),
        "pairwise": pairwise(x),
        "blocked-8": form.chain(form.chain(x[i : i + 8]) for i in range(0, n, 8)),
        "split-4": form.chain(form.chain(x[i * n // 4 : (i + 1) * n // 4]) for i in range(4)),
        **{f"lanes-{count}": lanes(count) for count in (4, 8, 32, 128)},
        "kahan": kahan,
        "neumaier": form.add(neumaier, lost),
    }


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "e3m2"])
def test_the_table_in_each_format(halfulp, name):
    form, given = FORMATS[name], data(1, 75, np.float64)
    x = [form.round(value) for value in fractions(given)]
    report = study(halfulp, given, "--dtype", name)
    (panel,) = report["formats"]
    assert exact(report["exact"]) == sum(fractions(given))
    assert exact(panel["exact"]) == sum(x)
    assert form.read(panel["correctly_rounded"]["value"]) == form.round(sum(x))
    expected = expected_table(form, x)
    assert len(set(expected.values())) > 1
    assert {order: rows(panel)[order] for order in expected} == expected
    assert panel["condition"] == pytest.approx(float(sum(map(abs, x)) / abs(sum(x))), rel=1e-5)
    u, eta = (
        0.5 ** (form.fraction_bits + 1),
        0.5 ** (2 ** (form.exponent_bits - 1) - 2 + form.fraction_bits),
    )
    k = sum(map(bool, x)) + 1
    g = float((1 + Fraction(u)) ** k - 1)
    assert 1 <= panel["bound"] / (g * sum(map(abs, x)) + k * (1 + g) * eta) < 1.001
    parts = [form.chain(x[i * 75 // 4 : (i + 1) * 75 // 4]) for i in range(4)]
    arrivals = [form.chain(order) for order in itertools.permutations(parts)]
    assert {form.read(r["value"]): r["count"] for r in panel["atomic"]["results"]} == {
        value: arrivals.count(value) for value in arrivals
    }


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("e4m3", ml_dtypes.float8_e4m3fn),
        ("e4m3-ieee", ml_dtypes.float8_e4m3),
        ("e5m2", ml_dtypes.float8_e5m2),
        ("e3m4", ml_dtypes.float8_e3m4),
    ],
)
def test_short_formats_have_the_bits_of_ml_dtypes(halfulp, name, dtype):
    for pair in [(224, 16), (240, 8), (416, 32), (448, 16), (448, 20), (-256, -96), (0.002, 0.005)]:
        x = np.float32(pair).astype(dtype)
        with np.errstate(all="ignore"):
            total = x[0] + x[1]
        row = study(halfulp, *pair, "--dtype", name)["formats"][0]["orders"][0]
        if np.isnan(total):
            assert row["value"] == "NaN"
        else:
            assert int(row["hex"], 16) == total.view(np.uint8), pair


def test_bits_and_distances_are_numpys(halfulp):
    x = data(2, 1000)
    (panel,) = study(halfulp, x)["formats"]
    right = np.float32(math.fsum(x)).view(np.int32)
    by_name = {row["order"]: row for row in panel["orders"]}
    for order, total in [("numpy", x.sum()), ("sequential", x.cumsum()[-1])]:
        assert int(by_name[order]["hex"], 16) == total.view(np.uint32)
        assert by_name[order]["ulp"] == abs(total.view(np.int32) - right)


def test_a_convolution_with_and_without_fma(halfulp):
    x, w, b = data(3, (1, 5, 4, 4)), data(4, (2, 5, 3, 3)), data(5, 2)
    report = study(halfulp, "conv2d", x, w, b, "--at", "0,1,1,0")
    assert (report["terms"], report["element"]["index"]) == (46, [0, 1, 1, 0])
    products = x[0, :, 1:4, 0:3].astype(np.float64) * w[1]
    table, bias = rows(report["formats"][0]), fractions(b)[1]
    for order, terms in [
        ("channels-first", products),
        ("channels-last", products.transpose(1, 2, 0)),
    ]:
        assert table[f"{order}+fma"] == F32.chain([*fractions(terms), bias])
        assert table[order] == F32.chain([*map(F32.round, fractions(terms)), bias])


def test_the_table_has_the_bits_that_eval_replays(halfulp):
    subject = ["avg_pool2d", data(6, (1, 2, 9, 9)), "--kernel", 7, "--padding", 1]
    report = study(halfulp, *subject, "--order", "lanes-2+reciprocal")
    table = rows(report["formats"][0])
    assert len(set(table.values())) > 2
    for order in ("columns-first", "lanes-2+reciprocal", "kahan", "float64"):
        replayed = halfulp.eval(*subject, "--order", order)
        assert table[order] == float(replayed[tuple(report["element"]["index"])])


@pytest.mark.parametrize(
    "subject",
    [
        ["reduce_mean", "normal:3x50", "--axes", 1],
        ["matmul", "normal:2x30:float16", "normal:30x2:float16"],
        ["gemm", "normal:2x9", "normal:9x3", "normal:3", "--alpha", 0.3, "--beta", -1.7],
        ["conv_transpose", "normal:1x4x3x3", "normal:4x2x3x3", "normal:2", "--strides", "2,2"],
        ["cumsum", "normal:40", "int(0,1):scalar"],
    ],
    ids=lambda subject: subject[0],
)
def test_every_kind_of_sum_agrees_with_eval_and_its_trace_adds_up(halfulp, subject):
    report = study(halfulp, *subject, "--trace")
    (panel,) = report["formats"]
    form = FORMATS[panel["dtype"]]
    right = halfulp.eval(*subject)[tuple(report["element"]["index"])]
    assert form.read(panel["correctly_rounded"]["value"]) == float(right)
    assert all(
        abs(value - exact(panel["exact"])) <= panel["bound"] for value in rows(panel).values()
    )
    trace = report["trace"]
    assert exact(trace["error"]) == form.read(trace["result"]) - exact(panel["exact"])


def test_a_models_sum_is_that_of_its_own_inputs(halfulp):
    model = [MODEL / "model.onnx", MODEL / "image.npy"]
    assert study(halfulp, *model)["element"]["node"] == "conv"
    report = study(halfulp, *model, "--at", "classify")
    halfulp("eval", *model, "--all", "-o", "all.npz")
    layer = np.load(halfulp.folder / "all.npz")[report["element"]["tensor"]]
    right = report["formats"][0]["correctly_rounded"]["value"]
    assert np.float32(right) == layer[tuple(report["element"]["index"])]
    assert "Relu, which is no sum" in halfulp.error("orders", *model, "--at", "relu", code=3)


def every_tree(form, leaves, may_fuse):
    """Each permutation in each bracketing, with nothing shared or merged across permutations."""

    def values(run):
        if len(run) == 1:
            yield form.round(run[0])
        for cut in range(1, len(run)):
            for left in values(run[:cut]):
                yield from (form.add(left, right) for right in values(run[cut:]))
                if may_fuse and cut == len(run) - 1:
                    yield form.add(left, run[-1])

    return [value for order in itertools.permutations(leaves) for value in values(order)]


def value_of(order, form, products):
    """Python evaluates the order as it is written."""

    class Value:
        def __init__(self, unrounded):
            self.unrounded, self.value = unrounded, form.round(unrounded)

        def __add__(self, other):
            return Value(self.value + other.value)

    names = {f"x{i}": Value(product) for i, product in enumerate(products)}
    return eval(order, {**names, "fma": lambda x, s: Value(x.unrounded + s.value)}).value


@pytest.mark.parametrize(
    ("name", "count", "has_products"),
    [
        ("float32", 5, False),
        ("e4m3", 5, False),
        ("e3m2", 4, False),
        ("float32", 4, True),
        ("e5m2", 4, True),
    ],
)
def test_every_result_equals_a_brute_force(halfulp, name, count, has_products):
    form = FORMATS[name]
    form_with_memory = type("Cached", (), {})()
    form_with_memory.round = functools.cache(form.round)
    form_with_memory.add = functools.cache(form.add)
    most = 0
    for seed in range(3):
        a, b = data(seed, count), data(seed + 9, count)
        terms = [form.round(value) for value in fractions(a)]
        if has_products:
            terms = [
                term * form.round(value) for term, value in zip(terms, fractions(b), strict=True)
            ]
        subject = ["matmul", a, b] if has_products else [a]
        listed = study(halfulp, *subject, "--dtype", name)["formats"][0]["every_order"]
        plain = every_tree(form_with_memory, terms, False)
        every = every_tree(form_with_memory, terms, True) if has_products else plain
        ways = {form.read(result["value"]): result["ways"] for result in listed["results"]}
        assert ways == {value: plain.count(value) // 2 ** (count - 1) for value in set(every)}
        assert listed["fma"] == has_products
        for result in listed["results"]:
            assert value_of(result["order"], form, terms) == form.read(result["value"])
            assert ("fma" in result["order"]) == (result["ways"] == 0)
        last = listed["results"][-1]
        traced = study(halfulp, *subject, "--dtype", name, "--order", last["order"], "--trace")
        assert traced["trace"]["result"] == last["value"]
        most = max(most, len(ways))
    assert most > 1


def test_ten_terms_have_every_bracketing_counted(halfulp):
    x = np.float32([1e8, 3.3, -1e8, 1e4 / 3, 0.1, -3333, 7e7, 5.5, -7e7, 1e-3])
    listed = study(halfulp, x)["formats"][0]["every_order"]
    assert listed["ways"] == sum(r["ways"] for r in listed["results"]) == math.prod(range(1, 18, 2))
    for result in listed["results"]:
        assert value_of(result["order"], F32, fractions(x)) == F32.read(result["value"])
    assert study(halfulp, np.append(x, x[0]))["formats"][0]["every_order"] is None


def test_random_orders_are_permutations_that_the_seed_decides(halfulp):
    x = data(7, 200)
    spread = halfulp.json("orders", x)["formats"][0]["random"]
    assert sum(result["count"] for result in spread["results"]) == spread["orders"] == 1000
    assert halfulp.json("orders", x, "--threads", 3)["formats"][0]["random"] == spread
    assert halfulp.json("orders", x, "--seed", 1)["formats"][0]["random"] != spread
    lowest = spread["results"][0]
    trace = study(halfulp, x, "--order", f"shuffled-{lowest['first']}", "--trace-steps", 999)[
        "trace"
    ]
    names = [operand["name"] for step in trace["steps"] for operand in step["operands"]]
    order = [int(name[1:]) for name in names if name[0] == "x"]
    assert sorted(order) == list(range(200))
    assert x[order].cumsum()[-1] == np.float32(lowest["value"])


@pytest.mark.parametrize(
    "order",
    [
        "sequential",
        "pairwise+fma",
        "lanes-128+fma",
        "largest-first",
        "kahan",
        "neumaier",
        "float64",
    ],
)
def test_a_traces_errors_add_up_exactly(halfulp, order):
    a, b = data(8, 40), data(9, 40)
    subject = ["matmul", a, b, "--order", order]
    truth = sum(fractions(a.astype(np.float64) * b))
    trace = study(halfulp, *subject, "--trace-steps", 999)["trace"]
    errors = [exact(step["error"]) for step in trace["steps"]]
    ending = exact(trace["ending_error"])
    assert sum(errors) + ending == exact(trace["error"]) == F32.read(trace["result"]) - truth
    costs = [abs(error) for error in (*errors, ending)]
    assert trace["costliest"] == costs.index(max(costs)) + 1
    if order not in ("kahan", "neumaier"):
        form = FORMATS["float64" if order == "float64" else "float32"]
        for step in trace["steps"]:
            total = sum(map(exact, step["operands"]))
            assert exact(step["result"]) == form.round(total) == total + exact(step["error"])
    short = study(halfulp, *subject, "--trace")["trace"]
    assert len(short["steps"]) < 18
    for step in short["steps"]:
        assert exact(step["error"]) == sum(errors[step["first"] - 1 : step["last"]])


def test_the_binary_rows_are_the_numbers_beside_them(halfulp):
    text = halfulp(
        "orders", *["37.3", "-0.81", "5.5", "-42", "0.013"], "--dtype", "float16", "--trace"
    ).stdout
    found = re.findall(
        r"^  (\w+) +(-?[01 .|]+?) {3,}(-?[\d.]+)(?:,.*)?$",
        text[text.index("Step 1") : text.index("The errors")],
        re.M,
    )
    assert len(found) >= 16
    for _, digits, decimal in found:
        whole, _, fraction = re.sub("[ |]", "", digits).partition(".")
        assert Fraction(int(whole + fraction, 2), 2 ** len(fraction)) == Fraction(decimal)


def test_an_overflow_is_the_step_that_costs_most(halfulp):
    arguments = ["1", "60000", "60000", "-60000", "--dtype", "float16", "--trace"]
    report = study(halfulp, *arguments)
    assert (report["trace"]["costliest"], report["trace"]["result"]) == (2, "Infinity")
    assert report["formats"][0]["can_overflow"]
    assert "an overflow" in halfulp("orders", *arguments).stdout
    assert study(halfulp, "inf", "-inf", "1")["formats"][0]["orders"][0]["value"] == "NaN"


def test_a_fused_tree_shows_factors_since_their_product_is_never_stored(halfulp):
    subject = ["orders", "matmul", "[4096, 4097]", "[-4098, 4097]", "--trace"]
    assert "x1 = 16785408  ─┘" in halfulp(*subject).stdout
    assert "x1 = 4097 * 4097  ─┘" in halfulp(*subject, "--order", "fma").stdout


def test_a_library_is_credited_only_with_the_types_that_it_adds_in(halfulp):
    x = data(3, 300)
    report = halfulp("orders", x).stdout
    assert "as NumPy sums a row" in report
    assert rows(study(halfulp, x)["formats"][0])["numpy"] == float(x.sum())
    assert "as NumPy" not in halfulp("orders", x.astype(np.float16)).stdout


def test_a_sum_of_negative_zeros_says_why_it_is_positive(halfulp):
    assert "every term is -0" in halfulp("orders", "-0", "-0").stdout
    assert "every term is -0" not in halfulp("orders", "-0", "0").stdout


@pytest.mark.parametrize("seed", range(8))
def test_the_first_line_counts_every_result_below_it(halfulp, seed):
    subject = ["normal:64", "--seed", seed, "--shuffles", 1]
    (panel,) = halfulp.json("orders", *subject)["formats"]
    results = panel["orders"] + panel["random"]["results"] + panel["atomic"]["results"]
    count = len({result["hex"] for result in results})
    assert f"tried give {count} results" in halfulp("orders", *subject).stdout


def test_a_sum_of_integers_has_no_order(halfulp):
    assert "any order" in halfulp.error("orders", "reduce_sum", "[1, 2]:int64", code=3)


@pytest.mark.parametrize(
    "subject",
    [
        "conv2d normal:1x6x4x4 normal:2x6x3x3 normal:2 --padding 1",
        "matmul normal:150:float64 normal:150:float64",
        "reduce_mean normal:3x301 --axes 1",
    ],
)
def test_every_named_row_has_the_bits_that_eval_replays(halfulp, subject):
    """The study has arithmetic of its own, for the formats that no tensor has."""
    report = study(halfulp, *subject.split())
    for order, value in rows(report["formats"][0]).items():
        if not order.startswith(("smallest", "largest")):
            replayed = halfulp.eval(*subject.split(), "--order", order)
            assert value == float(replayed[tuple(report["element"]["index"])]), order


def test_an_order_files_row_has_the_bits_that_eval_replays(halfulp):
    subject = ["reduce_mean", "normal:12x7", "--axes", 1, "--order", MODEL.parent / "order.json"]
    replayed = halfulp.eval(*subject)
    assert not np.array_equal(replayed, halfulp.eval(*subject[:-1], "sequential"))
    for row, expected in enumerate(replayed):
        report = study(halfulp, *subject, "--at", row, "--trace")
        assert np.float32(report["formats"][0]["orders"][-1]["value"]) == expected
        assert np.float32(report["trace"]["result"]) == expected


@pytest.mark.parametrize(
    ("order", "reason"),
    [
        ("smallest-first", "sorts each sum by its values"),
        ("largest-first+fma", "sorts each sum by its values"),
        ("shuffled-7", "order file"),
        ("(x0 + x2) + x1", "order file"),
    ],
)
def test_eval_says_why_it_takes_no_order_of_the_studys_own(halfulp, order, reason):
    message = halfulp.error("eval", "reduce_sum", "normal:3", "--order", order, "-o", "y.npy")
    assert "only for `halfulp orders`" in message
    assert reason in message


def test_figures_and_their_data(halfulp):
    x = np.abs(data(10, 3000))
    report = study(halfulp, x, "--figures", "out", "--html", "page.html", "--order", "pairwise")
    tables = {}
    for name in ("tree", "histogram", "growth"):
        picture = (halfulp.folder / "out" / f"{name}.svg").read_text()
        assert ElementTree.fromstring(picture).tag.endswith("svg")
        assert picture in (halfulp.folder / "page.html").read_text()
        tables[name] = list(csv.DictReader((halfulp.folder / "out" / f"{name}.csv").open()))
    error = rows(report["formats"][0])["pairwise"] - sum(fractions(x))
    assert sum(Fraction(float(step["error"])) for step in tables["tree"]) == error
    assert sum(int(row["orders"]) for row in tables["histogram"]) == 30
    (point,) = (row for row in tables["growth"] if row["length"] == "256")
    stretches = x[: 256 * int(point["stretches"])].reshape(-1, 256)
    relative = [row.cumsum()[-1].item() / math.fsum(row) - 1 for row in stretches]
    assert float(point["sequential"]) == pytest.approx(np.sqrt(np.mean(np.square(relative))), 1e-5)


def test_a_page_is_bounded_and_keeps_names_as_text(halfulp):
    (halfulp.folder / "<b>.csv").write_text("<script>\n" + "0.1\n" * 20000)
    assert halfulp("orders", "<b>.csv", "--html", "page.html", "--shuffles", 5).returncode == 0
    page = (halfulp.folder / "page.html").read_text()
    assert len(page) < 100_000
    assert "&#60;script&#62;" in page
    assert not re.search('<script|<b>|src=|href="(?!data:)', page)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give numbers"),
        ("1 2x", "2x: is not a number"),
        ("conv2 1", "did you mean conv2d"),
        ("missing.csv", "no such file"),
        ("1 2 --dtype e12m3", "2 to 11 bits"),
        ("1 2 --dtype int8", "is not one of"),
        ("1 2 --at 0", "--at is for an operator"),
        ("1 2 3 --order x0+x1", "x2 is left out"),
        ("1 2 --order x0+x0", "x0 is added twice"),
        ("1 2 --order (x0+x1", "closing bracket"),
        ("matmul normal:2x3 normal:3x2 --at 2,0", "outside axis 0"),
        ("normal:0", "no terms"),
    ],
)
def test_mistakes_are_named(halfulp, arguments, message):
    assert message in halfulp.error("orders", *arguments.split())
