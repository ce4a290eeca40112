"""Reading text, and writing files that are never half-written or replaced by accident."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from bn.errors import BeliefError

FilePath = str | os.PathLike[str]


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file, with or without a byte order mark."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BeliefError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BeliefError(f"{path}:{line}: the text is not UTF-8; save it in that encoding") from None


def check_writable(path: FilePath, *, force: bool = False) -> None:
    """Refuse a path that `write_file` would refuse, so that callers can do so before long work."""
    target = Path(path)
    if not os.path.isdir(target.parent):
        raise BeliefError(f"cannot write {path}: there is no folder {target.parent}")
    if os.path.exists(target) and not os.path.isfile(target):
        raise BeliefError(f"cannot write {path}: it is not a regular file")
    if os.path.lexists(target) and not force:
        raise BeliefError(f"{path} exists; use --force (force=True in Python) to replace it")


def write_file(path: FilePath, content: str | bytes, *, force: bool = False) -> None:
    """Write all of `content` or nothing. Text becomes UTF-8. An existing file needs `force`."""
    check_writable(path, force=force)
    target = Path(os.path.realpath(path))
    try:
        # A draft in a folder of its own gets ordinary permissions, unlike a temporary file.
        with TemporaryDirectory(dir=target.parent, prefix=".draft-") as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise BeliefError(f"cannot write {path}: {error.strerror}") from None
