"""Random graphs, as ONNX Runtime runs them. tests/bench/stretches.py does the same at length."""

import numpy as np
from support import graphs, networks
from support.models import run_onnxruntime

PASSING = ("exact", "rounding")


def test_honest_dumps_pass_and_stretches_stay_far_below_the_limit(halfulp):
    scores = []
    for seed in range(60):
        results = graphs.honest_results(halfulp, seed) or []
        assert [r for r in results if r["verdict"] not in PASSING] == [], seed
        scores += [r["stretch"]["score"] for r in results if r["stretch"] and not r["causes"]]
    scores = [score for score in scores if score is not None]
    assert len(scores) > 40
    assert max(scores) < 4


def test_tf32_in_one_product_mostly_shows_in_the_final_output(halfulp):
    results = [graphs.result_with_tf32(halfulp, seed, "normal") for seed in range(60)]
    caught = [r["verdict"] not in PASSING for r in results if r]
    assert len(caught) > 20
    assert np.mean(caught) > 0.85


def test_a_fault_fails_its_node_and_no_other(halfulp):
    planted = 0
    for seed in range(72):
        dtype, data = graphs.case_of(seed)
        model, inputs, _ = graphs.random_graph(seed, dtype, data)
        try:
            honest = run_onnxruntime(model, inputs, every_layer=True)
        except graphs.LACKS:
            continue
        name = model.graph.node[seed % len(model.graph.node)].output[0]
        if honest[name].dtype != dtype or not 1e-3 < abs(honest[name]).max(initial=0) < 1e3:
            continue
        faulty = networks.with_fault(model, name, "Mul", dtype(1.1))
        got = run_onnxruntime(faulty, inputs, every_layer=True)
        results = graphs.audit_together(halfulp, model, inputs, {"got": got})
        assert [r["tensor"] for r in results if r["verdict"] not in PASSING] == [name], seed
        planted += 1
    assert planted > 40
