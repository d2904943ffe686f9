"""A suite's folder: the manifest, verify, shards, and what make leaves alone."""

import hashlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import halfulp as hu
import numpy as np
import onnx
import pytest
from onnx import helper
from support import models
from support.suites import cases_in, contents, expand, write_suite

SUMS = {"operator": ["ReduceSum", "ReduceMean"], "x": "2x{3..8}", "axes": 1}
OUTPUT = "test_data_set_0/output_0.pb"


def make(program, folder, *flags, suite="suite.json"):
    done = program("golden", "make", suite, "-o", folder, *flags)
    assert done.returncode == 0, done.stderr
    return program.folder / folder


def problems(program, *flags):
    report = program.json("golden", "verify", "cases", *flags)
    assert report["exit"] == bool(report["problems"])
    return [(problem["problem"], problem["path"]) for problem in report["problems"]]


def edit_manifest(program, change):
    path = program.folder / "cases/manifest.json"
    manifest = json.loads(path.read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


@pytest.mark.parametrize("form", ["onnx", "npy", "raw", "c"])
def test_the_manifest_has_the_suite_and_every_hash(halfulp, form):
    write_suite(halfulp, SUMS)
    files = contents(make(halfulp, "deep/cases", "--format", form))
    manifest = json.loads(files.pop("manifest.json"))
    assert (manifest["manifest"], manifest["format"]) == (1, form)
    assert manifest["suite"] == {"suite": 1, "cases": [SUMS]}
    listed = {f"{c['name']}/{p}": sha for c in manifest["cases"] for p, sha in c["files"].items()}
    assert listed == {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
    report = halfulp.json("golden", "verify", "deep/cases")
    assert (report["exit"], report["engine"], report["cases"]) == (0, "mpfr", 12)
    assert halfulp.json("golden", "verify", "deep/cases", "--engine", "fast")["engine"] == "fast"


def test_verify_names_changed_missing_and_extra_files(halfulp):
    a, b, c, d = expand(halfulp, SUMS)[:4]
    (a.folder / "data.json").write_text("{}")
    (b.folder / OUTPUT).unlink()
    (c.folder / "test_data_set_0/input_1.pb").write_bytes(b"")
    (d.folder / OUTPUT).unlink()
    os.mkfifo(d.folder / OUTPUT)
    (halfulp.folder / "cases/test_stray").mkdir()
    shutil.copy(a.folder.parent / "manifest.json", a.folder.parent / "manifest-1-of-2.json")
    assert problems(halfulp) == [
        ("changed", f"{a['name']}/data.json"),
        ("missing", f"{b['name']}/{OUTPUT}"),
        ("extra", f"{c['name']}/test_data_set_0/input_1.pb"),
        ("missing", f"{d['name']}/{OUTPUT}"),
        ("extra", "manifest-1-of-2.json"),
        ("extra", "test_stray"),
    ]
    assert problems(halfulp, "--only", "ReduceSum") == []
    in_shards = [p for i in (1, 2, 3) for p in problems(halfulp, "--shard", f"{i}/3")]
    assert sorted(in_shards) == sorted(problems(halfulp))


def test_verify_recomputes_from_the_stored_files_alone(halfulp):
    case = expand(halfulp, SUMS)[0]
    edit_manifest(halfulp, lambda manifest: manifest.update(suite={"suite": 99, "cases": "gone"}))
    assert problems(halfulp) == []
    data = bytearray((case.folder / OUTPUT).read_bytes())
    data[-4] ^= 1
    (case.folder / OUTPUT).write_bytes(data)
    forged = {OUTPUT: hashlib.sha256(data).hexdigest()}
    edit_manifest(halfulp, lambda manifest: manifest["cases"][0]["files"].update(forged))
    assert problems(halfulp) == [("differs", case["name"])]
    assert "at [1,0], but should have" in halfulp("golden", "verify", "cases").stdout


@pytest.mark.parametrize("file", ["limits_0.bin", "data.json", "case.h", "output_1.bin"])
def test_verify_sees_through_a_manifest_that_was_changed_to_match(halfulp, file):
    write_suite(halfulp, SUMS)
    folder = min(make(halfulp, "cases", "--format", "c").glob("test_*"))
    data = (folder / file).read_bytes() if (folder / file).exists() else b""
    data = bytes(len(data)) if file.endswith(".bin") else data + b" "
    (folder / file).write_bytes(data)
    forged = {file: hashlib.sha256(data).hexdigest()}
    edit_manifest(halfulp, lambda manifest: manifest["cases"][0]["files"].update(forged))
    assert problems(halfulp) == [("differs", folder.name)]
    assert file in halfulp("golden", "verify", "cases").stdout
    (folder / file).unlink()
    edit_manifest(halfulp, lambda manifest: manifest["cases"][0]["files"].pop(file))
    assert bool(problems(halfulp)) == (file != "output_1.bin")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("name", ".."),
        ("name", "a/b"),
        ("name", ""),
        ("name", "a\0b"),
        ("files", {"../../suite.json": "0" * 64}),
        ("files", {"/model.onnx": "0" * 64}),
        ("files", {"model.onnx": "abc"}),
        ("files", {}),
    ],
)
def test_a_manifest_cannot_reach_outside_its_folder(halfulp, key, value):
    expand(halfulp, SUMS)
    edit_manifest(halfulp, lambda manifest: manifest["cases"][0].update({key: value}))
    before = contents(halfulp.folder)
    for command in (["verify", "cases"], ["make", "suite.json", "-o", "cases"]):
        assert halfulp.error("golden", *command).startswith("halfulp: cases/manifest.json: ")
    assert contents(halfulp.folder) == before


def test_a_later_manifest_is_refused(halfulp):
    expand(halfulp, SUMS)
    edit_manifest(halfulp, lambda manifest: manifest.update(manifest=2))
    assert "version 2" in halfulp.error("golden", "verify", "cases", code=3)


def test_shards_at_once_equal_the_whole(halfulp):
    write_suite(halfulp, SUMS)
    whole = contents(make(halfulp, "whole"))
    write_suite(halfulp, {"operator": "Abs", "x": "3"}, SUMS, seed=1)
    make(halfulp, "over_another")
    write_suite(halfulp, SUMS)
    # More shards than cases, so that some are empty; and twice, as a scheduler may.
    for folder, count in (("new", 16), ("new", 3), ("over_another", 5)):
        with ThreadPoolExecutor(count) as pool:
            shards = [("--shard", f"{i + 1}/{count}") for i in range(count)]
            for running in [pool.submit(make, halfulp, folder, *shard) for shard in shards]:
                running.result()
        assert contents(halfulp.folder / folder) == whole
        assert len(list((halfulp.folder / folder).iterdir())) == 13


def test_shards_made_apart_are_merged(halfulp):
    write_suite(halfulp, SUMS)
    counts = []
    for shard in (1, 2):
        if shard == 2:
            assert "lacks 1 of its shards" in halfulp.error("golden", "merge", "cases")
        part = make(halfulp, f"part{shard}", "--shard", f"{shard}/2")
        shutil.copytree(part, halfulp.folder / "cases", dirs_exist_ok=True)
        report = halfulp.json("golden", "verify", "cases", "--shard", f"{shard}/2")
        assert (report["exit"], report["missing_shards"]) == (0, 2 - shard)
        counts.append(report["cases"])
    assert min(counts) > 0
    assert sum(counts) == 12
    assert halfulp("golden", "merge", "cases").returncode == 0
    assert contents(halfulp.folder / "cases") == contents(make(halfulp, "whole"))


def test_only_adds_to_what_the_folder_has_of_the_suite(halfulp):
    write_suite(halfulp, SUMS)
    cases = cases_in(make(halfulp, "cases", "--only", "reduce_sum"))
    assert [case["operator"] for case in cases] == ["ReduceSum"] * 6
    assert contents(make(halfulp, "cases", "--only", "*mean_f32*")) == contents(
        make(halfulp, "all")
    )


def test_make_replaces_only_its_own_files(halfulp):
    kept, changed = expand(halfulp, SUMS)[:2]
    mine = {
        "notes.txt": b"a",
        f"{kept['name']}/mine.npy": b"b",
        f"{changed['name']}/{OUTPUT}": b"c",
    }
    for path, data in mine.items():
        (halfulp.folder / "cases" / path).write_bytes(data)
    before = contents(halfulp.folder / "cases")
    assert "is not overwritten" in halfulp.error("golden", "make", "suite.json", "-o", "cases")
    assert contents(halfulp.folder / "cases") == before
    write_suite(halfulp, {"operator": "Abs", "x": "3"})
    removed = halfulp.json("golden", "make", "suite.json", "-o", "cases")["removed"]
    assert removed == len(before) - len(mine) - 1
    assert contents(halfulp.folder / "cases") == {**contents(make(halfulp, "fresh")), **mine}


def test_make_neither_writes_nor_removes_through_a_link(halfulp):
    case = expand(halfulp, SUMS)[0]
    case.folder.rename(halfulp.folder / "outside")
    case.folder.symlink_to(halfulp.folder / "outside")
    before = contents(halfulp.folder / "outside")
    assert "in the way" in halfulp.error("golden", "make", "suite.json", "--seed", 1, "-o", "cases")
    expand(halfulp, {"operator": "Abs", "x": "3"})
    assert contents(halfulp.folder / "outside") == before


def test_make_leaves_a_manifest_that_is_not_its_own(halfulp):
    (halfulp.folder / "manifest.json").write_text('{"name": "my app"}')
    assert "is no manifest" in halfulp.error(
        "golden", "make", write_suite(halfulp, SUMS), "-o", "."
    )
    assert sorted(contents(halfulp.folder)) == ["manifest.json", "suite.json"]


def test_a_model_gives_a_case_for_each_sample_and_brings_its_weights(halfulp):
    x, w = np.ones((2, 8), np.float32), np.arange(32, dtype=np.float32).reshape(8, 4) - 9
    nodes = [helper.make_node("MatMul", ["x", "w"], ["h"]), helper.make_node("Relu", ["h"], ["y"])]
    model = models.build(nodes, {"x": x}, ["y"], {"w": w})
    (halfulp.folder / "source").mkdir()
    saving = {"save_as_external_data": True, "location": "net.data", "size_threshold": 0}
    onnx.save(model, halfulp.folder / "source/My net.onnx", **saving)
    for sample in (0, 1):
        (halfulp.folder / f"source/in/test_data_set_{sample}").mkdir(parents=True)
        path = halfulp.folder / f"source/in/test_data_set_{sample}/input_0.pb"
        onnx.save_tensor(onnx.numpy_helper.from_array(x + sample, "x"), path)
    cases = cases_in(make(halfulp, "cases", "source/in", suite="source/My net.onnx"))
    shutil.rmtree(halfulp.folder / "source")
    assert [case["name"] for case in cases] == ["test_my_net_0", "test_my_net_1"]
    for sample, case in enumerate(cases):
        assert (case.y == np.maximum((x + sample) @ w, 0)).all()
        assert (case["operator"], case["data"]) == ("model", "given")
        assert "net.data" in case["files"]
    assert problems(halfulp) == []


def test_python_makes_verifies_and_checks(halfulp):
    folder, stages = halfulp.folder / "python", []
    for shard in (1, 2):
        made = hu.golden.make({"suite": 1, "cases": [SUMS]}, folder, shard=(shard, 2), threads=1)
    assert made.missing_shards == 0
    write_suite(halfulp, SUMS)
    assert contents(folder) == contents(make(halfulp, "cases"))
    assert hu.golden.verify(folder, progress=lambda stage, _: stages.append(stage))
    assert stages[0] == "verifying"
    assert len(hu.golden.check(folder, halfulp.folder / "cases", only=["ReduceSum"]).cases) == 6
    (halfulp.folder / "none").mkdir()
    assert not hu.golden.check(folder, halfulp.folder / "none")
    with pytest.raises(hu.InvalidError, match="format= belongs to golden make"):
        hu.golden.verify(folder, format="npy")
    with pytest.raises(hu.InvalidError, match="core or full"):
        hu.golden.make("cor", folder)
