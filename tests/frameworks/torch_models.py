"""Real networks under hu.torch.audit().

`./dev python -m frameworks.torch_models [NAME...]`, with tests/ on PYTHONPATH, audits them in three
types.
"""

import sys
import time

import halfulp as hu
import torch
from frameworks import real_models


def vision(model):
    image = torch.from_numpy(real_models.picture())
    return model, lambda dtype: model(image.to(dtype))


def timm_model(name, pretrained):
    import timm

    return vision(timm.create_model(name, pretrained=pretrained))


def mobilenet():
    """Random weights. Each normalisation takes its statistics from data, so nothing fades away."""
    import torchvision

    model = torchvision.models.mobilenet_v3_small()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    model.train()(torch.randn(4, 3, 64, 64))
    return vision(model.to(memory_format=torch.channels_last))


def torchvision_vit():
    """Random weights. Its attention is nn.MultiheadAttention, on the fast path."""
    import torchvision

    model = torchvision.models.VisionTransformer(224, 32, 4, 4, 128, 256)
    torch.nn.init.normal_(model.heads.head.weight)
    return vision(model)


def hub_model(name, kind="AutoModel"):
    import transformers

    return getattr(transformers, kind).from_pretrained(name)


def dinov2():
    model, run = vision(hub_model("facebook/dinov2-small"))
    return model, lambda dtype: run(dtype).last_hidden_state


def text_model(name, kind):
    """Two sentences of different lengths, so the attention mask has padding."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    sentences = [real_models.TEXT[:70], real_models.TEXT[70:190]]
    inputs = dict(tokenizer(sentences, padding=True, return_tensors="pt"))
    model = hub_model(name, kind)
    if model.config.is_encoder_decoder:
        inputs["decoder_input_ids"] = inputs["input_ids"][:, :8]
    return model, lambda dtype: model(**inputs)[0]


BUILDERS = {
    "resnet18": lambda: timm_model("resnet18.a1_in1k", True),
    "resnet50": lambda: timm_model("resnet50.a1_in1k", True),
    "mobilenetv3": mobilenet,
    "vit": torchvision_vit,
    "vit-timm": lambda: timm_model("vit_tiny_patch16_224", False),
    "dinov2": dinov2,
    "minilm": lambda: text_model("sentence-transformers/all-MiniLM-L6-v2", "AutoModel"),
    "gpt2": lambda: text_model("openai-community/gpt2", "AutoModelForCausalLM"),
    "t5": lambda: text_model("google-t5/t5-small", "AutoModelForSeq2SeqLM"),
}


def audit_model(name, dtype, **options):
    """The report, whether the output kept every bit, and the audit's seconds of CPU."""
    torch.manual_seed(0)
    model, run = BUILDERS[name]()
    model.eval().to(dtype)
    with torch.inference_mode():
        plain = run(dtype)
        start = time.process_time()
        with hu.torch.audit(**options) as report:
            audited = run(dtype)
    same = torch.equal(*(y.contiguous().view(torch.uint8) for y in (plain, audited)))
    return report, same, time.process_time() - start


if __name__ == "__main__":
    for chosen in sys.argv[1:] or BUILDERS:
        for dtype in (torch.float32, torch.bfloat16, torch.float16):
            report, same, seconds = audit_model(chosen, dtype, threads=1)
            bits = "same bits" if same else "OTHER BITS"
            print(chosen, dtype, dict(report.counts), bits, f"{seconds:.1f} s", flush=True)
            if not report:
                print(report)
