"""TensorProto, safetensors and Polygraphy's JSON, against encoders and decoders written here."""

import base64
import json
import struct

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.arrays import (
    COPY,
    TYPES,
    archive,
    assert_same,
    noise,
    put,
    refusal,
    saved,
    through_pipes,
    written,
)

KINDS = {"f": "F", "V": "BF", "i": "I", "u": "U"}
SHAPES = [(), (0, 3), (1,), (2,), (3,), (2, 3, 5), (70001,)]
X = noise("f4")


def safetensors(header, data):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(code="F32", shape=(2,), offsets=(0, 8)):
    return {"dtype": code, "shape": shape, "data_offsets": offsets}


def as_safetensors(x):
    """After a header of any length, so the elements are not aligned."""
    header = {"__metadata__": {"a": "b"}, "x": entry(code_of(x), x.shape, (0, x.nbytes))}
    return safetensors(header, x.tobytes())


def code_of(x):
    return "BOOL" if x.dtype == bool else f"{KINDS[x.dtype.kind]}{8 * x.itemsize}"


def as_proto(x):
    real = x.view(ml_dtypes.bfloat16) if x.dtype == "V2" else x
    return numpy_helper.from_array(real, "x").SerializeToString()


def ndarray(data):
    return {"array": base64.b64encode(data).decode(), "polygraphy_class": "ndarray"}


def results(array):
    iteration = {"outputs": {"x": {"values": array}}, "runtime": 0.1, "runner_name": "trt"}
    return {"lst": [["trt", [iteration]]], "polygraphy_class": "RunResults"}


def as_json(x):
    return json.dumps([{"x": ndarray(saved(x))}], indent=4).encode()


ENCODERS = [as_safetensors, as_proto, as_json]


@pytest.mark.parametrize("encode", ENCODERS)
def test_every_type_and_shape_is_read_bit_for_bit(halfulp, encode):
    for x in [noise(code) for code in TYPES] + [noise("u1", shape) for shape in SHAPES]:
        assert_same(halfulp.read(put(halfulp, encode(x))), x)
    assert through_pipes(encode(X)).stdout == saved(X)


def test_every_type_and_shape_is_written_bit_for_bit(halfulp):
    for x in [noise(code) for code in TYPES] + [noise("u1", shape) for shape in SHAPES]:
        proto = numpy_helper.to_array(onnx.load_tensor_from_string(written(halfulp, x, "y.pb")))
        assert_same(proto.view(x.dtype), x)

        data = written(halfulp, x, "y.safetensors")
        start = 8 + int.from_bytes(data[:8], "little")
        wanted = entry(code_of(x), list(x.shape), [0, x.nbytes])
        assert json.loads(data[8:start]) == {"y": wanted}
        assert (start % 8, data[start:]) == (0, x.tobytes())

        ((runner, (iteration,)),) = json.loads(written(halfulp, x, "y.json"))["lst"]
        assert runner == "halfulp"
        if x.dtype != "V2":
            assert iteration["outputs"]["y"]["values"] == ndarray(saved(x))
        assert_same(halfulp.read("y.json"), x)


@pytest.mark.parametrize("encode", [as_safetensors, as_proto])
def test_a_format_that_has_bfloat16_means_it(halfulp, encode):
    assert "holds bfloat16, not float16" in refusal(
        halfulp, put(halfulp, encode(noise("V2"))) + ":float16"
    )
    assert_same(halfulp.read(put(halfulp, encode(noise("u2"))) + ":bfloat16"), noise("V2"))


def test_a_bool_is_true_if_its_byte_is_not_zero(halfulp):
    data = safetensors({"x": entry("BOOL", [3], [0, 3])}, b"\0\1\7")
    assert halfulp.read(put(halfulp, data)).tobytes() == b"\0\1\1"


def test_safetensors_are_not_copied(halfulp):
    put(halfulp, as_safetensors(np.ones(1 << 21, np.float32)))
    assert halfulp.eval("strided_slice", "input", "--index=-1", "--max-memory=1M") == 1


def legacy(name, **fields):
    return {**fields, f"__polygraphy_encoded_{name}": "polygraphy_serialized_json_type"}


ZIPPED = archive(("arr_0.npy", saved(X)))
FEEDS = as_json(X)
FORMS = {
    "results": results(ndarray(saved(X))),
    "one feed": {"x": ndarray(saved(X))},
    "one iteration": results(ndarray(saved(X)))["lst"][0][1][0],
    "zipped": results(legacy("ndarray", array=base64.b64encode(ZIPPED).decode())),
    "zipped Latin-1": results(legacy("ndarray", array=ZIPPED.decode("latin-1"))),
    "Latin-1": [{"x": legacy("ndarray", array=saved(X).decode("latin-1"))}],
    "Fortran order": [{"x": ndarray(saved(np.asfortranarray(X)))}],
    "BOM and CRLF": b"\xef\xbb\xbf" + FEEDS.replace(b"\n", b"\r\n"),
    "escaped slashes": FEEDS.replace(b"/", b"\\/"),
    "a name with a quote": FEEDS.replace(b'"x"', b'"x\\"array\\\\"'),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_polygraphy_json_is_read(halfulp, form):
    data = FORMS[form] if isinstance(FORMS[form], bytes) else json.dumps(FORMS[form]).encode()
    assert_same(halfulp.read(put(halfulp, data)), X)


def test_json_takes_no_more_memory_than_its_tensors(halfulp):
    put(halfulp, as_json(np.ones(1 << 21, np.float32)))
    assert halfulp.eval("strided_slice", "input", "--index=-1", "--max-memory=9M") == 1


def pickled_view(offset, length, stride):
    """What torch.save writes for a view of four floats."""
    return archive(
        (
            "a/data.pkl",
            b"\x80\x02ctorch._utils\n_rebuild_tensor_v2\n((X\7\0\0\0storagectorch\nFloatStorage\n"
            b"X\1\0\0\x000X\6\0\0\0cuda:0K\4tQK%cK%c\x85K%c\x85\x89ccollections\nOrderedDict\n)RtR."
            % (offset, length, stride),
        ),
        ("a/data/0", np.arange(4, dtype="<f4").tobytes()),
    )


def test_a_torch_tensor_is_a_view_of_its_storage(halfulp):
    assert halfulp.read(put(halfulp, pickled_view(1, 2, 2))).tolist() == [1, 3]


def dumped(value):
    return json.dumps(value).encode()


BAD = {
    "reaches outside its storage": pickled_view(2, 2, 2),
    "ends inside the safetensors header": safetensors({"x": entry()}, b"")[:-1],
    "tensor 'x': is truncated": safetensors({"x": entry()}, bytes(7)),
    "needs 8 bytes, but its data_offsets are 0 and 4": safetensors(
        {"x": entry(offsets=(0, 4))}, bytes(4)
    ),
    "its data_offsets are -8 and 0": safetensors({"x": entry(offsets=(-8, 0))}, bytes(8)),
    "ends past the end": safetensors({"x": entry(offsets=(2**63 - 9, 2**63 - 1))}, bytes(8)),
    "byte 4 of the data is in two tensors": safetensors(
        {"x": entry(), "w": entry(offsets=(4, 12))}, bytes(12)
    ),
    "byte 8 of the data is in no tensor": safetensors({"x": entry()}, bytes(9)),
    "negative length": safetensors({"x": entry(shape=(-1, -2))}, bytes(8)),
    "not a list of lengths": safetensors({"x": entry(shape=["2"])}, bytes(8)),
    "has the type F8_E4M3": safetensors({"x": entry("F8_E4M3", [8])}, bytes(8)),
    "lacks a dtype": safetensors({"x": 1}, b""),
    "holds no tensors": safetensors({}, b""),
    "is truncated: it ends inside a JSON string": FEEDS[:200],
    "is truncated: the JSON stops short on line 7": FEEDS[:-2],
    "is not valid JSON: line 5": FEEDS.replace(b'class":', b'class"'),
    "duplicate object key": FEEDS.replace(b'"x"', b'"x": 1, "x"'),
    "'x': is damaged: its data is not base64": FEEDS.replace(b"ICAg", b"IC*g", 1),
    "runner 'trt': 'x': is truncated": dumped(results(ndarray(saved(X)[:-1]))),
    "is a FormattedArray": dumped(results({"array": ndarray(saved(X)), "shape": [30]})),
    "'x': is not an array as Polygraphy saves one": dumped({"x": [1.5, 2.5]}),
    "'w': is not an array": dumped({"w": {"array": 10**9}}),
    "iteration 0 has no arrays by name": b"[[1, 2], [3, 4]]",
    "holds no iterations": b"[]",
    "holds 2 samples": dumped([{"x": ndarray(saved(X))}] * 2),
    "use --dumpRawBindingsToFile": b'[\n { "name" : "y"\n , "dimensions" : "1x2"\n'
    b' , "values" : [ 0.5, nan ]\n }\n]\n',
    "is an ONNX model": onnx.helper.make_model(
        onnx.helper.make_graph([], "empty", [], [])
    ).SerializeToString(),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_explained(halfulp, cause):
    assert cause in halfulp.error("diff", put(halfulp, BAD[cause]), "input")


def test_the_ending_says_what_an_unknown_file_was_meant_to_be(halfulp):
    wide = FEEDS.decode().encode("utf-16")
    assert "save it as UTF-8" in refusal(halfulp, put(halfulp, wide, "x.json"))
    assert "does not start with [" in refusal(halfulp, put(halfulp, b"// x\n" + FEEDS, "x.json"))
    assert "not an ONNX TensorProto" in refusal(halfulp, put(halfulp, b"{\xff", "x.pb"))


def test_a_folder_is_written_as_a_test_case_and_read_back(halfulp):
    assert halfulp(*COPY, X, "-o", "out/").returncode == 0
    proto = onnx.load_tensor(halfulp.folder / "out/test_data_set_0/output_0.pb")
    assert proto.name == "y"
    assert_same(numpy_helper.to_array(proto), X)
    assert halfulp("diff", "out", X).returncode == 0


def test_an_operator_refuses_raw_bytes_of_unknown_type(halfulp):
    assert "type and shape" in refusal(halfulp, put(halfulp, X.tobytes(), "x.raw"))
