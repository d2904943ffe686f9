"""PyTorch gives other results for an image after zeros are added to it.

python photo.py [PHOTO]
"""

import sys
import tempfile
from pathlib import Path

import halfulp as hu
import numpy as np
import onnx
import torch

NETWORK = """
<ir_version: 10, opset_import: ["": 22]>
photo (float[1,3,H,W] image, float[129,3,3,3] w1, float[129] b1, float[4,129,1,1] w2, float[4] b2)
    => (float[1,4,H,W] y) {
    [first] hidden = Conv <pads = [1, 1, 1, 1]> (image, w1, b1)
    [second] y = Conv (hidden, w2, b2)
}
"""

if len(sys.argv) > 1:
    pixels = hu.load(Path(sys.argv[1]))[0].transpose(1, 2, 0).copy()
else:
    print("No photo was given, so this is noise.")
    pixels = np.random.default_rng(0).integers(0, 256, (96, 128, 3)).astype(np.float32) / 255

# As a decoder leaves it: channels last, and a batch axis whose stride means nothing.
image = torch.from_numpy(pixels).permute(2, 0, 1).unsqueeze(0)
copy = image + torch.zeros_like(image)
print(f"equal: {torch.equal(image, copy)}, with the strides {image.stride()} and {copy.stride()}\n")

torch.manual_seed(0)
first, second = torch.nn.Conv2d(3, 129, 3, padding=1), torch.nn.Conv2d(129, 4, 1)
with torch.no_grad():
    hidden = {"image": first(image), "copy": first(copy)}
    got = {label: {"hidden": h, "y": second(h)} for label, h in hidden.items()}

with tempfile.TemporaryDirectory() as folder:
    model = Path(folder, "photo.onnx")
    onnx.save(onnx.parser.parse_model(NETWORK), model)
    report = hu.audit(model, image, *first.parameters(), *second.parameters(), got=got)
print(report)
