"""Real networks as ONNX files, each with an inputs.npz, built once into a cache.

`python tests/frameworks/real_models.py [NAME...]` builds them and prints their folders. The cache
is $HALFULP_MODELS, or halfulp-models in the user's cache; delete a folder to build it again.
"""

import os
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

CACHE = Path(
    os.environ.get("HALFULP_MODELS")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "halfulp-models"
)

TEXT = (
    "Two programs that compute the same network rarely give the same bits. One adds the products "
    "of a row from left to right, and the other adds them in blocks of eight; one divides by the "
    "count, and the other multiplies by its reciprocal. Each step is rounded, so the results drift "
    "apart, a little at first and then by more, as every layer hands its errors to the next. Most "
    "of the time this does no harm. Now and then, though, a kernel is simply wrong, and its fault "
    "hides among the rounding errors until somebody compares the layers one by one, late at night, "
    "with a release due in the morning and a cup of coffee going cold on the desk by the window."
)


def picture():
    """A normalised image with smooth areas, edges and noise."""
    rows, columns = np.mgrid[0:224, 0:224] / 224
    disc = np.hypot(rows - 0.4, columns - 0.6) < 0.25
    planes = [np.sin(9 * rows * k + 5 * columns) + disc * (k - 2) for k in (1, 2, 3)]
    noise = 0.3 * np.random.default_rng(0).standard_normal((3, 224, 224))
    return (np.stack(planes) + noise)[None].astype(np.float32)


def export(folder, module, inputs, output, opset, **options):
    import torch

    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(torch.from_numpy(array) for array in inputs.values()),
            str(folder / "model.onnx"),
            input_names=list(inputs),
            output_names=[output],
            opset_version=opset,
            **{"dynamo": False, **options},
        )
    np.savez(folder / "inputs.npz", **inputs)


def resnet(folder, name, opset, dtype=np.float32, **options):
    import timm

    module = timm.create_model(f"{name}.a1_in1k", pretrained=True)
    module = module.half() if dtype == np.float16 else module
    export(folder, module, {"image": picture().astype(dtype)}, "logits", opset, **options)


def mobilenet(folder):
    """Random weights. Each normalisation takes its statistics from data, so nothing fades away."""
    import torch
    import torchvision

    torch.manual_seed(0)
    module = torchvision.models.mobilenet_v3_small()
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.normal_(layer.bias, 0, 0.3)
        elif isinstance(layer, torch.nn.Linear):
            torch.nn.init.kaiming_normal_(layer.weight)
    image = torch.from_numpy(picture())
    with torch.no_grad():
        module.train()(torch.cat([image, image.flip(1), image.flip(2), -image.flip(3)]))
    export(folder, module, {"image": picture()}, "logits", 14)


def gpt2(folder, opset):
    """Before opset 17 a layer norm is written out with ReduceMean."""
    import torch
    import transformers

    class Logits(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gpt2 = transformers.GPT2LMHeadModel.from_pretrained(
                "openai-community/gpt2", attn_implementation="eager"
            )

        def forward(self, input_ids, attention_mask):
            return self.gpt2(input_ids, attention_mask=attention_mask, use_cache=False).logits

    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    ids = np.array([tokenizer(TEXT)["input_ids"][:128]], np.int64)
    assert ids.shape == (1, 128)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
    axes = {name: {0: "batch", 1: "tokens"} for name in [*inputs, "logits"]}
    export(folder, Logits(), inputs, "logits", opset, dynamic_axes=axes)


def minilm(folder):
    """Two sentences of different lengths, so the attention mask has padding."""
    import huggingface_hub
    import tokenizers

    def download(name):
        return huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", name)

    shutil.copyfile(download("onnx/model.onnx"), folder / "model.onnx")
    tokenizer = tokenizers.Tokenizer.from_file(download("tokenizer.json"))
    tokenizer.enable_padding(length=48)
    rows = tokenizer.encode_batch(TEXT.split(". ")[:2])
    np.savez(
        folder / "inputs.npz",
        input_ids=np.array([row.ids for row in rows], np.int64),
        attention_mask=np.array([row.attention_mask for row in rows], np.int64),
        token_type_ids=np.array([row.type_ids for row in rows], np.int64),
    )


BUILDERS = {
    # Without constant folding, the BatchNormalization nodes stay.
    "resnet18": lambda folder: resnet(folder, "resnet18", 13, do_constant_folding=False),
    "resnet50": lambda folder: resnet(folder, "resnet50", 17),
    "mobilenetv3": mobilenet,
    "minilm": minilm,
    "gpt2": lambda folder: gpt2(folder, 17),
    "gpt2-reducemean": lambda folder: gpt2(folder, 14),
    "resnet18-float16": lambda folder: resnet(folder, "resnet18", 17, np.float16),
}


def model_folder(name):
    """The folder that holds model.onnx and inputs.npz."""
    folder = CACHE / name
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE, prefix=".") as scratch:
            fresh = Path(scratch) / name
            fresh.mkdir()
            BUILDERS[name](fresh)
            fresh.rename(folder)
    return folder


if __name__ == "__main__":
    for chosen in sys.argv[1:] or BUILDERS:
        print(model_folder(chosen), flush=True)
