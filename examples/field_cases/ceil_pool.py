"""TVM 0.8 and PyTorch disagreed on an average pool in ceil mode."""

import halfulp as hu
import numpy as np

x = np.random.default_rng(0).uniform(0.5, 1.5, (1, 16, 32, 24)).astype(np.float32)
pool = {"kernel": 3, "stride": 2, "ceil_mode": True, "count_include_pad": True, "layout": "nhwc"}

print("TVM 0.8 is not run. Its faulty output is rebuilt: every window is divided by 9.\n")
old = hu.runners.get("torch")("avg_pool2d", x, **pool, divisor_override=9)

runners = {
    "pytorch": "torch",
    "tvm": "tvm",
    "onnxruntime at opset 18": hu.runners.OnnxRuntime(opset=18),
    "onnxruntime at opset 22": hu.runners.OnnxRuntime(opset=22),
}
report = hu.audit("avg_pool2d", x, **pool, got={"tvm 0.8": old}, runner=runners)
print(report.summary, end="\n\n")
for row in report.results:
    print(f"{row.label:25}{row.verdict:10}{row.outside_bound:4} of {row.elements} fail")
