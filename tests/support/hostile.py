"""Small files that ask for a great deal, and a program with little memory to give them."""

import base64
import json
import resource
import struct
import zlib

from support.program import Program
from support.wire import delimited, varint

CAP = 512 << 20
CPU_SECONDS = 60  # ends a hang


def set_caps():
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


class Capped(Program):
    def __call__(self, *arguments, **options):
        return super().__call__(*arguments, "--threads=1", preexec_fn=set_caps, **options)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def refuses(self, command, code, cause, **options):
        """With one line that has the cause, and without writing anything."""
        before = sorted(self.folder.rglob("*"))
        line = self.error(*command.split(), code=code, **options)
        assert cause in line, command
        assert sorted(self.folder.rglob("*")) == before, command


def npy_header(shape, descr="<f4"):
    text = repr({"descr": descr, "fortran_order": False, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text


def zeros_deflated(mebibytes):
    """A true array of that many MiB of zeros: its deflate stream, size and CRC-32."""
    header, piece = npy_header((mebibytes << 20,), "|u1"), bytes(1 << 20)
    packer = zlib.compressobj(9, wbits=-15)
    start, block = (packer.compress(x) + packer.flush(zlib.Z_FULL_FLUSH) for x in (header, piece))
    crc = zlib.crc32(header)
    for _ in range(mebibytes):
        crc = zlib.crc32(piece, crc)
    return start + block * mebibytes + packer.flush(), len(header) + (mebibytes << 20), crc


def zip_end(members, size, offset):
    return b"PK\5\6" + struct.pack("<4H2IH", 0, 0, members, members, size, offset, 0)


def zip_of(member, count, overlapping=False):
    """`count` copies of a deflated member, or so many names for one."""
    data, size, crc = member
    body, directory = b"", b""
    for i in range(count):
        name = f"a{i}.npy".encode()
        common = struct.pack("<5H3I2H", 20, 0, 8, 0, 0, crc, len(data), size, len(name), 0)
        offset = 0 if overlapping else len(body)
        directory += b"PK\1\2\24\0" + common + struct.pack("<3H2I", 0, 0, 0, 0, offset) + name
        if i == 0 or not overlapping:
            body += b"PK\3\4" + common + name + data
    return body + directory + zip_end(count, len(directory), len(body))


def zip_that_announces(members, size):
    """The ending of a ZIP64 archive, after a directory of `size` bytes at its start."""
    wide = b"PK\6\6" + struct.pack("<Q2H2I4Q", 44, 45, 45, 0, 0, members, members, size, 0)
    locator = b"PK\6\7" + struct.pack("<IQI", 0, size, 1)
    return wide + locator + zip_end(0xFFFF, 0xFFFFFFFF, 0xFFFFFFFF)


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, padding=0):
    header = chunk(b"IHDR", struct.pack(">2I5B", width, height, 1, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", bytes(padding)) + chunk(b"IEND", b"")


def jpeg(width, height, scans=1):
    """Grey, progressive and arithmetic-coded, so that a scan of any size takes no data."""

    def segment(marker, data):
        return bytes([0xFF, marker]) + struct.pack(">H", len(data) + 2) + data

    table = segment(0xDB, b"\0" + b"\1" * 64)
    frame = segment(0xCA, struct.pack(">B2H4B", 8, height, width, 1, 1, 0x11, 0))
    return b"\xff\xd8" + table + frame + segment(0xDA, b"\1\1\0\0\0\0") * scans + b"\xff\xd9"


def safetensors(header):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text


def polygraphy(content):
    return json.dumps([{"x": {"array": base64.b64encode(content).decode()}}])


def tensor_proto(dims, name=b"x"):
    """Of float32, with four bytes of data."""
    lengths = b"".join(b"\x08" + varint(length) for length in dims)
    return lengths + b"\x10\x01" + delimited(8, name) + delimited(9, bytes(4))


def node_proto(kind, inputs, outputs):
    names = [delimited(1, x.encode()) for x in inputs] + [delimited(2, y.encode()) for y in outputs]
    return delimited(1, b"".join(names) + delimited(4, kind.encode()))


def model_proto(body, inputs=(), outputs=("y",)):
    """`body` is fields of the graph. The inputs are float32 scalars."""
    scalar = delimited(2, delimited(1, b"\x08\x01" + delimited(2, b"")))
    ends = [delimited(11, delimited(1, x.encode()) + scalar) for x in inputs]
    ends += [delimited(12, delimited(1, y.encode())) for y in outputs]
    return b"\x08\x0a" + delimited(7, body + b"".join(ends)) + delimited(8, b"\x10\x15")
