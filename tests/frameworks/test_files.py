"""Files to and from the real Polygraphy, safetensors and PyTorch."""

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch
from polygraphy.comparator import RunResults
from polygraphy.json import save_json
from support import models
from support.arrays import TYPES, assert_same, noise, refusal

ARRAYS = {f"/{code}/é": noise(code) for code in TYPES} | {
    "scalar": noise("V2", ()),
    "empty": noise("V2", (0, 2)),
    "../five axes": noise("f4", (1, 300, 2, 1, 120)),
}


def to_torch(x):
    is_words = x.dtype == "V2"
    tensor = torch.from_numpy(x.view("i2") if is_words else x)
    return tensor.view(torch.bfloat16) if is_words else tensor


def to_numpy(x):
    if isinstance(x, np.ndarray):
        return x
    return x.view(torch.int16).numpy().view("V2") if x.dtype == torch.bfloat16 else x.numpy()


def convert(halfulp, source, target):
    """Passes every tensor of ARRAYS through a model, which adds ' to each name."""
    real = {k: x.view(ml_dtypes.bfloat16) if x.dtype == "V2" else x for k, x in ARRAYS.items()}
    nodes = [models.node("Identity", [name], [f"{name}'"]) for name in ARRAYS]
    (model,) = models.save(halfulp, models.build(nodes, real, [f"{k}'" for k in ARRAYS]), {})
    done = halfulp("eval", model, source, "-o", target)
    assert done.returncode == 0, done.stderr
    return str(halfulp.folder / target)


def assert_all_same(found):
    assert len(found) == len(ARRAYS)
    for name, x in ARRAYS.items():
        assert_same(to_numpy(found[f"{name}'"]), x)


@pytest.mark.parametrize("kind", [np.asarray, to_torch])
def test_polygraphy_both_ways(halfulp, kind):
    save_json([{k: kind(x) for k, x in ARRAYS.items()}] * 2, str(halfulp.folder / "in.json"))
    iterations = RunResults.load(convert(halfulp, "in.json", "out.json"))["halfulp"]
    assert len(iterations) == 2
    for iteration in iterations:
        assert_all_same(iteration)
        assert iteration["scalar'"].dtype == torch.bfloat16


def test_safetensors_both_ways(halfulp):
    tensors = {name: to_torch(x) for name, x in ARRAYS.items()}
    safetensors.torch.save_file(tensors, halfulp.folder / "in", metadata={"format": "pt"})
    assert_all_same(safetensors.torch.load_file(convert(halfulp, "in", "out.safetensors")))


def test_a_saved_torch_tensor_keeps_its_view(halfulp):
    whole = torch.from_numpy(noise("i4", (70, 1000)))
    views = [whole.T, whole[68:, 300::7], whole[0, :3].expand(2, 3), whole[5, 5], whole[:0]]
    for view in [*views, torch.ones(2, requires_grad=True)]:
        torch.save(view, halfulp.folder / "x.pt")
        assert_same(halfulp.read("x.pt"), view.detach().numpy())


@pytest.mark.parametrize(
    "value", [{"x": torch.ones(2)}, torch.ones(2)._neg_view(), torch.ones(2).to(torch.complex64)]
)
def test_any_other_pickle_is_refused(halfulp, value):
    torch.save(value, halfulp.folder / "x.pt")
    assert "only Python can unpickle" in refusal(halfulp, "x.pt")
