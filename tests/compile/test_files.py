from pathlib import Path

import pytest

from compile.errors import InputError
from compile.files import read_text, write_file


def test_a_file_is_replaced_only_on_request(tmp_path):
    path = tmp_path / "out"
    write_file(path, "é")
    with pytest.raises(InputError, match="--force"):
        write_file(path, "other")
    assert read_text(path) == "é"
    write_file(path, b"bytes", force=True)
    assert read_text(path) == "bytes"
    assert list(tmp_path.iterdir()) == [path]


def test_a_replaced_file_stays_private(tmp_path):
    path = tmp_path / "out"
    path.touch(mode=0o600)
    write_file(path, "new", force=True)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out"
    write_file(path, "old")
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_file(path, "new", force=True)
    assert read_text(path) == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_bad_paths_and_encodings_are_named(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        write_file(tmp_path / "missing" / "out", "")
    with pytest.raises(InputError, match="not a regular file"):
        write_file(tmp_path, "", force=True)
    with pytest.raises(InputError, match="cannot read"):
        read_text(tmp_path / "missing")
    (tmp_path / "latin").write_bytes(b"a\n\xe9")
    with pytest.raises(InputError, match="latin:2 is not UTF-8"):
        read_text(tmp_path / "latin")
