"""`tangents assign`: deal the data, write the key, then write each student's folder and the class's hand-out."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lib.course import catalogue
from lib.errors import UserError
from lib.safe_writing import write_whole
from tangents.book import notebook_files
from tangents.homework import exercise_set, hand_out, judging, spreadsheets, storage, student_notebook, upload
from tangents.homework.dealing import Dealer
from tangents.homework.key import Key
from tangents.homework.roster import Roster, Student
from tangents.homework.session import Limits
from tangents.homework.terminal import counted, say

SHORTEST_SECRET = 16
_MOST_NAMES_SHOWN = 12


def assign(ids: Sequence[str], roster: Roster, out: Path, secret_file: Path | None = None) -> Key:
    """Run again, it adds new students and takes new points or tests. Nobody's data change."""
    title, items = exercise_set.read(ids)
    inside = judging.tried(items, Limits(confined=False))  # The instructor's own code.
    name = re.sub(r"[^\w-]+", "-", out.resolve().name).strip("-") or "homework"
    with storage.opened(out):
        key = Key(out, name, title or name, items, roster.students)
        if Key.path(out).exists():
            key = _continued(Key.load(out), key, title)
        key = replace(key, gradebook=upload.gradebook(roster, key) or key.gradebook)
        say(
            f"Students: {len(key.students)}, by the column {roster.heading!r}. "
            f"Exercises: {len(items)}. Points: {key.points:g}."
        )
        _show_accents(roster.students)
        dealers = _deal(key, _secret(out, secret_file))
        key.save()
        notebook_files.save(student_notebook.solutions(key), out / "key" / "solutions.ipynb")
        for student in counted(key.students, "notebooks written"):
            _release(key, student)
        hand_out.write(key, roster.heading)
    _advise(key, dealers, inside)
    say(
        f"Post {out / hand_out.FILE} for the class, or give each student their folder from {out / 'release'}. "
        f"Keep {out / 'key'} to yourself."
    )
    return key


def _continued(earlier: Key, key: Key, title: str) -> Key:
    """Whoever has been given a notebook stays, under the same id, even if a spreadsheet has since changed it."""
    if [item.id for item in earlier.items] != [item.id for item in key.items]:
        raise UserError(
            f"{key.folder} already holds other exercises: {', '.join(item.id for item in earlier.items)}. "
            "Choose another folder for this assignment."
        )

    def ids(student: Student) -> set[str]:
        return {id_.casefold().lstrip("0").removesuffix(".0") for id_ in [student.id, *student.aliases]}

    merged = {student.id.casefold(): student for student in [*earlier.students, *earlier.dropped]}
    absent = dict(merged)
    for student in key.students:
        id_ = student.id
        if id_.casefold() not in merged:
            same = (old for old in absent.values() if old.name == student.name and ids(old) & ids(student))
            id_ = next(same, student).id
        old = absent.pop(id_.casefold(), student)
        if old.name != student.name:
            say(f"Renamed {old.id} from {old.name!r} to {student.name!r}. Is this the right roster?")
        aliases = [alias for alias in dict.fromkeys([student.id, *student.aliases]) if alias != old.id]
        merged[id_.casefold()] = Student(old.id, student.name, aliases, student.lms_id or old.lms_id)
    dropped = [student for student in earlier.dropped if student in absent.values()]
    if kept := [student.id for student in absent.values() if student not in dropped]:
        say(
            f"Kept, though no longer on the roster: {', '.join(kept)}. `tangents grade --drop` removes a student."
        )
    students = [student for student in merged.values() if student not in dropped]
    if earlier.items != key.items:
        earlier = replace(earlier, earlier_items=[*earlier.earlier_items, earlier.items])
    return replace(earlier, title=title or earlier.name, items=key.items, students=students, dropped=dropped)


def _show_accents(students: list[Student]) -> None:
    if names := [student.name for student in students if not student.name.isascii()]:
        more = f"; and {len(names) - _MOST_NAMES_SHOWN} more" if len(names) > _MOST_NAMES_SHOWN else ""
        say(f"Read these names as: {'; '.join(names[:_MOST_NAMES_SHOWN])}{more}. If wrong, give --encoding.")


def _secret(out: Path, given: Path | None) -> bytes:
    path = given or out / "key" / "secret.txt"
    if not path.exists():
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(32) + "\n", encoding="utf-8")
        if given:
            say(f"Wrote a new secret to {path}.")
    secret = storage.read_utf8(path).strip()
    if len(secret) < SHORTEST_SECRET:
        raise UserError(f"The secret in {path} could be guessed. Use {SHORTEST_SECRET} characters or more.")
    return secret.encode()


def _deal(key: Key, secret: bytes) -> list[Dealer]:
    exercises = [catalogue.find(item.id) for item in key.items if item.answer_name]
    dealers = [Dealer(exercise, secret) for exercise in exercises if exercise.varies]
    dealt = set()
    if Key.path(key.folder).exists():
        earlier = Key.load(key.folder)
        dealt = {student.id for student in [*earlier.students, *earlier.dropped]}
    answers = [["id", "name", "exercise", "answer"]]
    # Those who have data come first, so that a newcomer's keep clear of all of them.
    in_turn = sorted([*key.students, *key.dropped], key=lambda s: (s.id not in dealt, s.id))
    for student in counted(in_turn, "data drawn"):
        if student.id not in dealt:
            key.save_data(student, {dealer.exercise.id: dealer.deal(student.id) for dealer in dealers})
        data = key.data(student)
        for dealer in dealers:
            if (answer := dealer.remember(data[dealer.exercise.id])).size:
                answers.append([student.id, student.name, dealer.exercise.id, *answer.tolist()])
            elif truth := getattr(data[dealer.exercise.id], "_truth", ""):
                answers.append([student.id, student.name, dealer.exercise.id, truth])
    with storage.outputs(key.folder) as outputs:
        outputs.write("key/answers.csv", [spreadsheets.to_csv(answers)])
    return dealers


def _release(key: Key, student: Student) -> None:
    folder, data = key.folder / "release" / student.folder, key.data(student)
    path = folder / f"{key.name}.ipynb"
    if notebook_files.save(student_notebook.notebook(key, student, data), path).startswith("kept"):
        say(f"Kept {path}, which has been edited. The hand-out does not have your edits.")
    for name, text in student_notebook.data_files(data).items():
        if not (folder / name).exists():
            write_whole(folder / name, text)


def _advise(key: Key, dealers: list[Dealer], inside: frozenset[str]) -> None:
    for dealer in dealers:
        if any(sharing := dealer.sharing()):
            say(
                f"Warning: the class is too large for the range of {dealer.exercise.id}. "
                f"{sum(map(bool, sharing))} students could pass with some classmate's value; a classmate "
                f"chosen at random serves in {sum(sharing) / len(sharing) / (len(sharing) - 1):.1%} of cases. "
                "The book's value fails for everyone."
            )
    varying = {dealer.exercise.id for dealer in dealers}
    if same := [item.id for item in key.items if item.answer_name and item.id not in varying]:
        say(f"The same for everyone, so the book's solution earns full marks: {', '.join(same)}.")
    if needy := [item.id for item in key.items if student_notebook.uses_the_package(item)]:
        say(f"Students need the book's package installed for: {', '.join(needy)}.")
    if inside:
        say(
            f"These tests do more than call the student's code and read its results, so they must run inside the "
            f"notebook, where code could deceive them: {', '.join(sorted(inside))}."
        )
    if key.gradebook:
        say(f"`tangents grade` will write {upload.destination(key)}.")
