"""Whose file is it? Whoever the folder or the LMS says handed it in; failing that, whoever it was issued to."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from lib.text_files import encoding_of
from tangents.homework import mending, release
from tangents.homework.key import Key
from tangents.homework.roster import Student
from tangents.homework.submissions import File, UnreadableError
from tangents.homework.tables import squashed, words

_LMS_NAMES = [
    re.compile(r"(?P<name>.+?)_(?P<participant>\d+)_assignsubmission_"),  # Moodle
    re.compile(r".+?_(?P<id>[^_]+)_attempt_\d{4}-"),  # Blackboard
    re.compile(r"(?P<name>[^\W\d][^\d]*?)_(?P<late>(?:LATE|late)_)?(?P<id>\d+)_\d+_."),  # Canvas
]
_COPY_NUMBER = re.compile(r"(?: ?\((\d+)\)|-(?:Copy)?(\d{1,2}))(?=\.ipynb)", re.I)


@dataclass
class Match:
    """The file to grade for one student, and what the instructor should know about the choice."""

    file: File
    notes: list[str] = field(default_factory=list)
    other_files: bool = False


@dataclass(frozen=True)
class _Candidate:
    file: File
    rank: tuple[float, ...]
    notebook: bool
    notes: list[str]


def match(key: Key, batches: list[list[File]]) -> tuple[dict[str, Match], list[str]]:
    """Each student's submission by id, and a line for every file that belongs to nobody."""
    directory = _Directory(key)
    candidates: dict[str, list[_Candidate]] = defaultdict(list)
    strays = []
    for file, owners, label in (entry for files in batches for entry in _labelled(files, directory)):
        try:
            content = file.read()
        except UnreadableError:
            content = b""
        notebook = ".ipynb" in file.parts[-1].lower() or b'"cell_type"' in content[:2000]
        issued_to = directory.stamped(content) if notebook else None
        if len(owners) == 1:
            owner = owners[0]
        elif issued_to and (issued_to in owners if owners else _could_be(label, issued_to)):
            owner = issued_to
        else:
            reason = (
                "it could be " + " or ".join(s.id for s in owners)
                if owners
                else "nobody on the roster matches"
            )
            reason += f"; the notebook was issued to {issued_to.id}" if issued_to else ""
            strays.append(
                f"{file.name}: {reason}. To grade it, put it in a folder named after its student's id."
            )
            continue
        notes = []
        if issued_to and issued_to != owner:
            notes.append(
                f"This notebook was issued to {issued_to.id}; it was marked against {owner.id}'s data."
            )
        if any((lms := _lms_name(part)) and lms.get("late") for part in file.parts):
            notes.append("Canvas marked it late.")
        readable, worked = _state(content, key, issued_to or owner) if notebook else (False, False)
        copy = max((int(a or b) for a, b in _COPY_NUMBER.findall(file.parts[-1])), default=0)
        # To the minute, since files that were copied together differ by chance.
        rank = (notebook, bool(owners), worked, issued_to == owner, readable, file.modified // 60, copy)
        candidates[owner.id].append(_Candidate(file, rank, notebook, notes))

    matches = {}
    for id_, found in candidates.items():
        best, *others = sorted(found, key=lambda candidate: candidate.rank, reverse=True)
        seconds = [
            f"Second submission, not graded: {other.file.name}. The marks are for {best.file.name}."
            for other in others
            if other.notebook
        ]
        extras = [o.file.name for o in others if not o.notebook and not o.file.name.endswith(".csv")]
        unread = [f"Also handed in, and not read: {', '.join(extras[:10])}."] if extras else []
        matches[id_] = Match(best.file, best.notes + seconds + unread, bool(extras))
    return matches, strays


def _state(content: bytes, key: Key, student: Student) -> tuple[bool, bool]:
    """Whether this is a whole copy of the assignment, and whether it has any work in it."""
    try:
        work = mending.recover(content, release.cells(key, student, key.data(student)), key.items)
    except UnreadableError:
        return False, True
    return work.recognised and not work.lost, work.recognised and any(work.cells.values())


def _lms_name(part: str) -> dict[str, str]:
    return next((found.groupdict() for pattern in _LMS_NAMES if (found := pattern.match(part))), {})


def _labelled(files: list[File], directory: "_Directory") -> list[tuple[File, list[Student], str]]:
    """Each file, the students that its path names, and the part of its path that should have named one."""
    wrappers = len(os.path.commonprefix([file.parts[:-1] for file in files]))

    def label(parts: tuple[str, ...]) -> str:
        return next(filter(_lms_name, parts), parts[0] if len(parts) > 1 else "")

    found = [(file, directory.named_by(file), label(file.parts[wrappers:])) for file in files]
    # A label that names nobody is a stranger's only if other labels do name students.
    meaningful = any(owners and text for _, owners, text in found)
    return found if meaningful else [(file, owners, "") for file, owners, _ in found]


def _could_be(label: str, student: Student) -> bool:
    """Two of their names will do, since one system has middle names where another has not."""
    person = squashed(_lms_name(label).get("name", label))
    return not label or sum(len(word) > 1 and word in person for word in words(student.name)) > 1


class _Directory:
    """The class, by each of the ways in which a file name may refer to a student."""

    def __init__(self, key: Key) -> None:
        self._assignment = key.name
        self._folders = {student.folder: student for student in key.students}

        def index(keys: Callable[[Student], list[str]]) -> dict[str, list[Student]]:
            found = defaultdict(list)
            for student in key.students:
                for text in set(keys(student)) - {""}:
                    found[text].append(student)
            return dict(found)

        self._ids = index(lambda s: [s.id.casefold(), s.folder.casefold()])
        self._aliases = index(
            lambda s: [_loose(text) for id_ in [s.id, *s.aliases] for text in (id_, id_.split("@")[0])]
        )
        # Canvas writes "Last, First" as "lastfirst", so take the words from every starting point.
        self._names = index(
            lambda s: ["".join(w[i:] + w[:i]) for w in [words(s.name)] for i in range(len(w))]
        )

    def stamped(self, content: bytes) -> Student | None:
        stamp = release.STAMP.search(content.decode(encoding_of(content), errors="replace"))
        return self._folders.get(stamp[1]) if stamp else None

    def named_by(self, file: File) -> list[Student]:
        """The outermost part that names anyone decides: a student chooses only the inner ones."""
        for part in file.parts:
            if lms := _lms_name(part):
                id_ = lms.get("id") or f"participant {lms['participant']}"
                by_id = self._aliases.get(_loose(id_), [])
                by_name = self._names.get(squashed(lms.get("name", "")), [])
                if found := [s for s in by_id if s in by_name] or by_id + by_name:
                    return found
                if "participant" in lms:
                    return []
            elif found := self._named_plainly(part):
                return found
        return []

    def _named_plainly(self, part: str) -> list[Student]:
        stem = re.sub(r"( ?\(\d+\))?(\.(ipynb|txt|json|zip|pdf|html|py))+$", "", part, flags=re.I)
        rest = re.sub(rf"(?<![^\W_]){re.escape(self._assignment)}(?![^\W_])", "", stem, flags=re.I).strip(
            " _-"
        )
        # What is left of "hw1-2" is more likely a copy's number than an id.
        for text in [stem, *([rest] if len(rest) > 2 else [])]:
            if (
                found := self._ids.get(text.casefold())
                or self._aliases.get(_loose(text))
                or self._names.get(squashed(text))
            ):
                return found
        tokens = {token.casefold() for token in re.split(r"[\s_()-]+", rest) if len(token) > 2}
        return [student for token in sorted(tokens) for student in self._ids.get(token, [])]


def _loose(id_: str) -> str:
    return id_.casefold().lstrip("0")
