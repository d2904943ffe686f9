"""TensorRT sliced a constant bool tensor wrongly, and Polygraphy blamed two outputs."""

import tempfile
from pathlib import Path

import halfulp as hu
import numpy as np
import onnx
from polygraphy.backend.onnxrt import OnnxrtRunner, SessionFromOnnx
from polygraphy.comparator import Comparator, IterationResult
from polygraphy.logger import G_LOGGER

NETWORK = """
<ir_version: 10, opset_import: ["": 22]>
bool_slice () => (bool[2,4,4] sliced, float[2,4,4] chosen)
    <int64[1] start = {0}, int64[1] end = {4}, int64[1] axis = {0}, int64[1] step = {2},
     float one = {1}, float two = {2}> {
    [slice] sliced = Slice (data, start, end, axis, step)
    [where] chosen = Where (sliced, one, two)
}
"""

G_LOGGER.module_severity = G_LOGGER.ERROR
random = np.random.default_rng(0)
data = random.random((4, 4, 4)) < 0.5
network = onnx.parser.parse_model(NETWORK)
network.graph.initializer.append(onnx.numpy_helper.from_array(data, "data"))

print("TensorRT is not run. Its faulty output is rebuilt: 14 of the 32 elements are flipped.\n")
sliced = data[0:4:2].copy()
sliced.flat[random.permutation(32)[:14]] ^= True
faulty = {"sliced": sliced, "chosen": np.where(sliced, np.float32(1), np.float32(2))}

with tempfile.TemporaryDirectory() as folder:
    model, outputs = Path(folder, "model.onnx"), Path(folder, "outputs.json")
    onnx.save(network, model)
    results = Comparator.run([OnnxrtRunner(SessionFromOnnx(str(model)), name="onnxruntime")])
    results.append(("tensorrt", [IterationResult(faulty)]))
    results.save(str(outputs))
    print(hu.audit(model, got=outputs))
