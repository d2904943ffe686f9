"""Protobuf's wire format, for encodings that its own writer does not make."""


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def header(number, size):
    return varint(number << 3 | 2) + varint(size)


def delimited(number, data):
    return header(number, len(data)) + data
