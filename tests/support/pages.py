"""Reads the pages and the heatmaps that the program writes."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
from PIL import Image
from support import models

HOSTILE = [
    "<script>document.title='run'</script>",
    "\"'><img src=missing.png onerror=\"document.title='run'\">",
    "</title></svg></style></pre><iframe src=missing.html>",
    "<!-- &lt; ]]> %s%n \u202e é",
]

TAG_NAMES = (
    "html head meta link title style body main header footer section div p span small b i bdi h1 "
    "h2 h3 ul li dl dt dd figure figcaption table tr th td details summary pre img "
    "svg g rect line text tspan image"
)
TAGS = set(TAG_NAMES.split())


class Page(HTMLParser):
    """Refuses any element or attribute that could run or fetch something."""

    def __init__(self, source):
        super().__init__()
        self.size = len(source.encode())
        self.pieces = []
        self.maps = []
        self.strips = []
        self.svg = None
        self.feed(source)
        self.close()
        self.text = "".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag in TAGS, tag
        assert not any(name.startswith("on") for name in attributes), attributes
        assert all(attributes.get(name, "data:").startswith("data:") for name in ("src", "href"))
        if tag == "svg":
            self.svg = attributes.get("class")
        if tag == "image":
            png = base64.b64decode(attributes["href"].partition(",")[2], validate=True)
            (self.maps if "plane" in self.svg else self.strips).append(pixels(io.BytesIO(png)))

    def handle_comment(self, data):
        raise AssertionError(data)

    def handle_data(self, data):
        self.pieces.append(data)


def read(path):
    return Page(path.read_text(encoding="utf-8"))


def pixels(file):
    with Image.open(file) as image:
        return np.asarray(image.convert("RGB")).astype(int)


def orange(image):
    return (image[..., 0] > 220) & (image[..., 1] > 80) & (image[..., 2] < 60)


def white(image):
    return (image == 255).all(-1)


def dark(image):
    return (image[..., 0] < 70) & (image[..., 2] < 160)


def chain(halfulp, names, x):
    """Saves a model that negates x once for each name; gives its arguments and right layers."""
    nodes = [models.node("Neg", [a], [b], b) for a, b in zip(["x", *names], names, strict=False)]
    arguments = models.save(halfulp, models.build(nodes, {"x": x}, names[-1:]), {"x": x})
    return arguments, {name: x if i % 2 else -x for i, name in enumerate(names)}


def audit_hostile_names(halfulp):
    """Writes page.html, with such a name in every place that takes one."""
    names = [*HOSTILE, "last"]
    arguments, layers = chain(halfulp, names, np.arange(1, 7, dtype="f4").reshape(2, 3))
    model = (halfulp.folder / arguments[0]).rename(halfulp.folder / "<u>&amp;.onnx")
    layers[names[1]] = layers[names[1]] + 1
    layers["<marquee>"] = layers["last"]
    dumps = [models.save_arrays(halfulp, f"<{tag} x='1'>.npz", layers) for tag in ("a", "s")]
    gots = [word for dump in dumps for word in ("--got", f"./{dump}")]
    done = halfulp("audit", model.name, *arguments[1:], *gots, "--html", "page.html")
    assert done.returncode == 1, done.stderr
    return halfulp.folder / "page.html"
