"""PNG against an encoder written here, and JPEG against Pillow."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from support.hostile import chunk

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
# The first row and column of each pass, and its steps.
ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]


def scanlines(samples, depth, interlaced=False):
    lines = []
    for top, left, down, across in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[top::down, left::across]:
            bits = (row.reshape(-1, 1) >> np.arange(depth)[::-1]) & 1
            lines += [b"\0" + np.packbits(bits).tobytes()] if row.size else []
    return b"".join(lines)


def png(samples, colour, depth=8, interlaced=False, extra=b"", size=None, stream=None):
    height, width = size or samples.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)
    stream = stream or zlib.compress(scanlines(samples, depth, interlaced))
    # Two chunks, so that the checksum is read after the last row.
    pixels = chunk(b"IDAT", stream[:-4]) + chunk(b"IDAT", stream[-4:])
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + extra + pixels + chunk(b"IEND")


def noise(channels, depth=8, size=(11, 13)):
    return np.random.default_rng(depth).integers(0, 2**depth, (*size, channels))


def jpeg(mode="RGB", **options):
    samples = noise(len(mode), size=(37, 51)).astype(np.uint8)
    file = io.BytesIO()
    Image.frombytes(mode, (51, 37), samples.tobytes()).save(file, "JPEG", **options)
    return file.getvalue()


def read(halfulp, data, *flags, scale="none"):
    """The image by row, column and channel."""
    (halfulp.folder / "image").write_bytes(data)
    (planes,) = halfulp.read("image", *(["--image-scale", scale] if scale else []), *flags)
    assert planes.dtype == np.float32
    return planes.transpose(1, 2, 0)


def refusal(halfulp, data, *flags, code=2):
    (halfulp.folder / "image").write_bytes(data)
    line = halfulp.error("eval", "reduce_sum", "image", "-o", "y.npy", *flags, code=code)
    assert "image: " in line
    return line


def assert_equal(got, want):
    assert got.shape == want.shape
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("colour", "depth"),
    [(GREY, 1), (GREY, 2), (GREY, 4), *[(c, d) for c in CHANNELS if c != PALETTE for d in (8, 16)]],
)
def test_png_of_every_colour_type_and_depth(halfulp, colour, depth, interlaced):
    samples = noise(CHANNELS[colour], depth)
    largest = 65535 if depth == 16 else 255
    want = samples * (largest // (2**depth - 1))
    assert_equal(read(halfulp, png(samples, colour, depth, interlaced)), want)
    if colour in (GREY, RGB):
        key = samples[3, 4]
        extra = chunk(b"tRNS", key.astype(">u2").tobytes())
        alpha = (samples != key).any(axis=2) * largest
        got = read(halfulp, png(samples, colour, depth, interlaced, extra))
        assert_equal(got, np.dstack([want, alpha]))


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_png_with_a_palette(halfulp, depth, interlaced):
    indices = noise(1, depth)
    table = noise(4, size=(2**depth,)).astype(np.uint8)
    table[-1, 3] = 255  # left out of tRNS
    colours = chunk(b"PLTE", table[:, :3].tobytes())
    alphas = chunk(b"tRNS", table[:-1, 3].tobytes())
    want = table[indices[..., 0]]
    assert_equal(read(halfulp, png(indices, PALETTE, depth, interlaced, colours)), want[..., :3])
    assert_equal(read(halfulp, png(indices, PALETTE, depth, interlaced, colours + alphas)), want)


def test_png_metadata_changes_nothing_and_prints_nothing(halfulp):
    extra = chunk(b"gAMA", struct.pack(">I", 20000)) + chunk(b"sBIT", b"\4\4\4")
    extra += chunk(b"iCCP", b"broken\0\0profile") + chunk(b"tRNS", b"invalid")
    assert_equal(read(halfulp, png(noise(3), RGB, extra=extra) + b"trailer"), noise(3))
    assert halfulp("eval", "reduce_sum", "image", "-o", "y.npy").stderr == ""


@pytest.mark.parametrize("depth", [8, 16])
def test_scales_on_every_value(halfulp, depth):
    samples = np.arange(2**depth).reshape(16, -1, 1)
    data = png(samples, GREY, depth)
    x, largest = samples.astype(np.float32), 2**depth - 1
    assert_equal(read(halfulp, data, scale=None), x / np.float32(largest))
    assert_equal(read(halfulp, data, scale="mul"), x * np.float32(1 / largest))


def test_both_layouts_of_an_image_that_takes_several_tasks(halfulp):
    samples = noise(3, size=(300, 301))
    assert_equal(read(halfulp, png(samples, RGB)), samples)
    flags = ["--kernel", "1", "--layout", "nhwc", "--image-scale", "none"]
    assert_equal(halfulp.eval("avg_pool2d", "image", *flags), samples[None])


@pytest.mark.parametrize(
    ("colour", "wanted", "picks"),
    [
        (GREY, "rgb", [0, 0, 0]),
        (GREY, "2", [0, -1]),
        (GREY_ALPHA, "gray", [0]),
        (GREY_ALPHA, "3", [0, 0, 0]),
        (GREY_ALPHA, "RGBA", [0, 0, 0, 1]),
        (RGB, "4", [0, 1, 2, -1]),
        (RGBA, "rgb", [0, 1, 2]),
        (RGBA, "keep", [0, 1, 2, 3]),
    ],
)
def test_channels_are_dropped_repeated_or_opaque(halfulp, colour, wanted, picks):
    samples = noise(CHANNELS[colour])
    want = np.dstack([samples, np.full(samples.shape[:2], 255)])[..., picks]
    assert_equal(read(halfulp, png(samples, colour), "--image-channels", wanted), want)


def test_colour_is_never_converted(halfulp):
    assert "colour image" in refusal(halfulp, png(noise(3), RGB), "--image-channels", "grey")
    assert "CMYK image" in refusal(halfulp, jpeg("CMYK"), "--image-channels", "rgb")


@pytest.mark.parametrize("wanted", ["0", "5", "bgr"])
def test_unknown_channels_are_refused_with_the_choices(halfulp, wanted):
    flags = ["--image-channels", wanted, "-o", "y.npy"]
    assert "keep|grey|grey-alpha|rgb|rgba" in halfulp.error(
        "eval", "reduce_sum", "normal:1", *flags
    )


def patched(data, marker, offset, replacement):
    at = data.index(marker) + offset
    return data[:at] + replacement + data[at + len(replacement) :]


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return jpeg(exif=exif)


JPEGS = {
    "grey": jpeg("L"),
    "4:4:4": jpeg(subsampling=0),
    "4:2:2": jpeg(subsampling=1),
    "4:2:0": jpeg(subsampling=2),
    "progressive": jpeg(progressive=True),
    "restart markers": jpeg(restart_marker_blocks=2),
    "rgb": jpeg(keep_rgb=True),
    "cmyk": jpeg("CMYK"),
    "ycck": patched(jpeg("CMYK"), b"Adobe", 11, b"\2"),
    "cmyk without Adobe's marker": jpeg("CMYK").replace(b"Adobe", b"Other"),
    "exif rotation": rotated(),
    "stray bytes": jpeg().replace(b"\xff\xda", b"\1\2\3\xff\xda"),
    "unknown JFIF version": patched(jpeg(), b"JFIF", 5, b"\7"),
    "trailer": jpeg() + b"trailer",
}


@pytest.mark.parametrize("kind", JPEGS)
def test_jpeg_has_pillows_pixels(halfulp, kind):
    want = np.atleast_3d(np.asarray(Image.open(io.BytesIO(JPEGS[kind]))))
    assert_equal(read(halfulp, JPEGS[kind]), want)


def jpeg_claiming(height, width):
    return patched(jpeg(), b"\xff\xc0", 5, struct.pack(">HH", height, width))


def with_many_scans():
    """The first scan, marked as final so that repeating it is legal."""
    data = patched(jpeg("L", progressive=True), b"\xff\xda", 9, b"\0")
    start = data.index(b"\xff\xda")
    return data[:start] + data[start : data.index(b"\xff\xc4", start)] * 600 + b"\xff\xd9"


STREAM = zlib.compress(scanlines(noise(1), 8))
DAMAGED = {
    "short png": (png(noise(1), GREY)[:-30], "PNG is truncated"),
    "png that claims more": (png(noise(1), GREY, size=(16000, 16000)), "PNG is truncated"),
    "missing row": (png(noise(1), GREY, size=(12, 13)), "PNG is damaged"),
    "checksum": (png(noise(1), GREY, stream=STREAM[:-4] + bytes(4)), "PNG is damaged"),
    "palette index": (png(noise(1), PALETTE, extra=chunk(b"PLTE", bytes(9))), "palette of 3"),
    "short jpeg": (jpeg()[:-100], "JPEG is truncated"),
    "jpeg that claims more": (jpeg_claiming(16000, 16000), "JPEG is truncated"),
    "early end marker": (jpeg()[:-100] + b"\xff\xd9", "premature end"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_damage_is_an_error_before_it_costs_memory(halfulp, kind):
    data, cause = DAMAGED[kind]
    assert cause in refusal(halfulp, data, "--max-memory", "1M")


def test_limits_exit_with_3(halfulp):
    wide = png(noise(1), GREY, size=(2**31 - 1, 2**31 - 1))
    assert "limit of 268435456 pixels" in refusal(halfulp, wide, code=3)
    assert "limit of 268435456 pixels" in refusal(halfulp, jpeg_claiming(16385, 16384), code=3)
    assert "limit of 500 scans" in refusal(halfulp, with_many_scans(), code=3)
    assert "--max-memory" in refusal(halfulp, jpeg(), "--max-memory", "20K", code=3)
