"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _copy_permissions(source: Path, target: Path) -> None:
    status = source.stat()
    mode = status.st_mode & 0o777
    if target.stat().st_gid != status.st_gid:
        try:
            shutil.chown(target, group=status.st_gid)
        except PermissionError:
            mode &= ~0o070  # they were meant for another group
    target.chmod(mode)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A hidden neighbour to write, which takes the place of ``path`` if nothing goes wrong."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent}. Create it first.")
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        if target.is_file():  # who may read the old file may read the new, and nobody else
            draft.touch(0o600)
        yield draft
        if target.is_file():
            _copy_permissions(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
