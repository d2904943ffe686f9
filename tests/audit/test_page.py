"""--html and --heatmap. tests/frameworks/test_browser.py opens the page in a browser."""

import json
import os

import numpy as np
import pytest
from support import library, models, pages
from support.pages import dark, orange, white
from support.program import ROOT

EXAMPLES = ROOT / "golden" / "examples"
POOL = ["avg_pool2d", EXAMPLES / "x.npy", "--kernel", 3, "--stride", 2, "--ceil-mode"]
MODEL = [EXAMPLES / "model" / "model.onnx", EXAMPLES / "model" / "image.npy"]


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, "f4")


def page_of(operator, *inputs, got, **options):
    with library.Job(operator, *inputs, **options) as job:
        return pages.Page(job.page(got=got))


def test_the_map_is_orange_just_where_the_pool_is_wrong(halfulp):
    gots = ["--got", EXAMPLES / "torch.npy", "--got", EXAMPLES / "onnxruntime.npy"]
    done = halfulp("audit", *POOL, *gots, "--html", "a.html", "--heatmap", "a.png")
    assert (done.returncode, done.stdout) == (1, halfulp("audit", *POOL, *gots).stdout)
    border = np.zeros((8, 16), bool)
    border[-1] = border[:, -1] = True
    page = pages.read(halfulp.folder / "a.html")
    wrong, passing = page.maps
    assert np.array_equal(orange(wrong), border)
    assert dark(passing).all()
    heatmap = pages.pixels(halfulp.folder / "a.png")
    assert np.array_equal(heatmap, wrong.repeat(28, 0).repeat(28, 1))
    assert done.stdout.splitlines()[0].removeprefix("wrong: ") in page.pieces
    for cause in halfulp.json("audit", *POOL, *gots)["results"][1]["causes"]:
        assert cause["text"] + "." in page.pieces


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("size", [(20, 30), (225, 223), (40, 3001), (701, 5)])
def test_one_wrong_row_of_one_channel_shows_at_any_size(size, layout):
    order = (0, 1, 2, 3) if layout == "nchw" else (0, 2, 3, 1)
    x = normal(1, 5, *size)
    got = x.copy()
    got[0, 3, -1] *= 1.001
    page = page_of(
        "avg_pool2d", x.transpose(order), got=got.transpose(order), kernel=1, layout=layout
    )
    (image,), (channels,) = page.maps, page.strips
    assert orange(image[-1]).all()
    assert dark(image[:-2]).all()
    assert orange(channels).tolist() == [[False, False, False, True, False]]


def test_cancellation_stays_quiet_and_nan_stands_out():
    a, b = normal(100, 64), normal(64, 90)
    got = a @ b
    page = page_of("matmul", a, b, got=got)
    assert library.audit("matmul", a, b, got=got)["ulp"]["max"] > 1000
    assert dark(page.maps[0]).all()
    got[70, 20] = np.nan
    (image,) = page_of("matmul", a, b, got=got).maps
    assert np.argwhere(white(image)).tolist() == [[70, 20]]
    assert not orange(image).any()


@pytest.mark.parametrize("dtype", ["f2", "f8", "i8", "u1", "?"])
@pytest.mark.parametrize(
    ("shape", "cells"),
    [((), (1, 1)), ((7,), (1, 7)), ((1, 7, 1), (1, 7)), ((2, 3, 1, 4, 5, 1), (4, 5))],
)
def test_any_rank_and_type_folds_to_a_map(shape, cells, dtype):
    x = np.ones(shape, dtype)
    got = x.copy()
    got.flat[-1] = 0
    (image,) = page_of("identity", x, got=got).maps
    assert image.shape[:2] == cells
    assert orange(image)[-1, -1]
    assert orange(image).sum() == 1


def test_the_histogram_and_the_worst_elements_are_those_of_the_data():
    x = np.ones(3000, "f4")
    got = x.copy()
    got[:1200].view("i4")[:] += 5
    got[2000], got[2500] = 3, 2
    page = page_of("identity", x, got=got)
    assert {"0 ULP: 1,798", "4 to 7 ULP: 1,200 that fail"} <= set(page.pieces)
    first = page.pieces.index("[2000]")
    assert page.pieces[first : first + 6] == ["[2000]", "3", "1", "2", "12,582,912\n", "[2500]"]


def test_two_results_that_pass_are_compared():
    a, b = normal(20, 300), normal(300, 20)
    with library.Job("matmul", a, b) as job:
        page = pages.Page(job.page(numpy=a @ b, right=library.evaluate("matmul", a, b)))
    comparison = page.pieces[page.pieces.index("Against each other") + 1]
    assert "numpy against right: both pass" in comparison


def test_a_result_is_drawn_against_the_reading_that_it_passes_under(halfulp):
    x = np.arange(5, dtype="f4").reshape(1, 1, 5)
    flags = {"kernel_shape": [2], "strides": [2], "pads": [1, 1], "ceil_mode": 1}
    model, inputs = models.one_node("AveragePool", x, count_include_pad=1, **flags)
    got = np.array([[[0, np.nextafter(np.float32(1.5), np.float32(2)), 3.5, 0]]], "f4")
    assert models.audit(halfulp, model, inputs, {"y": got}, "--html=a")["verdict"] == "rounding"
    (image,) = pages.read(halfulp.folder / "a").maps
    assert (image != image[0, 0]).any(-1).tolist() == [[False, True, False, False]]


def test_a_model_shows_the_layer_that_fails_or_else_its_output(halfulp):
    flags = ["--html", "a.html", "--heatmap", "a.png"]
    halfulp("audit", *MODEL, "--got", EXAMPLES / "model" / "layers.npz", *flags)
    page = pages.read(halfulp.folder / "a.html")
    (image,) = page.maps
    assert orange(image).tolist() == [[False] * 3 + [True]] * 3 + [[True] * 4]
    assert "pool: wrong, own 0.3, inherited 7.9e-8" in page.pieces

    x = normal(6, 9)
    nodes = [models.node("Exp", ["x"], ["e"]), models.node("Neg", ["e"], ["y"])]
    arguments = models.save(halfulp, models.build(nodes, {"x": x}, ["y", "e"]), {"x": x})
    e = np.exp(x.astype("f8")).astype("f4")
    e[2, 4] = np.nextafter(e[2, 4], 0)
    dump = models.save_arrays(halfulp, "got.npz", {"e": e, "y": -e})
    assert halfulp("audit", *arguments, "--got", dump, *flags).returncode == 0
    (image,) = pages.read(halfulp.folder / "a.html").maps
    assert np.argwhere((image != image[0, 0]).any(-1)).tolist() == [[2, 4]]
    assert dark(image).all()


def test_a_stretch_that_fails_as_a_whole_shows_its_border(halfulp):
    x = normal(10, 12)
    nodes = [models.node("Tanh", ["x"], ["t"]), models.node("Exp", ["t"], ["y"])]
    got = np.exp(np.tanh(x))
    got[:, 0] *= 1.5
    models.audit(halfulp, models.build(nodes, {"x": x}, ["y"]), {"x": x}, {"y": got}, "--html=a")
    (image,) = pages.read(halfulp.folder / "a").maps
    assert orange(image[:, 0]).all()
    assert dark(image[:, 1:]).all()


def test_what_cannot_be_compared_still_gives_both_files(halfulp):
    x = normal(3, 4)
    unknown = models.save(halfulp, *models.one_node("Unknown", x))
    for subject, got, code, words in [
        (["relu", x], x.T, 1, "has the shape [4,3]"),
        (["relu", x[:0]], x[:0], 0, "is empty"),
        (unknown, x, 3, "halfulp lacks Unknown"),
    ]:
        done = halfulp("audit", *subject, "--got", got, "--html", "a.html", "--heatmap", "a.png")
        assert done.returncode == code
        assert "only stripes" in done.stdout, done.stderr
        page = pages.read(halfulp.folder / "a.html")
        assert words in page.text
        assert not page.maps
        assert not orange(pages.pixels(halfulp.folder / "a.png")).any()


def test_names_stay_text(halfulp):
    page = pages.read(pages.audit_hostile_names(halfulp))
    for name in [*pages.HOSTILE, "<u>&amp;.onnx", "./<a x='1'>.npz"]:
        assert name in page.pieces
    assert "'<marquee>'" in page.text
    done = halfulp("audit", "relu", "normal:3", "--got", "a\udcff\x1b=normal:3", "--html", "-")
    assert "a\ufffd\ufffd" in pages.Page(done.stdout).pieces


def test_a_page_of_long_names_and_many_layers_is_small_and_says_what_it_left_out(halfulp):
    names = [f"{i}{'&' * 300}{i}" for i in range(520)]
    arguments, _ = pages.chain(halfulp, names, np.ones(2, "f4"))
    dump = models.save_arrays(halfulp, "got.npz", dict.fromkeys(names, np.ones(2, "f4")))
    gots = [word for i in range(5) for word in ("--got", f"{'&' * 2000}{i}={dump}")]
    assert halfulp("audit", *arguments, *gots, "--html", "a.html").returncode == 1
    page = pages.read(halfulp.folder / "a.html")
    assert page.size < 3_000_000
    assert len(page.maps) == 4
    for words in ["20 that are no worse", "left out: 1.", "2,556 more are", "lines are left out"]:
        assert words in page.text


def test_a_page_of_noise_and_many_labels_is_small():
    x = np.ones((224, 224), "i4")
    noise = (10 ** np.random.default_rng(0).uniform(0, 4, x.shape)).astype("i4")
    with library.Job("identity", x * 10000) as job:
        page = pages.Page(job.page(**{f"{'<' * 5000}{i}": 10000 + noise for i in range(50)}))
    assert page.size < 1_500_000
    assert len(page.maps) == 8
    assert "2 more are left out" in page.text


@pytest.mark.parametrize("flag", ["--html", "--heatmap"])
def test_a_path_is_checked_first_and_a_failure_leaves_the_old_file(halfulp, flag):
    line = halfulp.error("audit", "relu", "absent.npy", "--got", "absent.npy", flag, "no/folder")
    assert line.startswith(f"halfulp: {flag}: no/folder")
    (halfulp.folder / "old").write_text("old")
    halfulp.error("audit", "relu", "absent.npy", "--got", "absent.npy", flag, "old")
    assert os.listdir(halfulp.folder) == ["old"]
    assert (halfulp.folder / "old").read_text() == "old"
    assert flag in halfulp.error(
        "audit", "relu", "normal:3", "--got", "normal:3", flag, "/dev/full"
    )


def test_the_files_cannot_share_a_place(halfulp):
    audit = ["audit", "relu", "normal:3", "--got", "normal:3", "--html"]
    assert "cannot share" in halfulp.error(*audit, "a", "--heatmap", "a")
    assert "cannot share" in json.loads(halfulp(*audit, "-", "--json").stdout)["error"]["message"]
