"""--order gives the real libraries' bits, in PyTorch's means and within GPT-2."""

import numpy as np
import pytest
import torch
from frameworks import dumps
from frameworks.real_models import model_folder
from support.library import evaluate
from support.verdicts import gaussian


@pytest.mark.parametrize("length", [7, 100, 768, 4096])
def test_pytorchs_mean(length):
    (x,) = gaussian(length, (256, length))
    theirs = torch.from_numpy(x).mean(1).numpy()
    assert evaluate("reduce_mean", x, axes=1, order="pytorch").tobytes() == theirs.tobytes()


def test_onnxruntimes_means_within_gpt2(halfulp):
    folder = model_folder("gpt2-reducemean")
    inputs = {name: x[:, :8] for name, x in np.load(folder / "inputs.npz").items()}
    np.savez(halfulp.folder / "inputs.npz", **inputs)
    assert halfulp("mark", folder / "model.onnx", "-o", "marked.onnx").returncode == 0
    theirs = dumps.run(halfulp.folder / "marked.onnx", inputs, optimise=False)
    (halfulp.folder / "marked.onnx").unlink()
    np.savez(halfulp.folder / "theirs.npz", **theirs)
    subject = [folder / "model.onnx", "inputs.npz", "--order", "ReduceMean=onnxruntime"]

    report = halfulp.json("audit", *subject, "--got", "theirs.npz")
    means = [result for result in report["results"] if result["operator"] == "ReduceMean"]
    assert (report["exit"], len(means)) == (0, 50)
    assert all(result["required_order"]["different"] == 0 for result in means)

    assert len(halfulp.json("eval", *subject, "--all", "-o", "ours.npz")["orders"]) == 50
    first = means[0]["tensor"]
    assert means[0]["verdict"] == "rounding"
    assert np.array_equal(np.load(halfulp.folder / "ours.npz")[first], theirs[first])
