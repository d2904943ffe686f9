"""The inputs that each fuzz target starts from, made from the repository and from onnx's tests."""

import base64
import io
import itertools
import json
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build" / "halfulp"
BACKEND = Path(onnx.__file__).parent / "backend" / "test" / "data"
TYPES = [np.float32, np.float64, np.float16, ml_dtypes.bfloat16, np.bool_] + [
    np.dtype(f"{sign}{size}") for sign in "iu" for size in (1, 2, 4, 8)
]
LARGEST = 3000


def bundle(first=b"", parts=None):
    """Several files as one input: see bundle.h."""
    pieces = [first, *(x for name, data in (parts or {}).items() for x in (f"\n@@ {name}\n", data))]
    return b"".join(x.encode() if isinstance(x, str) else x for x in pieces)


def run(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, check=True).stdout


def arrays():
    for dtype, shape in zip(TYPES * 2, itertools.cycle([(2, 3), (), (0, 2), (3,), (2, 1, 2)])):
        yield (np.arange(np.prod(shape)) * 1.5).astype(dtype).reshape(shape)


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def written(ending, *arguments):
    """What `halfulp eval` writes."""
    with tempfile.TemporaryDirectory() as folder:
        run("eval", *arguments, "-o", f"{folder}/y.{ending}")
        return Path(f"{folder}/y.{ending}").read_bytes()


def npy():
    matrix = np.arange(6.0).reshape(2, 3)
    odd = [np.asfortranarray(matrix), matrix.astype(">f4"), matrix.astype("c8"), np.array([None])]
    odd += [np.zeros(2, "i4,f4"), np.array(["a"])]
    yield from map(npy_bytes, [*arrays(), *odd])
    yield from (npy_bytes(matrix, (version, 0)) for version in (2, 3))
    yield bundle(npy_bytes(matrix.astype("u2")), {"suffix": ":bfloat16"})
    for suffix in (":float32:2x3", ":bool:[24]", ":i64:3,1", ":f16"):
        yield bundle(matrix.astype("f4").tobytes(), {"suffix": suffix})


def torch_archive():
    document = written("json", "identity", "normal:2x3:bfloat16")
    return base64.b64decode(re.search(rb'"tensor": "([^"]*)"', document)[1])


def npz():
    for array, save in zip(arrays(), itertools.cycle([np.savez, np.savez_compressed])):
        file = io.BytesIO()
        save(file, a=array, b=np.ones(1))
        yield file.getvalue()
        yield bundle(parts={"a.npy": npy_bytes(array), "d/": "", "d/b": npy_bytes(np.ones(1))})
    with zipfile.ZipFile(io.BytesIO(torch_archive())) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    yield torch_archive()
    yield bundle(parts=members)
    # Newer types have an untyped storage, and name their type after the hooks.
    name = next(name for name in members if name.endswith(".pkl"))
    pickle = members[name].replace(b"_v2", b"_v3").replace(b")Rt", b")Rctorch\nuint16\nt")
    pickle = pickle.replace(b"torch\nBFloat16Storage", b"torch.storage\nUntypedStorage")
    yield bundle(parts={**members, name: pickle})


def listed(array, name):
    """A TensorProto with its values in a repeated field, not as raw bytes."""
    code = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor(name, code, array.shape, array.flatten())


def external(array, name):
    tensor = numpy_helper.from_array(array, name)
    onnx.external_data_helper.set_external_data(tensor, "w.bin", 4, array.nbytes)
    tensor.ClearField("raw_data")
    return tensor, {"w.bin": bytes(4) + array.tobytes()}


def tensor_proto():
    for array in arrays():
        yield numpy_helper.from_array(array, "x").SerializeToString()
        yield listed(array, "x").SerializeToString()
    matrix = np.ones((2, 3), np.float32)
    tensor, files = external(matrix, "x")
    yield bundle(tensor.SerializeToString(), files)
    proto, array = listed(matrix, "").SerializeToString(), npy_bytes(matrix)
    raw = matrix.tobytes()
    for names, data in [
        ([f"test_data_set_{n}/{side}_0.pb" for n in "01" for side in ("input", "output")], proto),
        (["x.input.2.3.fp32.raw", "y.output.6.Int32.raw", "y.output.6.Int32.str"], raw),
        (["0007_a.npy", "0008_b_to_float.npy", "0010_a.npy"], array),
        (["0001_a.raw", "b.bin"], raw),
        (["a/x.npy", "b/x.npy", "notes.txt"], array),
    ]:
        yield bundle(parts=dict.fromkeys(names, data))


def safetensors():
    for dtype in TYPES:
        source = f"const(1):2x3:{np.dtype(dtype).name}"
        file = written("safetensors", "split", source, "--outputs", 2, "--num-outputs", 2)
        end = 8 + int.from_bytes(file[:8], "little")
        yield file
        header = {"__metadata__": {"format": "pt"}, **json.loads(file[8:end])}
        yield bundle(json.dumps(header), {"data": file[end:]})


def polygraphy():
    array = npy_bytes(np.ones((2, 3), np.float32))
    zipped = io.BytesIO()
    np.savez(zipped, np.ones(2))
    forms = [{"array": base64.b64encode(data).decode()} for data in (array, zipped.getvalue())]
    forms += [{"array": data.decode("latin-1")} for data in (array, zipped.getvalue())]
    forms += [{"tensor": base64.b64encode(torch_archive()).decode()}, {"array": {}}]
    for form in forms:
        iteration = {"outputs": {"y": {"values": form}}, "runner_name": "trt"}
        runs = {"lst": [["trt", [iteration]]] * 2}
        for document in ([{"x": form}] * 2, {"x": form}, iteration, runs):
            yield json.dumps(document).encode()
    yield b"\xef\xbb\xbf" + written("json", "identity", "int(0,9):2").replace(b"\n", b"\r\n")
    yield rb'{"\ud83d\ude00\u00e9\n\/": [-0, 1.5e+3, 2E-2, true, false, null, "\u0000"]}'
    yield b'[{"name": "y", "dimensions": "1x2", "values": [1, 2]}]'


def case_model(case, holds_floats):
    """A case's model with its integers as initializers, and perhaps its floats. Without its
    declared outputs, a change to one length leaves it valid."""
    model = onnx.load(case / "model.onnx")
    graph = model.graph
    for value, file in zip(list(graph.input), sorted(case.glob("*_0/input_*.pb")), strict=False):
        if not value.type.HasField("tensor_type"):
            continue
        array = numpy_helper.to_array(onnx.load_tensor(file))
        if array.dtype in TYPES and (holds_floats or array.dtype.kind == "i"):
            graph.initializer.append(listed(array, value.name))
            graph.input.remove(value)
    if not holds_floats:
        for value in graph.output:
            value.ClearField("type")
    for field in ("producer_name", "producer_version", "doc_string"):
        model.ClearField(field)
    graph.name = "g"
    return model


def network():
    """Several layers with a symbolic length, shape arithmetic and external data."""
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 18]>
        g (float[N,1,4,4] x, float[18,2] m) => (float[N,2] y) {
            c = Conv<pads = [1,1,1,1]>(x, w)
            r = Relu(c)
            p = MaxPool<kernel_shape = [2,2]>(r)
            s = Shape<end = 1>(p)
            rest = Constant<value_ints = [-1]>()
            t = Concat<axis = 0>(s, rest)
            f = Reshape(p, t)
            g = MatMul(f, m)
            y = Softmax(g)
        }""")
    tensor, files = external(np.linspace(-1, 1, 18, dtype=np.float32).reshape(2, 1, 3, 3), "w")
    model.graph.initializer.append(tensor)
    return bundle(model.SerializeToString(), files)


def model():
    yield network()
    values, places = listed(np.ones(2, np.float32), "v"), listed(np.array([[0, 1], [1, 2]]), "i")
    for indices in (places, listed(np.array([1, 5]), "i")):
        sparse = helper.make_sparse_tensor(values, indices, [2, 3])
        nodes = [helper.make_node("Constant", [], ["c"], sparse_value=sparse)]
        nodes += [helper.make_node("Add", ["c", "v"], ["y"])]
        graph = helper.make_graph(nodes, "g", [], [onnx.ValueInfoProto(name="y")])
        graph.sparse_initializer.append(sparse)
        opsets = [helper.make_opsetid("", 18)]
        yield helper.make_model(graph, opset_imports=opsets).SerializeToString()
    known = {op["onnx"] for op in json.loads(run("ops", "--json"))["operators"]}
    cases = [*(ROOT / "golden" / "core").glob("test_*"), *BACKEND.glob("*/test_*")]
    for number, case in enumerate(sorted(case for case in cases if (case / "model.onnx").exists())):
        if sum(file.stat().st_size for file in case.rglob("*.*")) > 8 * LARGEST:
            continue
        made = case_model(case, holds_floats=number % 4 == 0)
        if all(node.op_type in known for node in made.graph.node) or number % 16 == 0:
            yield made.SerializeToString()


def leaves(group, inherited):
    """Each innermost group of a suite, with what it inherits."""
    own = {**inherited, **{key: value for key, value in group.items() if key != "cases"}}
    own["let"] = {**inherited.get("let", {}), **group.get("let", {})}
    if "cases" not in group:
        yield own
    for inner in group.get("cases", []):
        yield from leaves(inner, own)


def suite():
    yield (ROOT / "golden" / "examples" / "suite.json").read_bytes()
    for file in sorted((ROOT / "golden" / "suites").glob("*.json")):
        for leaf in leaves(json.loads(file.read_text()), {}):
            version = leaf.pop("suite")
            # Planning takes time for each combination, so each kind of data takes one type.
            kinds, dtypes = (np.ravel(leaf.get(key)).tolist() for key in ("data", "dtype"))
            for kind, dtype in zip(kinds, itertools.cycle(dtypes)):
                group = {**leaf, "data": kind or "ordinary", "dtype": dtype or "float32"}
                yield json.dumps({"suite": version, "cases": [group]}).encode()


def made_folder(name, subject, *options):
    """The files of `golden make`, with "?" for each hash. A C header is too long to keep."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(subject)
        source, made = Path(folder, name), Path(folder, "made")
        run("golden", "make", source, *options, "-o", made)
        hashes = rb'(?<=")[0-9a-f]{64}(?=")'
        return {
            str(file.relative_to(folder)): re.sub(hashes, b"?", file.read_bytes())
            for file in sorted(made.rglob("*.*"))
            if file.suffix != ".h"
        }


def made_folders():
    groups = [
        {"operator": "ReduceMean", "x": "2x2", "axes": 1},
        {"operator": "Tanh", "x": "2", "dtype": "bfloat16"},
        {"operator": "MaxPool", "x": "values(1,nan):1x1x2", "kernel_shape": 2},
    ]
    shards = [[], ["--shard", "1/2"], ["--shard", "2/2"]]
    for group, form, shard in itertools.product(groups, ["onnx", "npy", "raw", "c"], shards):
        text = json.dumps({"suite": 1, "cases": [group]}).encode()
        yield made_folder("suite.json", text, "--format", form, *shard)
    layers = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 18]>
        g (float[2,2] x) => (float[2,2] y) { p = MatMul(x, x) y = Tanh(p) }""")
    yield made_folder("model.onnx", layers.SerializeToString(), "normal:2x2")


def manifest():
    for files in made_folders():
        first = files.pop("made/manifest.json", b"")
        yield bundle(first, files)
        for case in {Path(name).parts[1] for name in files if name.endswith("/model.onnx")}:
            wrong = {f"got/{case}/output_0.npy": npy_bytes(np.ones((2, 1), np.float32))}
            yield bundle(first, {**files, **wrong, "expected.txt": "# known\r\ntest_*\n"})
            yield bundle(first, {**files, f"got/{case}/error.txt": "no kernel"})


def code_spans(page):
    return re.findall(r"`([^`\n]+)`", (ROOT / "docs" / page).read_text())


def order():
    example = json.loads((ROOT / "golden" / "examples" / "order.json").read_text())
    axes = [{"stride": 3, "classes": "0*2 1"}, {"stride": 1, "classes": "0 1*2"}]
    trees = ["(zero+0:7:2)+(zero+5:-1:-2)+bias", "bias+(0:3)+(3:7)"]
    yield (ROOT / "tests" / "io" / "order-version-1.json").read_bytes()
    for change in [
        {},
        {"trees": trees, "products": "fused", "division": "reciprocal", "name": "n"},
        {"axes": axes, "shape": [3, 3], "accumulator": "float64", "revealed": {}},
        {"axes": axes, "table": "0 1*3", "trees": trees},
    ]:
        yield json.dumps({**example, **change}).encode()
    yield b"(x0 + x2) + (x1 + x3)"
    for name in code_spans("orders.md") + code_spans("study.md"):
        if re.fullmatch(r"[a-z][\w+-]*", name):
            yield re.sub("-[NKV]", "-4", name).encode()


def operator_lines():
    """Each case of golden/core as a command line."""
    names = {op["onnx"]: op["name"] for op in json.loads(run("ops", "--json"))["operators"]}
    for case in sorted((ROOT / "golden" / "core").glob("test_*")):
        graph = onnx.load(case / "model.onnx").graph
        held = [*map(onnx.load_tensor, case.glob("*_0/input_*.pb")), *graph.initializer]
        values = {tensor.name: numpy_helper.to_array(tensor) for tensor in held}
        node = graph.node[0]
        words = [names[node.op_type], "--like=onnx"]
        for name in filter(None, node.input):
            array = values[name]
            shape = "x".join(map(str, array.shape)) or "scalar"
            if array.size <= 8 and array.ndim == 1:
                words.append(f"{array.tolist()}:{array.dtype}")
            else:
                kind = "int(0,2)" if array.dtype.kind in "iub" else "normal"
                words.append(f"{kind}:{shape}:{array.dtype}")
        for attribute in node.attribute:
            value = helper.get_attribute_value(attribute)
            if not isinstance(value, TensorProto):
                words.append(f"--{attribute.name}={value.decode() if attribute.s else value}")
        yield " ".join(word.replace(" ", "") for word in words)


SLICES = ["0:4:2,None,...,-1", "::-1", "[1, :, -3:, np.newaxis]", "...", "()", "-9:9:3,0,::-2,"]
COMMAND_LINES = """
conv2d uniform(-1,1):1x2x5x5 w=normal(0,2):4x1x3x3 b=const(0.1):4 --groups=2 --padding=same
conv2d normal:1x5x4x2 harmonic:2x3x2x1 --like=tf --weight-layout=hwcm --dilation=2,1
conv2d normal:1x1x3x3 normal:1x1x2x2 --padding=1,0,1,2 --order=lanes-2+fma --at=0,0,1,1 --trace
avg_pool2d normal:1x5x4x1:f16 --kernel=3 --stride=2 --ceil-mode --layout=nhwc
avg_pool2d normal:1x1x4x4 --kernel=2,3 --padding=1 --divisor-override=3 --count-include-pad=false
strided_slice int(0,2):4x4x4:bool --begin=0,-1 --end=4,0 --strides=2,-1 --end-mask=2
strided_slice normal:3x4 --begin=0,1,0 --end=0,2,0 --ellipsis-mask=1 --shrink-axis-mask=2
strided_slice normal:3x4 --begin=0,1 --end=0,2 --strides=1,1 --new-axis-mask=1 --begin-mask=2
strided_slice harmonic:3x4 --index=1:,::-2 --at=y:0,1
matmul [[1,2],[3,0x1p-3]]:bf16 [[1e38],[nan]]:bf16 --out-dtype=float32 --html=page.html
reduce_mean normal:3x9 --axes=-1 --precision=own=tf32 --accumulate=float16 --heatmap=m.png
reduce_sum normal:2x9:float64 --axes=[1] --at=1 --dtype=e4m3,float16 --shuffles=2 --seed=3
softmax uniform(-90,90):2x5 --allow=flush-to-zero --map=z=y --at=1,1 --save-inputs=x.json
cast [true,false] --to=uint8 --max-memory=1.5GiB --threads=2 --engine=mpfr --sample=0
constant --value=1.5,2 --image-scale=mul --image-channels=rgb
pad normal:2x2 --pads=1,0,0,-1 --value=2.5
split normal:4 --split=1,3 --outputs=2
resize normal:1x1x2x2 --scales=1,1,1.5,2 --nearest-mode=floor
upsample normal:1x1x2x2 --height-scale=2 --width-scale=2
layer_norm normal:2x4 --epsilon=1e-5
"""


def slice_():
    lines = [*COMMAND_LINES.strip().split("\n"), *operator_lines()]
    yield from (expression.encode() for expression in SLICES)
    yield from ("".join(f"{word}\n" for word in line.split()).encode() for line in lines)


def numbers():
    texts = [
        "1\n2.5\n-1e8\ninf\nnan\n",
        'Title\n# note\nname,value\n"a ""b""","1,234.5"\nb,N/A\nc,$12\nTotal,3\n',
        "sep=;\r\nJahr;Wert\r\n2020;1.234,5\r\n2021;\N{MINUS SIGN}1 234,5\r\n",
        ",x\n0,1.5\n1,2.5\n",
        "a\tb\r1\t1'234.5\r2\t2.5 kg\r",
        "a | b\n1 | (2.5)\n",
        "1,5 2,5 3,5",
        "array([1., 2.],\n dtype=float32)",
        "tensor([[1.], [2.]], device='cuda:0')",
    ]
    flags = ["", "--column=2", "--column=all\n--delimiter=space", "--decimal=comma\n--lines=2:3"]
    for text, flag in itertools.product(texts, flags):
        yield bundle(f"n.csv\n{flag}\n", {"n.csv": text})
    for encoding in ("utf-16", "utf-16-be", "utf-8-sig", "cp1252"):
        yield bundle("n.csv\n--column=Maß\n", {"n.csv": "Maß;b\n1,5 €;x\n".encode(encoding)})
    yield b"1e8\n1\n-1e8\n0x1p-3\n--trace\n--order=(x0 + x2) + (x1 + x3)\n"
    yield b"0.1, 0.2 0.3\n[1, 2]\n--dtype=e5m2,bfloat16\n--html=page.html\n--figures=f\n"
    yield b"harmonic:9\nint(0,9):2\n1/3\n--trace-steps=3\n"


# Each target's seeds, and the sources of its parsers.
TARGETS = {
    "npy": (npy, "io/npy*.c io/formats.c oracle/dtype.c"),
    "npz": (npz, "io/npz_reader.c io/torch.c io/npy_header.c"),
    "model": (model, "io/onnx/*.c ops/*.c ops/*/*.c"),
    "tensor_proto": (tensor_proto, "io/onnx/external.c io/dumps/f*.[ch] io/dumps/listing.c"),
    "safetensors": (safetensors, "io/dumps/safetensors.c"),
    "polygraphy": (polygraphy, "io/dumps/polygraphy_reader.c io/dumps/json_parser.c"),
    "suite": (suite, "golden/expand/*.c golden/data/*.c oracle/dtype.c"),
    "manifest": (manifest, "golden/*.c oracle/dtype.c"),
    "order": (order, "io/order_*.c oracle/orders/named.c audit/study/methods.c"),
    "slice": (slice_, "ops/*.c ops/*/*.c api/options.c io/recipe.c oracle/dtype.c"),
    "numbers": (numbers, "io/numbers/*.c api/study_options.c"),
}


def seeds(target):
    return [data for data in TARGETS[target][0]() if len(data) <= 2 * LARGEST]


def dictionary(target):
    """The short strings of the parsers' sources, as libFuzzer reads them."""
    words = {b"9223372036854775807", b"2147483648", b"1e999", b"\n@@ a\n"}
    for pattern in TARGETS[target][1].split():
        for file in ROOT.glob(pattern):
            code = re.sub(rb"#include.*|'\\?.'", b"", file.read_bytes())
            for literal in re.findall(rb'"((?:[^"\\\n]|\\.)*)"', code):
                if not re.search(rb"%\w| \w+ ", literal):
                    text = literal.decode("unicode_escape")
                    words.update(
                        text.encode("utf-8" if rb"\u" in literal else "latin-1").split(b"|")
                    )
    escaped = ("".join(f"\\x{byte:02x}" for byte in w) for w in sorted(words) if 0 < len(w) < 40)
    return "".join(f'"{word}"\n' for word in escaped)
