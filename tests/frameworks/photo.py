"""Two equal images with different strides, which PyTorch convolves with different kernels."""

from functools import partial

import torch
from torch.nn.functional import conv2d


def two_paths(pixels):
    """From [height, width, 3]."""
    image = pixels.permute(2, 0, 1).unsqueeze(0)
    return {"img": image, "img + 0": image + torch.zeros_like(image)}


def layers(image):
    """For each: its name, its function, its inputs and halfulp's flags."""
    random = torch.Generator().manual_seed(0)
    shapes = [(129, 3, 3, 3), (129,), (4, 129, 1, 1), (4,)]
    w1, b1, w2, b2 = (torch.randn(shape, generator=random) for shape in shapes)
    first = partial(conv2d, padding=1)
    yield "3x3", first, [image, w1, b1], {"padding": 1}
    yield "1x1", conv2d, [first(image, w1, b1), w2, b2], {}
