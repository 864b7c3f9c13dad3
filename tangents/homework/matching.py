"""Whose file is it? Whoever the folder or the LMS says handed it in; failing that, whoever it was issued to."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from tangents.homework import lms_names, student_notebook
from tangents.homework.key import Key
from tangents.homework.lms_names import BLACKBOARD, LmsName
from tangents.homework.roster import CANVAS, MOODLE, Student
from tangents.homework.spreadsheets import squashed, words
from tangents.homework.submitted_files import File, UnreadableError

_DATE_OR_TIME = re.compile(r"\d{4}(?:-\d\d){2,}|\b[A-Z][a-z]+ \d\d?, \d{4}|\b\d{3,4} [AP]M\b")


@dataclass(frozen=True)
class Match:
    """`by_path` is False if only the stamp in the notebook names its `owner`."""

    file: File
    owner: Student
    by_path: bool
    is_notebook: bool
    issued_to: Student | None


def match(key: Key, files: list[File]) -> tuple[list[Match], dict[File, str]]:
    """For the files of one folder or zip: those that have an owner, and a line on each that has none."""
    directory = _Directory(key, files)
    matches, strays = [], {}
    for file, owners, label in _labelled([file for file in files if not _is_made_by_lms(file)], directory):
        try:
            content = file.read()
        except UnreadableError:
            content = b""
        is_notebook = ".ipynb" in file.parts[-1].lower() or b'"cell_type"' in content[:2000]
        issued_to = directory.stamped(content) if is_notebook else None
        if len(owners) == 1:
            matches.append(Match(file, owners[0], True, is_notebook, issued_to))
        elif issued_to and (issued_to in owners if owners else _could_be(label, issued_to)):
            matches.append(Match(file, issued_to, bool(owners), is_notebook, issued_to))
        else:
            reason = "nobody on the roster matches"
            if owners:
                reason = "it could be " + " or ".join(student.id for student in owners)
            if issued_to:
                reason += f"; the notebook was issued to {issued_to.id}"
            advice = "To grade it, put it in a folder named after its student's id."
            strays[file] = f"{file.name}: {reason}. {advice}"
    return matches, strays


def _is_made_by_lms(file: File) -> bool:
    """Blackboard's receipt for an attempt, or Brightspace's list of the download."""
    name = lms_names.parse(file.parts[-1])
    return file.parts == ("index.html",) or bool(name and name.receipt)


def _labelled(files: list[File], directory: "_Directory") -> list[tuple[File, list[Student], str]]:
    """Each file, the students that its path names, and the part of its path that should have named one."""
    wrappers = len(os.path.commonprefix([file.parts[:-1] for file in files]))
    found = []
    for file in files:
        name, inner = lms_names.in_path(file.parts), file.parts[wrappers:]
        label = name.text if name else inner[0] if len(inner) > 1 else ""
        found.append((file, directory.named_by(file), label))
    # A label that names nobody is a stranger's only if other labels do name students.
    meaningful = any(owners and text for _, owners, text in found)
    return found if meaningful else [(file, owners, "") for file, owners, _ in found]


def _could_be(label: str, student: Student) -> bool:
    """Two of their names will do, since one system has middle names where another has not."""
    name = lms_names.parse(label)
    person = squashed(name.person if name else label)
    return not label or sum(len(word) > 1 and word in person for word in words(student.name)) > 1


def _fits(name: LmsName, student: Student) -> bool:
    parts = [word for word in words(student.name) if len(word) > 1]
    return not parts or name.id in student.aliases or any(part in squashed(name.person) for part in parts)


class _Directory:
    """The class, by each of the ways in which a file name may refer to a student."""

    def __init__(self, key: Key, files: list[File]) -> None:
        students = [*key.students, *key.dropped]
        self._assignment = key.name
        self._folders = {student.folder: student for student in students}

        def index(keys: Callable[[Student], list[str]]) -> dict[str, list[Student]]:
            found = defaultdict(list)
            for student in students:
                for text in set(keys(student)) - {""}:
                    found[text].append(student)
            return dict(found)

        self._ids = index(lambda s: [s.id.casefold(), s.folder.casefold()])
        self._aliases = index(
            lambda s: [_loose(text) for id_ in [s.id, *s.aliases] for text in (id_, id_.split("@")[0])]
        )
        from_canvas = key.gradebook and key.gradebook.system == CANVAS
        self._canvas_ids = index(lambda s: [s.lms_id]) if from_canvas else {}
        # Canvas writes "Last, First" as "lastfirst", so take the words from every starting point.
        self._names = index(
            lambda s: ["".join(w[i:] + w[:i]) for w in [words(s.name)] for i in range(len(w))]
        )
        names = (lms_names.in_path(file.parts) for file in files)
        self._blackboard = {name.id for name in names if name and name.system == BLACKBOARD}

    def stamped(self, content: bytes) -> Student | None:
        """The student to whom this notebook was issued."""
        stamp = student_notebook.STAMP.search(content)
        return self._folders.get(stamp[1].decode()) if stamp else None

    def named_by(self, file: File) -> list[Student]:
        """The outermost part that names anyone decides: a student chooses only the inner ones."""
        for part in file.parts:
            if name := lms_names.parse(part):
                return self._named_by_lms(name)
            if found := self._named_plainly(part):
                return found
        return []

    def _named_by_lms(self, name: LmsName) -> list[Student]:
        if name.system == BLACKBOARD:
            return self._blackboard_user(name.id)
        if name.system == CANVAS and name.id in self._canvas_ids:
            return self._canvas_ids[name.id]
        id_ = f"participant {name.id}" if name.system == MOODLE else name.id
        by_id = self._aliases.get(_loose(id_), [])
        if name.system == CANVAS:  # Its number for one student may well be the registry's for another.
            by_id = [] if self._canvas_ids else [student for student in by_id if _fits(name, student)]
        by_name = self._names.get(squashed(name.person), [])
        return [student for student in by_id if student in by_name] or by_id + by_name

    def _blackboard_user(self, title_and_user: str) -> list[Student]:
        """Either half may hold a _. The title is the one under which the download has the most known users."""

        def users(title: str) -> int:
            rest = (text.removeprefix(title) for text in self._blackboard if text.startswith(title))
            return sum(_loose(user) in self._aliases for user in rest)

        titles = [title_and_user[: found.end()] for found in re.finditer("_", title_and_user)]
        title = max(titles, key=users)
        if title != titles[0] and users(title) == 1:  # It may as well be a stranger whose name ends alike.
            return []
        return self._aliases.get(_loose(title_and_user.removeprefix(title)), [])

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
        undated = _DATE_OR_TIME.sub(" ", rest)
        tokens = {token.casefold() for token in re.split(r"[\s_()-]+", undated) if len(token) > 2}
        return [student for token in sorted(tokens) for student in self._ids.get(token, [])]


def _loose(id_: str) -> str:
    return id_.casefold().lstrip("0")
