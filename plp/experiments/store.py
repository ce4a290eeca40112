"""The folder of a sweep's results. A kill at any moment leaves it fit to resume from."""

import csv
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from compile.errors import InputError
from plp.experiments.outcome import Answers
from plp.experiments.rows import COLUMNS, FORMAT, Row, parse_row
from plp.experiments.sweep import Key, Sweep
from plp.runtime.output import emit, to_csv

RESULTS, ANSWERS = "results.csv", "answers"
HEADER = to_csv([COLUMNS]).encode()
_OURS = re.compile(rb"format\W+sweep\W+series\W|plp-experiment-\d")  # even as a spreadsheet saves them
ADVICE = "Choose another folder with -o, or pass --force to start afresh."


class Store:
    def __init__(self, folder: Path, file: BinaryIO, rows: list[Row]) -> None:
        self.folder = folder
        self.rows = rows
        self._file = file

    def append(self, row: Row, answers: Answers) -> None:
        """The row goes last: until its line is whole, the run has not happened."""
        try:
            if answers:
                (self.folder / ANSWERS).mkdir(exist_ok=True)
                emit(json.dumps(answers) + "\n", self._answers_path(row.key), force=True)
            _write(self._file, to_csv([row.cells()]).encode(errors="replace"))
        except OSError as error:
            raise InputError(f"cannot write in {self.folder}: {error.strerror}") from None
        self.rows.append(row)

    def answers(self, key: Key) -> Answers | None:
        """None if they are gone. They can be large, so people delete them."""
        try:
            answers: Answers = json.loads(self._answers_path(key).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None
        return answers

    def _answers_path(self, key: Key) -> Path:
        return self.folder / ANSWERS / f"{'.'.join(map(str, key)).replace(':', '-')}.json"


@contextmanager
def open_store(folder: Path, sweep: Sweep, force: bool = False) -> Iterator[Store]:
    """Resume from the folder, or with `force` start afresh. Anything else in the way is refused."""
    path = folder / RESULTS
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not force and not path.exists() and any(not p.name.startswith(".") for p in folder.iterdir()):
            raise InputError(f"{folder} holds files, and no results of a sweep\n{ADVICE}")
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        file = path.open("a+b")
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
    with file:
        _lock(file, folder)
        file.seek(0)
        content = file.read()
        if not HEADER.startswith(content) and not _OURS.search(content):  # A program may be reading it.
            raise InputError(f"{path} does not hold the results of a sweep\nChoose another folder with -o.")
        if force:
            for stale in (folder / ANSWERS).glob("*.json") if content.startswith(HEADER) else ():
                stale.unlink()
            content = b""
        rows = parse_results(content, path)
        _require_own(rows, sweep, path)
        file.truncate(whole := content.rfind(b"\n") + 1)
        if not whole:
            _write(file, HEADER)
        yield Store(folder, file, rows)


def parse_results(content: bytes, path: Path) -> list[Row]:
    """The whole rows. A last line with no end was cut short, and is left out."""
    if HEADER.startswith(content):
        return []
    lines = content.decode("utf-8-sig", errors="replace").split("\n")[:-1]
    if len(lines) > 1 and lines[1].startswith("plp-experiment-") and not lines[1].startswith(f"{FORMAT},"):
        raise InputError(f"{path} is in the format {lines[1].partition(',')[0]}, which needs a later plp")
    if not lines or lines[0].rstrip("\r").split(",") != COLUMNS:
        raise InputError(f"{path} has lost the headings of a sweep's results\n{ADVICE}")
    rows = []
    for number, line in enumerate(lines[1:], 2):
        try:
            rows.append(parse_row(next(csv.reader([line]))))
        except (ValueError, csv.Error) as error:
            raise InputError(
                f"{path}:{number} is damaged: {error}\nDelete the line to run it again."
            ) from None
    return rows


def _require_own(rows: list[Row], sweep: Sweep, path: Path) -> None:
    if {row.sweep for row in rows} - {sweep.fingerprint}:
        raise InputError(f"{path} holds the results of another sweep, or of other input files\n{ADVICE}")
    unseen = {run.key for run in sweep.runs()}
    for number, row in enumerate(rows, 2):
        if row.key not in unseen:
            raise InputError(f"{path}:{number} repeats a run, or is not one of this sweep\nDelete the line.")
        unseen.remove(row.key)


def _write(file: BinaryIO, content: bytes) -> None:
    file.write(content)
    file.flush()
    os.fsync(file.fileno())


def _lock(file: BinaryIO, folder: Path) -> None:
    """The system releases the lock when the process ends, however it ends."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another plp experiment is writing in {folder}") from None
