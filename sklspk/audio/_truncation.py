"""Tells a file that was cut short. libsndfile reads what is left of one, and only logs it."""

import re

import soundfile

TRUNCATED = "the file is truncated: it holds less audio than its header says. Copy it again."
_SHORT_CHUNK = re.compile(
    r"^ *(?:data|SSND|Data Size|riff) *: (\d+) \(should be (\d+)\)", re.MULTILINE
)
_SHORT_STREAM = re.compile(r"lacks an end-of-stream|ended unexpectedly|Junk after the last page")
_RF64_SIZES = re.compile(r"Length : (\d+).*?Riff size : (\d+)", re.DOTALL)
# Programs that write to a pipe cannot know the size, and put in about the largest that fits.
_UNKNOWN_SIZES = range(0x7FFF0000, 0x80000100), range(0xFFFF0000, 0x100000000)


def sphere_field(path: str, name: str) -> str | None:
    """A field of a NIST SPHERE header, or None if it or the header is absent."""
    with open(path, "rb") as file:
        header = file.read(1024).decode("latin-1")
    found = re.search(rf"^{name} -\w+ (\S+)", header, re.MULTILINE)
    return found[1] if found and header.startswith("NIST_1A") else None


def _is_truncated(file: soundfile.SoundFile, path: str) -> bool:
    log = file.extra_info
    if file.format == "NIST":
        return file.frames < int(sphere_field(path, "sample_count") or 0)
    if file.format == "OGG":
        return file.frames == 2**63 - 1 or _SHORT_STREAM.search(log) is not None
    if found := _RF64_SIZES.search(log):  # writers get its frame count wrong, but not its size
        return int(found[1]) < int(found[2])
    return any(
        int(said) > int(held) + 1 and not any(int(said) in sizes for sizes in _UNKNOWN_SIZES)
        for said, held in _SHORT_CHUNK.findall(log)
    )


def refuse_truncated(file: soundfile.SoundFile, path: str) -> None:
    if _is_truncated(file, path):
        file.close()
        raise ValueError(TRUNCATED)
