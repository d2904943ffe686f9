"""Real networks: evaluated, and audited on ONNX Runtime's dumps with and without a fault."""

import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from frameworks import dumps
from frameworks.dumps import attribute, no_bias, scaled, short_output, tf32_inputs
from frameworks.real_models import BUILDERS, model_folder
from polygraphy.comparator import RunResults

PASSING = ("exact", "rounding")
FAILING = ("imprecise", "wrong")


@pytest.fixture(autouse=True)
def _remove_dumps(tmp_path):
    """pytest keeps its folders, and these hold up to a gigabyte each."""
    yield
    shutil.rmtree(tmp_path)


class Network:
    def __init__(self, halfulp, name):
        self.halfulp = halfulp
        self.model = model_folder(name) / "model.onnx"
        self.arguments = [self.model, model_folder(name) / "inputs.npz"]
        self.inputs = dict(np.load(self.arguments[1]))

    def marked(self, *flags):
        done = self.halfulp("mark", self.model, "-o", "marked.onnx", *flags)
        assert done.returncode == 0, done.stderr
        return self.halfulp.folder / "marked.onnx"

    def audit(self, got):
        np.savez(self.halfulp.folder / "got.npz", **got)
        report = self.halfulp.json("audit", *self.arguments, "--got", "ort=got.npz")
        assert "results" in report, report
        return report


def failures(report):
    return {row["node"]: row["verdict"] for row in report["results"] if row["verdict"] in FAILING}


def judged(report):
    return {row["tensor"] for row in report["results"] if row["verdict"] in PASSING + FAILING}


def assert_passes(report, tensors):
    assert failures(report) == {}
    assert set(tensors) - judged(report) == set()
    assert (report["verdict"], report["exit"]) == ("rounding", 0)


@pytest.mark.parametrize("name", BUILDERS)
def test_a_model_evaluates_to_what_onnxruntime_gives(halfulp, name, figure):
    network = Network(halfulp, name)
    ours = halfulp.eval(*network.arguments)
    (theirs,) = dumps.run(network.model, network.inputs, optimise=True).values()
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    exact = ours.astype(np.float64)
    assert exact.std() > 0.1
    distance = np.linalg.norm(theirs - exact) / np.linalg.norm(exact) / np.finfo(ours.dtype).eps
    figure(f"{name}: ONNX Runtime is {distance:.1f} epsilons away, in RMS")
    assert distance < (8 if ours.dtype == np.float16 else 64)


@pytest.mark.parametrize("optimise", [False, True], ids=["plain", "optimised"])
@pytest.mark.parametrize("layers", ["every", "final"])
@pytest.mark.parametrize("name", BUILDERS)
def test_an_honest_dump_passes(halfulp, name, layers, optimise):
    network = Network(halfulp, name)
    model = network.marked() if layers == "every" else network.model
    got = dumps.run(model, network.inputs, optimise)
    assert len(got) > 40 if layers == "every" else len(got) == 1
    assert_passes(network.audit(got), got)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("resnet18", "*/Relu_*"), ("mobilenetv3", "*/Add_*"), ("minilm", "*LayerNorm/Add_1_*")],
)
def test_an_honest_dump_of_some_layers_passes(halfulp, name, pattern):
    """ONNX Runtime is free to fuse what lies between them."""
    network = Network(halfulp, name)
    got = dumps.run(network.marked("--only", pattern), network.inputs, optimise=True)
    assert 5 < len(got) < 30
    assert_passes(network.audit(got), got)


# The model, which node of which type, the fault, and the verdicts and cause that it must get.
FAULTS = {
    "conv in TF32": ("resnet18", "Conv", 6, tf32_inputs, ["imprecise"], "tf32-inputs"),
    "deep conv in TF32": ("resnet50", "Conv", -2, tf32_inputs, ["imprecise"], "tf32-inputs"),
    "conv padded late": ("resnet18", "Conv", 5, attribute("pads", [0, 0, 1, 1]), ["wrong"], None),
    "conv without bias": ("mobilenetv3", "Conv", 20, no_bias, ["wrong"], "bias-missing"),
    "float16 conv": ("resnet18-float16", "Conv", 9, no_bias, ["wrong"], "bias-missing"),
    "batch norm": ("resnet18", "BatchNormalization", 9, attribute("epsilon", 1e-3), FAILING, None),
    "max pool": ("resnet18", "MaxPool", 0, attribute("pads", [0, 0, 1, 1]), ["wrong"], None),
    "global pool": ("mobilenetv3", "GlobalAveragePool", -1, scaled(49 / 64), ["wrong"], None),
    "hard sigmoid": ("mobilenetv3", "HardSigmoid", 3, attribute("alpha", 0.2), ["wrong"], None),
    "matmul in TF32": ("minilm", "MatMul", 14, tf32_inputs, ["imprecise"], "tf32-inputs"),
    "short erf": ("minilm", "Erf", 2, short_output, ["imprecise"], None),
    "unbiased variance": ("minilm", "ReduceMean", 7, scaled(384 / 383), FAILING, None),
    "short add": ("minilm", "Add", 30, short_output, FAILING, None),
    "softmax axis": ("gpt2", "Softmax", 4, attribute("axis", 2), ["wrong"], None),
    "layer norm": ("gpt2", "LayerNormalization", 0, attribute("epsilon", 1e-12), FAILING, None),
    "gemm in TF32": ("gpt2-reducemean", "Gemm", 23, tf32_inputs, ["imprecise"], "tf32-inputs"),
}


def run_faulty(network, model, fault):
    _, kind, position, plant, _, _ = FAULTS[fault]
    patient = dumps.Patient(model, kind, position)
    plant(patient)
    return patient.node.name, dumps.run(patient.model.SerializeToString(), network.inputs, False)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_pinned_on_its_node_and_on_no_other(halfulp, fault):
    name, *_, verdicts, cause = FAULTS[fault]
    network = Network(halfulp, name)
    node, got = run_faulty(network, network.marked(), fault)
    report = network.audit(got)
    assert list(failures(report)) == [node] == [report["first_failing"]]
    assert judged(report) == set(got)
    assert report["verdict"] in verdicts
    assert report["exit"] == 1
    (row,) = [row for row in report["results"] if row["node"] == node]
    assert cause is None or cause in [each["id"] for each in row["causes"]]


@pytest.mark.parametrize(
    "fault", ["conv in TF32", "hard sigmoid", "matmul in TF32", "float16 conv"]
)
def test_a_fault_shows_in_the_final_outputs_alone(halfulp, fault):
    network = Network(halfulp, FAULTS[fault][0])
    report = network.audit(run_faulty(network, network.model, fault)[1])
    assert (report["verdict"] in FAILING, report["exit"]) == (True, 1)


def test_a_fault_is_pinned_on_its_stretch(halfulp):
    network = Network(halfulp, "resnet18")
    node, got = run_faulty(network, network.marked("--only", "*/Relu_*"), "conv in TF32")
    assert node == "/layer2/layer2.0/conv2/Conv"
    assert list(failures(network.audit(got))) == ["/layer2/layer2.0/act2/Relu"]


def polygraphy_run(folder, model, *flags):
    command = [sys.executable, Path(sys.executable).with_name("polygraphy"), "run", model]
    return subprocess.run(
        [*command, "--onnxrt", *flags], cwd=folder, capture_output=True, text=True
    )


def test_mean_drift(halfulp, figure):
    """Two runners on GPT-2 whose means differ a little and whose later products differ by more.

    Without a GPU, ONNX Runtime stands in for TensorRT as well: the second runner is free to fuse
    the activations, and the first optimises nothing.
    """
    model = model_folder("gpt2-reducemean") / "model.onnx"
    run = partial(polygraphy_run, halfulp.folder, model, "--onnx-outputs", "*")
    run(
        *("--graph-optimization-level", "ORT_DISABLE_ALL"),
        *("--input-shapes", "input_ids:[1,32]", "attention_mask:[1,32]"),
        *("--val-range", "input_ids:[0,50000]", "attention_mask:[1,1]"),
        *("--save-inputs", "inputs.json", "--save-outputs", "plain.json"),
    ).check_returncode()
    run(
        *("--onnx-exclude-outputs", "*/mlp/act/*"),
        *("--load-inputs", "inputs.json", "--save-outputs", "fused.json"),
    ).check_returncode()
    both = RunResults.concat(
        RunResults.load(str(halfulp.folder / name)) for name in ("plain.json", "fused.json")
    )
    both.save(str(halfulp.folder / "outputs.json"))
    (plain,), (fused,) = both.values()
    mean = "/gpt2/transformer/h.1/ln_1/ReduceMean_output_0"
    drifts = [np.abs(plain[name] - fused[name]).max() for name in (mean, "logits")]
    figure(f"mean-drift: a mean differs by {drifts[0]:.1e}, the last MatMul by {drifts[1]:.1e}")
    assert 0 < 100 * drifts[0] < drifts[1]

    report = halfulp.json("audit", model, "inputs.json", "--got", "outputs.json")
    assert_passes(report, plain.keys())
    last = [row for row in report["results"] if row["tensor"] == "logits"]
    assert [row["label"] for row in last] == list(both.keys())
    for row in last:
        assert min(row["error"][part]["max"] for part in ("own", "inherited")) > 0
    assert sum(row["error"]["total"]["max"] for row in last) >= 0.999 * drifts[1]


def test_polygraphy_compares_a_runner_with_the_reference(halfulp):
    model = model_folder("resnet18") / "model.onnx"
    run = partial(polygraphy_run, halfulp.folder, model)
    run("--iterations", "2", "--save-inputs", "inputs").check_returncode()
    assert halfulp("eval", model, "inputs", "-o", "exact.json").returncode == 0
    compare = partial(run, "--load-inputs", "inputs", "--load-outputs", "exact.json", "--rtol", "0")
    assert "Passed: 2/2 iterations" in compare("--atol", "1e-4").stdout
    assert "Passed: 0/2 iterations" in compare("--atol", "1e-9").stdout


def trtexec_name(index, name):
    return f"{index:04}_{re.sub(r'[^A-Za-z0-9._,-]', '_', name)}.raw"


@pytest.mark.parametrize("file_name", [trtexec_name, lambda _, name: f"{name}.bin"])
def test_a_folder_of_raw_layers_takes_names_and_shapes_from_the_model(halfulp, file_name):
    network = Network(halfulp, "minilm")
    got = dumps.run(network.marked(), network.inputs, optimise=False)
    for index, (name, array) in enumerate(got.items()):
        path = Path(f"{halfulp.folder}/dump/{file_name(index, name)}")
        path.parent.mkdir(parents=True, exist_ok=True)
        array.tofile(path)
    assert_passes(halfulp.json("audit", *network.arguments, "--got", "dump"), got)
