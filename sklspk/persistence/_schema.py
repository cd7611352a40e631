"""The JSON tree in which skops describes a model, and the memory that loading it would take."""

import json
import zipfile
from collections.abc import Iterator
from typing import Any, TypeAlias

from sklspk.persistence._errors import RefusedError

Node: TypeAlias = dict[str, Any]

SCHEMA = "schema.json"
MOST_BYTES = 8e9
_BYTES_A_NODE = 500
_PARSED_JSON_GROWTH = 20


def check_size(n_bytes: float) -> None:
    if n_bytes > MOST_BYTES:
        raise RefusedError(f"it unpacks to more than the limit of {MOST_BYTES / 1e9:g} GB")


def children(value: object) -> Iterator[Node]:
    """The nodes right below a node."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    for item in items:
        if isinstance(item, dict) and isinstance(item.get("__loader__"), str):
            yield item
        else:
            yield from children(item)


def _entry_size(archive: zipfile.ZipFile, node: Node) -> int:
    if node["__loader__"] != "SparseMatrixNode":
        return archive.getinfo(node["file"]).file_size
    with zipfile.ZipFile(archive.open(node["file"])) as inner:
        return sum(entry.file_size for entry in inner.infolist())


def read_schema(archive: zipfile.ZipFile) -> Node:
    """The tree, once it is known to stay within the limit with every reference counted.

    skops reads an entry once for each id that names it, and shares a node among all that have its
    id. It never writes two ids for one entry.
    """
    check_size(sum(entry.file_size for entry in archive.infolist()))
    check_size(_PARSED_JSON_GROWTH * archive.getinfo(SCHEMA).file_size)
    schema, sizes, entries = json.loads(archive.read(SCHEMA)), dict[object, int](), set[str]()

    def size(node: Node) -> int:
        if (key := node.get("__id__") or object()) not in sizes:
            total = _BYTES_A_NODE + sum(map(size, children(node)))
            if "file" in node:
                if node["file"] in entries:
                    raise ValueError(f"it refers to {node['file']} as several different arrays")
                entries.add(node["file"])
                total += _entry_size(archive, node)
            check_size(total)
            sizes[key] = total
        return sizes[key]

    size(schema)
    return schema
