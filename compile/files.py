"""Reading text, and writing files that are never half-written or replaced by accident."""

import os
import unicodedata
from pathlib import Path

from compile.errors import InputError
from compile.source import Location

FilePath = str | os.PathLike[str]


def read_text(path: FilePath, asked_at: Location | None = None, *, normalise: bool = True) -> str:
    """The text of a UTF-8 file, with or without a byte order mark. `normalise` composes accents (NFC)."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", asked_at) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line} is not UTF-8 text: save the file as UTF-8", asked_at) from None
    return unicodedata.normalize("NFC", text) if normalise else text


def check_writable(path: FilePath, *, force: bool = False) -> None:
    """Refuse a path that `write_file` would refuse, so that callers can do so before long work."""
    target = Path(path)
    if not os.path.isdir(target.parent):
        raise InputError(f"cannot write {path}: there is no folder {target.parent}")
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"cannot write {path}: it is not a regular file")
    if os.path.lexists(target) and not force:
        raise InputError(f"{path} exists; use --force (force=True in Python) to replace it")


def write_file(path: FilePath, content: str | bytes, *, force: bool = False) -> None:
    """Write all of `content` or nothing. Text becomes UTF-8. An existing file needs `force`."""
    import shutil
    from tempfile import TemporaryDirectory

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
        raise InputError(f"cannot write {path}: {error.strerror}") from None
