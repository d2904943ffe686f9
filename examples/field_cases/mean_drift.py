"""Polygraphy showed two runtimes drifting apart on GPT-2, from a ReduceMean to a later MatMul.

python mean_drift.py [MODEL.onnx INPUTS.npz]
"""

import sys
import tempfile
from pathlib import Path

import halfulp as hu
import numpy as np
import onnx
from polygraphy.backend.onnxrt import OnnxrtRunner, SessionFromOnnx
from polygraphy.comparator import Comparator, IterationResult
from polygraphy.logger import G_LOGGER

NETWORK = """
<ir_version: 8, opset_import: ["": 14]>
block (float[16,768] x, float[768] gain, float[768,2304] w) => (float[16,2304] y)
    <float epsilon = {1e-5}> {
    [mean] mean = ReduceMean <axes = [-1]> (x)
    [centre] centred = Sub (x, mean)
    [square] squares = Mul (centred, centred)
    [variance] variance = ReduceMean <axes = [-1]> (squares)
    [floor] floored = Add (variance, epsilon)
    [root] deviation = Sqrt (floored)
    [divide] unit = Div (centred, deviation)
    [scale] scaled = Mul (unit, gain)
    [project] y = MatMul (scaled, w)
}
"""

G_LOGGER.module_severity = G_LOGGER.ERROR
print("TensorRT is not run. Its output is rebuilt by PyTorch, which also adds in its own order.")
with tempfile.TemporaryDirectory() as folder:
    model, marked, outputs = (Path(folder, name) for name in ("a.onnx", "b.onnx", "outputs.json"))
    if len(sys.argv) > 2:
        model, inputs = Path(sys.argv[1]), dict(np.load(sys.argv[2]))
    else:
        print("No model was given, so this is one layer norm and projection of GPT-2's size.")
        onnx.save(onnx.parser.parse_model(NETWORK), model)
        random = np.random.default_rng(0)
        shapes = {"x": (16, 768), "gain": (768,), "w": (768, 2304)}
        inputs = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    hu.mark(model, marked)
    runner = OnnxrtRunner(SessionFromOnnx(str(marked)), name="onnxruntime")
    results = Comparator.run([runner], data_loader=[inputs])
    stand_in = hu.runners.get("torch").run_model(marked, inputs)
    results.append(("stand-in", [IterationResult(stand_in)]))
    results.save(str(outputs))
    report = hu.audit(model, inputs, got=outputs, page=False)

print(f"\n{report.verdict}: {report.summary}\n")
means = [row for row in report.results if row.get("operator") == "ReduceMean"]
products = [row for row in report.results if row.get("operator") == "MatMul"]
for tensor in (means[0].tensor, products[-1].tensor):
    drift = np.abs(results["onnxruntime"][0][tensor] - stand_in[tensor]).max()
    print(f"'{tensor}' differs by up to {drift:.1e}")
    for row in (row for row in means + products if row.tensor == tensor):
        own, inherited = row.error.own.max, row.error.inherited.max
        print(f"  {row.label:13}{row.verdict:10}own error {own:.1e}, inherited {inherited:.1e}")

print("\nFor the same bits from the first mean, on a GPU:")
for row in (row for row in means if row.tensor == means[0].tensor):
    for order in (cause.order for cause in row.causes if cause.id == "order"):
        print(f"  as {row.label}: halfulp gpu reduce_mean X --axes -1 --order {order}")
print("  or take the row 'exact' of that command, which no order or machine changes.")
