"""All that each student has ever handed in, kept in the key so that runs add up; and which of it counts."""

import hashlib
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from lib.safe_writing import write_whole
from tangents.homework import lms_names, placing, storage
from tangents.homework.key import Key
from tangents.homework.lms_names import LmsName
from tangents.homework.matching import Match
from tangents.homework.roster import Student
from tangents.homework.submitted_files import File, UnreadableError

_COPY_NUMBER = re.compile(r"(?: ?\((\d+)\)|-(?:Copy)?(\d{1,2}))(?=\.ipynb)", re.I)


@dataclass(frozen=True)
class Received:
    """One file. `batch` counts the folders and zips in which the student has had anything new.

    `time` is that in an LMS's name, or else the file's. `fault` says why it cannot be read, if it cannot.
    """

    name: str
    digest: str
    batch: int
    time: float
    is_notebook: bool
    by_path: bool
    issued_to: str
    has_work: bool
    is_whole: bool
    fault: str

    @property
    def lms(self) -> LmsName | None:
        """What an LMS put in its name."""
        return lms_names.in_path(tuple(self.name.split("/")[1:]))


@dataclass(frozen=True)
class Submission:
    """The file that counts, the others that came with it, and what the instructor should know of the choice."""

    file: Received
    other_files: list[Received]
    notes: list[str]


def add(key: Key, student: Student, place: Path, matches: list[Match]) -> None:
    """Record what one folder or zip holds for the student. A file that was seen before keeps its first record."""
    files = _load(key, student)
    known, batch = len(files), max((file.batch for file in files), default=0) + 1
    for match in matches:
        content, digest, fault = _read(match.file)
        lms = lms_names.in_path(match.file.parts)
        if any(file.digest == digest and _attempt(lms) in (_attempt(file.lms), None) for file in files):
            continue
        if match.is_notebook and not fault:
            write_whole(_folder(key, student) / f"{digest[:16]}.ipynb", content)
        has_work, is_whole = (
            _state(key, match.issued_to or student, content) if match.is_notebook else (True, False)
        )
        files.append(
            Received(
                name=_unused(f"{place.resolve().name}/{match.file.name}", files),
                digest=digest,
                batch=batch,
                time=lms.time if lms and lms.time else match.file.modified,
                is_notebook=match.is_notebook,
                by_path=match.by_path,
                issued_to=match.issued_to.id if match.issued_to else "",
                has_work=has_work,
                is_whole=is_whole,
                fault=fault or ("" if match.is_notebook else "It is not a notebook."),
            )
        )
    if len(files) > known:
        _save(key, student, files)


def note_unmatched(key: Key, matches: list[Match], strays: dict[File, str]) -> None:
    """Remember the line on each file that belongs to nobody, until a file with its contents finds an owner."""
    lines = unmatched(key)
    if lines or strays:
        for match in matches:
            lines.pop(_read(match.file)[1], None)
        lines |= {_read(file)[1]: line for file, line in strays.items()}
        storage.save_json(key.folder / "key" / "unmatched.json", {"files": lines})


def unmatched(key: Key) -> dict[str, str]:
    """Those lines, by the digest of the file."""
    path = key.folder / "key" / "unmatched.json"
    return dict(storage.load_json(path)["files"]) if path.exists() else {}


def forget(key: Key, student: Student) -> None:
    """Start the student's record afresh. The copies of their notebooks stay on disk."""
    _save(key, student, [])


def content(key: Key, student: Student, file: Received) -> bytes:
    """The copy that was kept. Raises `UnreadableError` if it is no notebook."""
    if file.fault:
        raise UnreadableError(file.fault)
    return (_folder(key, student) / f"{file.digest[:16]}.ipynb").read_bytes()


def submission(key: Key, student: Student) -> Submission | None:
    """The best file of each batch is a submission, and the newest of those that can be graded counts."""
    files = _load(key, student)
    if not files:
        return None
    # A Canvas file's time may be that of its download, but its number gives the order.
    canvas_time = max((file.time for file in files if _upload(file)), default=0)

    def age(file: Received) -> tuple[float, ...]:
        """To the minute, since files that were copied together differ by chance."""
        time = canvas_time if _upload(file) else file.time
        named_time = file.time if file.lms and file.lms.time else 0
        return time // 60, _upload(file), named_time

    def within_batch(file: Received) -> tuple[float, ...]:
        copy = max((int(a or b) for a, b in _COPY_NUMBER.findall(file.name)), default=0)
        own = file.issued_to == student.id
        return file.is_notebook, file.by_path, file.has_work, file.is_whole, own, *age(file), copy, file.time

    batches = {file.batch for file in files}
    bests = [max((file for file in files if file.batch == batch), key=within_batch) for batch in batches]
    best = max(
        bests, key=lambda file: (file.is_notebook, file.has_work, file.is_whole, *age(file), file.batch)
    )

    notes = []
    if best.issued_to not in ("", student.id):
        notes.append(
            f"This notebook was issued to {best.issued_to}; it was marked against {student.id}'s data."
        )
    if best.lms and best.lms.late:
        notes.append("Canvas marked it late.")
    for other in files:
        if other.is_notebook and other is not best:
            if (age(other), other.batch) < (age(best), best.batch):
                notes.append(f"{best.name} replaces {other.name}.")
            else:
                notes.append(f"Second submission, not graded: {other.name}. The marks are for {best.name}.")
    others = [f for f in files if not f.is_notebook and f is not best and not f.name.lower().endswith(".csv")]
    if others:
        notes.append(f"Also handed in, and not read: {', '.join(file.name for file in others[:10])}.")
    # Work may go on in a notebook of the student's own making.
    others += [
        f for f in files if f.is_notebook and f is not best and f.batch == best.batch and not f.issued_to
    ]
    return Submission(best, others, notes)


def _read(file: File) -> tuple[bytes, str, str]:
    """Its contents, their digest, and why it cannot be read, if it cannot."""
    try:
        content, fault = file.read(), ""
    except UnreadableError as error:
        content, fault = file.name.encode(), str(error)
    return content, hashlib.sha256(content).hexdigest(), fault


def _attempt(lms: LmsName | None) -> float | None:
    """What tells one attempt from another, if the LMS says. The same file may be handed in again."""
    return (lms.time or lms.upload or None) if lms else None


def _upload(file: Received) -> int:
    return file.lms.upload if file.lms else 0


def _unused(name: str, files: list[Received]) -> str:
    """Two versions of a file may have come from one path."""
    earlier = sum(re.sub(r" \(version \d+\)$", "", file.name) == name for file in files)
    return f"{name} (version {earlier + 1})" if earlier else name


def _state(key: Key, student: Student, content: bytes) -> tuple[bool, bool]:
    """Whether there may be work in it, and whether it is a whole copy of the assignment."""
    try:
        placed = placing.place(content, key, student)
    except UnreadableError:
        return True, False
    return not placed.whole or any(cell.edited for cell in placed.cells), placed.recognised and placed.whole


def _folder(key: Key, student: Student) -> Path:
    return key.folder / "key" / "submissions" / student.folder


def _load(key: Key, student: Student) -> list[Received]:
    path = _folder(key, student) / "received.json"
    return [Received(**file) for file in storage.load_json(path)["files"]] if path.exists() else []


def _save(key: Key, student: Student, files: list[Received]) -> None:
    storage.save_json(_folder(key, student) / "received.json", {"files": list(map(asdict, files))})
