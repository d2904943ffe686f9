"""Times hu.reveal on the libraries' means, and with --photo on two convolutions of an image. It is
CPU time on one thread, the function's own included."""

import time

import halfulp as hu
import numpy as np
import torch
from frameworks.photo import layers, two_paths
from machine import processor
from support.black_boxes import onnxruntime_mean

LENGTHS = (7, 100, 768, 4096)


def timed(*arguments, **keywords):
    start = time.process_time()
    order = hu.reveal(*arguments, **keywords)
    return order, time.process_time() - start


def mean_table():
    means = {
        "NumPy": lambda x: x.mean(-1),
        "PyTorch": lambda x: torch.from_numpy(x).mean(-1),
        "ONNX Runtime": onnxruntime_mean(),
    }
    print("| Mean of |", " | ".join(map(str, LENGTHS)), "|\n|---" + "|---" * len(LENGTHS) + "|")
    for library, mean in means.items():
        cells = []
        for length in LENGTHS:
            order, seconds = timed(mean, length)
            x = np.random.default_rng(length).standard_normal((4096, length), np.float32)
            theirs = np.ravel(mean(x))
            assert hu.reduce_mean(x, axes=1, order=order).tobytes() == theirs.tobytes()
            cells.append(f"{seconds:.2f} s, {order.calls} calls")
        print(f"| {library} |", " | ".join(cells), "|", flush=True)


def photo_table(path):
    image = torch.from_numpy(hu.load(path))[0].permute(1, 2, 0).contiguous()
    print("\n| Input | Layer | Order | Trees | Calls | s | Replayed outputs that differ |")
    print("|---" * 7 + "|")
    for label, x in two_paths(image).items():
        for name, function, inputs, flags in layers(x):
            order, seconds = timed(function, operator="conv2d", inputs=inputs, **flags)
            theirs = function(*inputs)
            ours = hu.conv2d(*inputs, order=order, **flags)
            different = int((ours.view(torch.int32) != theirs.view(torch.int32)).sum())
            cells = [f"`{label}`", name, f"`{order.name}`", len(order.trees), order.calls]
            cells += [f"{seconds:.0f}", f"{different} of {theirs.numel():,}"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def run(settings):
    torch.set_num_threads(1)
    print(processor(), end="\n\n")
    mean_table()
    if settings.photo:
        photo_table(settings.photo)
