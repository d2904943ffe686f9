"""Measures how far honest stretches stay below the limit, and how far TF32 goes beyond it."""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import graphs, networks
from support.models import run_onnxruntime
from support.program import Program

PASSING = ("exact", "rounding")


def score_of(result):
    return (result["stretch"] or {}).get("score")


def measure_honest(halfulp, count):
    found = defaultdict(list)
    for seed in range(count):
        results = graphs.honest_results(halfulp, seed) or []
        found[graphs.case_of(seed)[0].__name__] += results
        for r in results:
            if r["verdict"] not in PASSING:
                print(f"seed {seed}, {r['label']}: {r['tensor']} {r['reason']}")
    print("| Type | Tensors | Failing | Stretches that pass by Y | Above 3Y | Largest |")
    for name, results in found.items():
        scores = [score_of(r) for r in results if r["verdict"] in PASSING and not r["causes"]]
        scores = [score for score in scores if score is not None]
        failing = sum(r["verdict"] not in PASSING for r in results)
        print(
            f"| {name} | {len(results)} | {failing} | {len(scores)} "
            f"| {sum(score > 3 for score in scores)} | {max(scores):.1f}Y |"
        )


def network_results(halfulp, network, weights):
    for seed in range(10):
        model, inputs = network(seed)
        for name in weights:
            got = run_onnxruntime(networks.with_short_weights(model, name, 11), inputs)
            yield from graphs.audit_together(halfulp, model, inputs, {"got": got})


def measure_tf32(halfulp, count):
    found = {
        "convolutional": list(network_results(halfulp, networks.convolutional, ["w1", "w2", "w3"])),
        "attention": list(network_results(halfulp, networks.attention, ["wq", "wk", "wv", "wo"])),
    }
    for seed in range(count):
        data = graphs.DATA[seed % len(graphs.DATA)]
        if result := graphs.result_with_tf32(halfulp, seed, data):
            size = "16 outputs or more" if result["elements"] >= 16 else "fewer"
            found.setdefault(f"random, {size}", []).append(result)
    print("| Graphs | Cases | Caught | Smallest | Median |")
    for name, results in found.items():
        scores = [float(score_of(r)) for r in results if score_of(r) is not None]
        caught = sum(r["verdict"] not in PASSING for r in results)
        low, median = np.quantile(scores, [0, 0.5])
        print(f"| {name} | {len(results)} | {caught} | {low:.3g}Y | {median:.3g}Y |")


if __name__ == "__main__":
    graph_count = int(sys.argv[1]) if sys.argv[1:] else 3000
    with tempfile.TemporaryDirectory() as folder:
        measure_honest(Program(Path(folder)), graph_count)
        measure_tf32(Program(Path(folder)), graph_count // 3)
