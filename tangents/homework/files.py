"""Read and write the files of an assignment so that no interruption or second run loses anything."""

import hashlib
import itertools
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lib.errors import UserError
from lib.text_files import encoding_of

FORMAT_VERSION = 1
LARGEST_TEXT = 5_000_000  # bytes


def read_text(path: Path) -> str:
    """A file that a person has written or exported."""
    with path.open("rb") as file:
        content = file.read(LARGEST_TEXT + 1)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or an archive, not text. Save it as CSV, and use that file.")
    if len(content) > LARGEST_TEXT:
        raise UserError(f"{path} is over the limit of {LARGEST_TEXT // 10**6} MB. Is it the right file?")
    return content.decode(encoding_of(content), errors="replace")


def write(path: Path, text: str) -> None:
    _write_aside(path, [text]).replace(path)


def _write_aside(path: Path, pieces: Iterable[str]) -> Path:
    """To be renamed into place, so that no reader ever meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(pieces)
    return partial


def save_json(path: Path, content: dict[str, Any]) -> None:
    write(path, json.dumps({"version": FORMAT_VERSION, **content}, indent=1) + "\n")


def load_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        version = content.pop("version")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is damaged. Restore it from a backup.") from None
    if version != FORMAT_VERSION:
        raise UserError(f"{path} has format {version}. Use the version of tangents that wrote it.")
    return content


def say(message: str) -> None:
    """Print a line that may quote a name, without letting the name control the terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    printable = "".join(c if c.isprintable() else "?" for c in message)
    print(printable.encode(encoding, errors="replace").decode(encoding), flush=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    (folder / "key").mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "key" / "lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another tangents command is working in {folder}. Wait for it to end.") from None
    with lock:
        yield


@contextmanager
def reports(folder: Path) -> Iterator["Reports"]:
    ledger = folder / "key" / "written.json"
    writer = Reports(folder, load_json(ledger)["digests"] if ledger.is_file() else {})
    try:
        yield writer
    finally:
        save_json(ledger, {"digests": writer.digests})


class Reports:
    """Writes files that every run makes afresh. One that a person has edited is first set aside."""

    def __init__(self, folder: Path, digests: dict[str, str]) -> None:
        self.folder, self.digests = folder, digests

    def write(self, name: str, pieces: Iterable[str]) -> None:
        path = self.folder / name
        partial = _write_aside(path, pieces)
        digest = _digest(partial)
        if path.exists() and _digest(path) not in (digest, self.digests.get(name)):
            copies = (path.with_stem(f"{path.stem} (edited {n})") for n in itertools.count(1))
            kept = path.rename(next(copy for copy in copies if not copy.exists()))
            say(f"You had edited {path}. Your version is now {kept.name}, and is not read.")
        partial.replace(path)
        self.digests[name] = digest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
