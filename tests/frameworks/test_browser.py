"""The page in headless Chromium, driven through its debugging pipe."""

import base64
import io
import json
import os
import select
import subprocess

import numpy as np
import pytest
from support import pages
from support.program import ROOT

# Chromium reads commands from descriptor 3, and answers on 4.
LAUNCH = (
    "exec chromium --headless --no-sandbox --disable-gpu --hide-scrollbars --no-first-run "
    "--disable-background-networking --disable-component-update --remote-debugging-pipe "
    '--host-resolver-rules="MAP * ~NOTFOUND" --user-data-dir="$0" 3<&0 4>&1 </dev/null >&2'
)


class Browser:
    def __init__(self, process):
        self.process = process
        self.unread = b""
        self.events = []
        self.sent = 0
        self.session = {}
        target = self("Target.createTarget", url="about:blank")
        self.session = self("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium is silent"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def __call__(self, method, **parameters):
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.sent:
            pass
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1200, scheme="light"):
        """Gives the addresses that the page asked for, and what it complained of."""
        screen = {"width": width, "height": 2000, "deviceScaleFactor": 1, "mobile": False}
        self("Emulation.setDeviceMetricsOverride", **screen)
        scheme = {"name": "prefers-color-scheme", "value": scheme}
        self("Emulation.setEmulatedMedia", features=[scheme])
        self.events.clear()
        self("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.value("0")
        asked = {event["request"]["url"] for event in self.seen("Network.requestWillBeSent")}
        complaints = ["Log.entryAdded", "Runtime.exceptionThrown", "Network.loadingFailed"]
        return [url for url in asked - {path.as_uri()} if not url.startswith("data:")] + [
            event for method in complaints for event in self.seen(method)
        ]

    def value(self, expression):
        return self("Runtime.evaluate", expression=expression, returnByValue=True)["result"][
            "value"
        ]

    def look_at(self, selector):
        element = f"document.querySelector('{selector}')"
        box = self.value(f"{element}.scrollIntoView(), {element}.getBoundingClientRect().toJSON()")
        image = pages.pixels(io.BytesIO(base64.b64decode(self("Page.captureScreenshot")["data"])))
        top, bottom, left, right = (round(box[side]) for side in ("top", "bottom", "left", "right"))
        return image[top:bottom, left:right]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    command = ["sh", "-c", LAUNCH, tmp_path_factory.mktemp("profile")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


def test_a_page_that_fetches_or_is_broken_would_be_noticed(browser, tmp_path):
    for source in ["<img src=missing.png>", "<svg><rect x=nan% /></svg>"]:
        (tmp_path / "a.html").write_text(source)
        assert browser.open(tmp_path / "a.html")


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (1200, "dark"), (320, "light")])
def test_a_border_of_one_element_is_on_the_screen(browser, halfulp, width, scheme):
    x = np.random.default_rng(0).random((1, 2, 1500, 2000), "f4") + 1
    got = x.copy()
    got[0, 1, -1] *= 1.001
    got[0, 1, :, -1] *= 1.001
    halfulp("audit", "avg_pool2d", x, "--kernel", 1, "--got", got, "--html", "a.html")
    assert browser.open(halfulp.folder / "a.html", width, scheme) == []
    image = browser.look_at(".plane")
    loud = pages.orange(image)
    assert (loud[-6:, 2:-2].sum(0) >= 2).all()
    assert (loud[2:-2, -6:].sum(1) >= 2).all()
    assert pages.dark(image[1:-6, 1:-6]).all()
    assert (np.median(browser.look_at("header")) < 128) == (scheme == "dark")
    assert browser.value("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("width", [1200, 320])
def test_a_model_loads_cleanly(browser, halfulp, width):
    folder = ROOT / "golden" / "examples" / "model"
    model = [folder / "model.onnx", folder / "image.npy"]
    halfulp("audit", *model, "--got", folder / "layers.npz", "--html", "a.html")
    assert browser.open(halfulp.folder / "a.html", width) == []
    assert pages.orange(browser.look_at(".layers")).sum() > 1000
    assert browser.value("document.documentElement.scrollWidth") == width


def test_hostile_names_are_inert(browser, halfulp):
    path = pages.audit_hostile_names(halfulp)
    # Escaping must do it alone, without the page's policy.
    path.write_bytes(path.read_bytes().replace(b"Content-Security-Policy", b"none"))
    assert browser.open(path) == []
    assert browser.value("document.title") == "wrong: <u>&amp;.onnx"
    tags = browser.value("[...document.querySelectorAll('*')].map(e => e.localName)")
    assert set(tags) <= pages.TAGS | {"tbody"}
    names = browser.value("[...document.querySelectorAll('td.name')].map(e => e.textContent)")
    assert names == [*pages.HOSTILE, "last"]
