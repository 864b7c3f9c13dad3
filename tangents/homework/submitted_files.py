"""The files in a folder or a zip. They are read where they are, and nothing is ever unpacked or changed."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from lib.errors import UserError

LARGEST_FILE = 50_000_000  # bytes, of a notebook or of a student's own zip
MOST_FILES = 50_000

_CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


class UnreadableError(Exception):
    """A submitted file cannot be graded. The message says why."""


@dataclass(frozen=True)
class File:
    """`parts` is its path within the submissions, which passes through a student's own zip as through a folder."""

    parts: tuple[str, ...]
    modified: float
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        """Its path within the submissions."""
        return "/".join(self.parts)

    def read(self) -> bytes:
        """Raises `UnreadableError` if it is damaged or too large."""
        try:
            with self.open() as stream:
                content = stream.read(LARGEST_FILE + 1)
        except Exception as error:  # Each kind of damage or encryption in a zip has its own exception.
            raise UnreadableError(f"It cannot be opened: {error}.") from None
        if len(content) > LARGEST_FILE:
            raise UnreadableError(f"It is over the limit of {LARGEST_FILE // 10**6} MB. Clear its outputs.")
        return content


def listed(source: Path, stack: ExitStack) -> list[File]:
    """The files of a folder, of a zip, or one file. They can be read until `stack` closes."""
    if not source.exists():
        raise UserError(f"{source} does not exist. Give the folder or the zip of submissions.")
    if source.is_dir():
        paths = (path for path in source.rglob("*") if path.is_file() and not path.is_symlink())
        found: Iterator[File] = (_on_disk(path, path.relative_to(source).parts) for path in paths)
    elif source.suffix.lower() == ".zip" or zipfile.is_zipfile(source):
        try:
            archive = stack.enter_context(zipfile.ZipFile(source))
        except zipfile.BadZipFile:
            raise UserError(f"{source} is not a whole zip file. Download it again.") from None
        found = _members(archive, (), archive.open)
    else:
        found = iter([_on_disk(source, (source.name,))])
    files = []
    for file in (inner for outer in filter(_is_wanted, found) for inner in _unzipped(outer)):
        files.append(file)
        if len(files) > MOST_FILES:
            raise UserError(f"{source} holds over {MOST_FILES} files. Give a folder of submissions alone.")
    if not files:
        raise UserError(f"{source} holds no files. Give the folder or the zip of submissions.")
    return sorted(files, key=lambda file: file.parts)


def _is_wanted(file: File) -> bool:
    hidden = any((part.startswith(".") and part != "..") or part in _CLUTTER for part in file.parts)
    return bool(file.parts) and not hidden


def _on_disk(path: Path, parts: tuple[str, ...]) -> File:
    return File(parts, path.stat().st_mtime, lambda: path.open("rb"))


def _members(
    archive: zipfile.ZipFile, above: tuple[str, ...], open_: Callable[..., IO[bytes]]
) -> Iterator[File]:
    for member in archive.infolist():
        if not member.is_dir():
            try:
                modified = datetime(*member.date_time).timestamp()
            except ValueError:
                modified = 0
            parts = PurePosixPath(_name(member).replace("\\", "/").lstrip("/")).parts
            yield File(above + parts, modified, partial(open_, member))


def _name(member: zipfile.ZipInfo) -> str:
    """Many programs write UTF-8 names without saying so, and zipfile then reads them as code page 437."""
    try:
        return member.filename.encode("cp437").decode("utf-8")
    except UnicodeError:
        return member.filename


def _unzipped(file: File) -> list[File]:
    """The contents of a student's zip. One that is damaged stays as it is, to be reported."""

    def archive() -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(file.read()))

    if not file.name.lower().endswith(".zip"):
        return [file]
    try:
        members = _members(archive(), file.parts, lambda member: archive().open(member))
        inside = list(filter(_is_wanted, members))
    except Exception:
        return [file]
    return inside if 0 < len(inside) <= MOST_FILES // 50 else [file]
