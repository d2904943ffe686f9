"""docs/limits.md gives the numbers that the source has."""

import re

from support.program import ROOT

# For each row, in order: a word of its title, and where each of its numbers is defined.
ROWS = [
    ("tensor", "oracle/tensor.h HU_MAX_RANK HU_MAX_ELEMENTS"),
    (".npy", "io/npy.c LONGEST_HEADER"),
    ("zip", "io/zip_directory.c MOST_MEMBERS LONGEST_DIRECTORY"),
    ("inflate", "io/inflation.c FREE_GIBIBYTES LARGEST_RATIO"),
    ("image", "io/image.h HU_MAX_PIXELS"),
    ("JPEG", "io/jpeg_reader.c MOST_SCANS"),
    ("safetensors", "io/dumps/safetensors.c LONGEST_HEADER"),
    ("JSON", "io/dumps/json_extent.c DEEPEST MOST_VALUES"),
    ("flag", "oracle/literal.c LONGEST_NUMBER"),
    ("list", "io/numbers/spelling.h HU_LONGEST_NUMBER"),
    ("messages", "io/onnx/wire.c DEEPEST"),
    ("graph", "ops/graph.h HU_MOST_NODES HU_MOST_NODE_OUTPUTS io/onnx/read_model.c MOST_MENTIONS"),
    ("written", "io/onnx/encoder.h HU_LARGEST_MESSAGE"),
    ("middle", "api/names.c MOST_COMPARISONS"),
    ("Inputs", "api/slots.c MOST_REPEATS"),
    ("Runners", "audit/model/pairs.h HU_MOST_RUNNERS"),
    ("stride", "ops/window.h HU_LARGEST_STEP"),
    ("Taps", "ops/work.c WINDOW_OVERHANG_BITS NODE_OVERHANG_BITS"),
    ("computed", "ops/work.c READ_BITS"),
    ("one node", "ops/work.c TERM_BITS"),
    (
        "order file",
        "io/order_reader.c MOST_BYTES MOST_TERMS oracle/orders/stored.h HU_MOST_STORED_TREES "
        "io/order_reader.c MOST_ADDITIONS io/order_notation.c MOST_BRACKETS "
        "oracle/orders/stored.h HU_MOST_RULE_ENTRIES",
    ),
    ("suite", "golden/expand/braces.h HU_MOST_COMBINATIONS golden/expand/plan.c DEEPEST MOST_KEYS"),
    ("value", "golden/expand/braces.c MOST_BRACES LONGEST_WITH_BRACES MOST_BYTES"),
    ("revealed", "audit/reveal/box.h HU_MOST_REVEALED_TERMS"),
    ("GPU", "cuda_check/kernels/arguments.h HU_MOST_KERNEL_TERMS"),
    ("elementwise", "oracle/elementary/formula.h HU_MOST_ENCLOSING_BITS"),
    ("softmax", "ops/normalize/rows.h HU_MOST_ROW_BITS"),
    ("digits", "audit/element.c LAST_PRECISION"),
]


def constant(path, name):
    found = re.search(rf"\b{name} = ([^,}}\n]+)|#define {name} (.*)", (ROOT / path).read_text())
    assert found, f"{path} has no {name}"
    text = found[1] or found[2].split("/*")[0]
    if "INT32_MAX" in text:
        return 2**31  # less one byte
    first, *shift = (int(word, 0) for word in re.findall(r"\b(?:0x\w+|\d+)\b", text))
    value = first << sum(shift)
    if path == "ops/work.c":
        return 2**value
    return value << 30 if name.endswith("GIBIBYTES") else value


def in_source(places):
    for word in places.split():
        if "/" in word:
            path = word
        else:
            yield constant(path, word)


def on_page(cell):
    for power, digits, unit in re.findall(r"(2\^)?(\d+(?:,\d{3})*)( [MG]iB)?", cell):
        number = int(digits.replace(",", ""))
        yield 2**number if power else number << {"": 0, " MiB": 20, " GiB": 30}[unit]


def test_the_table_is_the_sources():
    table = (ROOT / "docs/limits.md").read_text().split("|---|---|\n")[1].split("\n\n")[0]
    for line, (word, places) in zip(table.splitlines(), ROWS, strict=True):
        _, title, cell, _ = line.split("|")
        assert word in title
        assert list(on_page(cell)) == list(in_source(places)), title
