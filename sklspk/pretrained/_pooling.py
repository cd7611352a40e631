"""Makes CAM++'s average pooling mean the same to every onnxruntime.

PyTorch exports it with ``count_include_pad=1``. Older runtimes then divide a last, partial window
by the whole window's length (microsoft/onnxruntime#16203), which spoils the vectors of most clips.
Where nothing is padded the flag has no other effect, so it is cleared. That changes one byte of the
protocol buffer in place, and so needs no ``onnx`` package.
"""

from collections import defaultdict

# Field numbers of onnx.proto.
_GRAPH, _NODE, _OP_TYPE, _ATTRIBUTE = 7, 1, 4, 5
_NAME, _INTEGER, _STRING, _INTEGERS = 1, 3, 4, 8
_VARINT, _DELIMITED, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}


def _varint(data: memoryview, start: int) -> tuple[int, int]:
    """The number, and where it ends."""
    value = 0
    for i in range(10):
        value |= (data[start + i] & 127) << 7 * i
        if data[start + i] < 128:
            break
    return value, start + i + 1


def _fields(message: memoryview) -> dict[int, list[memoryview]]:
    fields, end = defaultdict(list), 0
    while end < len(message):
        tag, start = _varint(message, end)
        if tag & 7 == _VARINT:
            end = _varint(message, start)[1]
        elif tag & 7 == _DELIMITED:
            size, start = _varint(message, start)
            end = start + size
        else:
            end = start + _FIXED_SIZES[tag & 7]
        if tag < 8:
            raise KeyError("no field has the number 0")
        fields[tag >> 3].append(message[start:end])
    return fields


def _repair(node: dict[int, list[memoryview]]) -> None:
    attributes = {bytes(one[_NAME][0]): one for one in map(_fields, node[_ATTRIBUTE])}

    def values(name: bytes, field: int) -> list[memoryview]:
        return attributes[name][field] if name in attributes else []

    is_padded = any(map(any, values(b"pads", _INTEGERS)))
    if not is_padded and b"SAME" not in b"".join(values(b"auto_pad", _STRING)):
        for flag in values(b"count_include_pad", _INTEGER):
            flag[0] &= 128


def with_exact_pooling(content: bytes) -> bytes:
    repaired = bytearray(content)
    try:
        for node in _fields(_fields(memoryview(repaired))[_GRAPH][0])[_NODE]:
            if b"AveragePool" in bytes(node) and b"AveragePool" in _fields(node)[_OP_TYPE]:
                _repair(_fields(node))
    except LookupError:  # not a model; onnxruntime will say why
        return content
    return bytes(repaired)
