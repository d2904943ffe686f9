"""Models that are built in memory with hu_job_add_node."""

from ctypes import c_char_p, c_size_t
from fractions import Fraction

import numpy as np
import onnx
import pytest
from support.library import Job, LibraryError


def add(job, operator, output, *inputs, **options):
    names = (c_char_p * len(inputs))(*(name and name.encode() for name in inputs))
    output = output and output.encode()
    job.call("hu_job_add_node", job.job, operator.encode(), output, names, c_size_t(len(inputs)))
    for name, value in options.items():
        job.call("hu_job_set", job.job, name.encode(), str(value).encode())


def feed(job, **arrays):
    for name, array in arrays.items():
        job.call("hu_job_add_input", job.job, name.encode(), job.wrap(array))


@pytest.fixture
def job():
    with Job(None) as empty:
        yield empty


def test_each_node_has_its_own_flags_and_type(job):
    x = np.arange(1, 13, dtype=np.float32).reshape(3, 4)
    add(job, "reduce_sum", "rows", "x", axes=1, like="onnx")
    add(job, "div", "shares", "x", "rows", out_dtype="float64")
    add(job, "clip", "capped", "x", None, "most")
    feed(job, most=np.float32(5), x=x)
    assert [output["name"] for output in job.run()["outputs"]] == ["shares", "capped"]
    shares = [[float(Fraction(int(v), int(row.sum()))) for v in row] for row in x]
    assert job.output().tolist() == shares
    assert job.output("capped").tolist() == np.minimum(x, 5).tolist()


@pytest.mark.parametrize(("factor", "verdict"), [(1, "rounding"), (1.5, "wrong")])
def test_the_nodes_are_judged_as_a_stretch(job, factor, verdict):
    a, b = np.random.default_rng(0).standard_normal((2, 24, 24), np.float32)
    add(job, "matmul", "scores", "a", "b")
    add(job, "softmax", "weights", "scores")
    feed(job, a=a, b=b)
    weights = np.exp(a @ b * np.float32(factor))
    job.call("hu_job_add_got", job.job, None, job.wrap(weights / weights.sum(-1, keepdims=True)))
    result = job.report("hu_job_audit")["results"][-1]
    assert (result["verdict"], result["stretch"]["nodes"]) == (verdict, 2)


def test_a_failing_node_is_extracted_with_its_flags(job, tmp_path):
    x = np.ones((2, 3), np.float32)
    add(job, "softmax", "y", "x", axis=0, extract=tmp_path / "case")
    feed(job, x=x)
    assert job.judge(x / 3)["verdict"] == "wrong"
    (node,) = onnx.load(tmp_path / "case/model.onnx").graph.node
    assert (node.op_type, node.attribute[0].name, node.attribute[0].i) == ("Softmax", "axis", 0)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (("rellu", "z", "y"), "did you mean relu"),
        (("relu", "y", "x"), "has a tensor 'y' already"),
        (("relu", "x", "y"), "has a tensor 'x' already"),
        (("relu", "z", "z"), "cannot be made from itself"),
        (("relu", "z", "x", "y"), "at most 1 inputs, not 2"),
        (("add", "z", "y"), "the input b is missing"),
        (("concat", "z", "y", None), "is missing"),
        (("relu", None, "y"), "needs an operator and names"),
    ],
)
def test_a_refused_node_leaves_the_graph_as_it_was(job, node, message):
    add(job, "neg", "y", "x")
    with pytest.raises(LibraryError, match=message):
        add(job, *node)
    feed(job, x=np.float32([1, -2]))
    assert len(job.run()["outputs"]) == 1
    assert job.output().tolist() == [-1, 2]


def test_what_a_built_model_cannot_do(job, tmp_path):
    with pytest.raises(LibraryError, match="no nodes"):
        job.run()
    add(job, "neg", "y", "x")
    with pytest.raises(LibraryError, match="'x' is missing"):
        job.run()
    with pytest.raises(LibraryError, match="came from a file"):
        job.report("hu_job_mark", bytes(tmp_path / "marked.onnx"))
    with Job("relu") as operator, pytest.raises(LibraryError, match="without a subject"):
        add(operator, "neg", "y", "x")
