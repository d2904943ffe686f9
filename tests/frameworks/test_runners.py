"""The runners give the operator that was asked for."""

import halfulp as hu
import pytest
import torch
from frameworks.real_models import model_folder
from support.program import ROOT
from support.random_calls import audit_main
from support.runner_calls import audit_each

MODEL = ROOT / "golden" / "examples" / "model"


@pytest.mark.parametrize(
    ("runner", "lacks", "faults"),
    [
        ("torch", "gather_nd resize size space_to_depth", ""),
        (
            "tensorflow",
            "avg_pool batch_norm conv_transpose gather_elements group_norm hard_sigmoid hard_swish "
            "instance_norm layer_norm prelu range resize rms_norm shape size trilu",
            "reciprocal",
        ),
        ("tvm", "", "is_inf slice"),
    ],
)
def test_every_operator(runner, lacks, faults):
    never, failures = audit_each(runner)
    assert never <= set(lacks.split())
    assert {summary.split()[1] for summary in failures} <= set(faults.split()), failures


@pytest.mark.parametrize(
    ("runner", "count"), [("numpy", 80), ("torch", 80), ("tensorflow", 80), ("tvm", 15)]
)
def test_random_calls_of_the_main_operators(runner, count):
    run, failures = audit_main(runner, count)
    assert (len(run), failures) == (6, [])


def test_onnxruntime_fails_on_random_calls_only_by_its_known_faults():
    run, failures = audit_main("onnxruntime", 40)
    assert len(run) == 6
    for name, inputs, flags, report in failures:
        is_padded_pool = name == "avg_pool2d" and flags["padding"] not in (0, (0, 0), "valid")
        assert is_padded_pool or inputs[0].size == 0, report


def test_pytorch_gets_its_own_tensors_with_their_strides(monkeypatch):
    x = torch.randn(1, 5, 6, 3, dtype=torch.bfloat16).permute(0, 3, 1, 2)
    w = torch.randn(2, 3, 3, 3, dtype=torch.bfloat16, requires_grad=True)
    seen, conv2d = [], torch.nn.functional.conv2d
    assert hu.audit("conv2d", x, w, padding=1, runner=conv2d)
    monkeypatch.setattr(torch.nn.functional, "conv2d", lambda *a: seen.append(a[0]) or conv2d(*a))
    assert hu.audit("conv2d", x, w, padding=1, runner="torch")
    assert [(t.data_ptr(), t.stride()) for t in seen] == [(x.data_ptr(), x.stride())]


def test_a_model_in_pytorch_and_tvm_has_no_fault_where_onnxruntime_has():
    runners = ["torch", "tvm", "onnxruntime"]
    report = hu.audit_onnx(MODEL / "model.onnx", MODEL / "image.npy", runner=runners)
    failing = {each.label for each in report.runners if each.verdict != "rounding"}
    assert failing == {"onnxruntime/layers", "onnxruntime/as-is"}


def test_fusion_changes_the_bits_of_a_real_model_and_both_runs_pass():
    folder = model_folder("resnet18")
    report = hu.audit_onnx(folder / "model.onnx", folder / "inputs.npz")
    assert [each.verdict for each in report.runners] == ["rounding", "rounding"]
    (pair,) = report.pairs
    assert pair.labels == ["onnxruntime/layers", "onnxruntime/as-is"]
    assert pair.different > pair.elements / 2
