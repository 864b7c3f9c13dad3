"""`tangents assign`: deal the data, write the key, then write each student's folder."""

import re
import secrets
import time
from collections.abc import Sequence
from pathlib import Path

from lib.course import catalogue
from lib.errors import UserError
from tangents.book import notebook_files
from tangents.homework import files, plan, release, roster, tables
from tangents.homework.dealing import Dealer
from tangents.homework.files import say
from tangents.homework.key import Key
from tangents.homework.roster import Student

SHORTEST_SECRET = 16


def assign(
    ids: Sequence[str],
    roster_file: Path,
    out: Path,
    id_column: str | None = None,
    secret_file: Path | None = None,
) -> Key:
    """Run again, it adds new students and takes new points or tests. Nobody's data change."""
    students, heading = roster.read(roster_file, id_column)
    title, items = plan.read(ids)
    name = re.sub(r"[^\w-]+", "-", out.resolve().name).strip("-") or "homework"
    with files.locked(out):
        if Key.path(out).exists():
            earlier = Key.load(out)
            if [item.id for item in earlier.items] != [item.id for item in items]:
                raise UserError(
                    f"{out} already holds other exercises: {', '.join(item.id for item in earlier.items)}. "
                    "Choose another folder for this assignment."
                )
            name, students = earlier.name, _merged(earlier.students, students)
        key, total = Key(out, name, title or name, items, students), sum(item.points for item in items)
        say(
            f"Students: {len(students)}, by the column {heading!r}. Exercises: {len(items)}. Points: {total:g}."
        )
        dealers = _deal(key, _secret(out, secret_file))
        key.save()
        notebook_files.save(release.solutions(key), out / "key" / "solutions.ipynb")
        for student in students:
            _release(key, student)
    _advise(key, dealers)
    say(f"Give each student their folder from {out / 'release'}. Keep {out / 'key'} to yourself.")
    return key


def _merged(earlier: list[Student], listed: list[Student]) -> list[Student]:
    """Whoever has been given a notebook stays, under the same id, even if a spreadsheet has since changed it."""

    def ids(student: Student) -> set[str]:
        return {id_.casefold().lstrip("0") for id_ in [student.id, *student.aliases]}

    merged = {student.id.casefold(): student for student in earlier}
    absent = dict(merged)
    for student in listed:
        if student.id.casefold() not in merged:
            same = (old for old in absent.values() if old.name == student.name and ids(old) & ids(student))
            student = next(same, student)
        old = absent.pop(student.id.casefold(), student)
        if old.name != student.name:
            say(f"Renamed {old.id} from {old.name!r} to {student.name!r}. Is this the right roster?")
        merged[student.id.casefold()] = Student(old.id, student.name, student.aliases)
    if absent:
        say(f"Kept, though no longer on the roster: {', '.join(student.id for student in absent.values())}.")
    return list(merged.values())


def _secret(out: Path, given: Path | None) -> bytes:
    path = given or out / "key" / "secret.txt"
    if not path.exists():
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(32) + "\n", encoding="utf-8")
        if given:
            say(f"Wrote a new secret to {path}.")
    secret = files.read_text(path).strip()
    if len(secret) < SHORTEST_SECRET:
        raise UserError(f"The secret in {path} could be guessed. Use {SHORTEST_SECRET} characters or more.")
    return secret.encode()


def _deal(key: Key, secret: bytes) -> list[Dealer]:
    exercises = [catalogue.find(item.id) for item in key.items if item.answer_name]
    dealers = [Dealer(exercise, secret) for exercise in exercises if exercise.varies]
    dealt = (
        {student.id for student in Key.load(key.folder).students} if Key.path(key.folder).exists() else set()
    )
    answers = [["id", "name", "exercise", "answer"]]
    last_said = time.monotonic()
    # Those who have data come first, so that a newcomer's keep clear of all of them.
    for count, student in enumerate(sorted(key.students, key=lambda s: (s.id not in dealt, s.id)), start=1):
        if student.id not in dealt:
            key.save_data(student, {dealer.exercise.id: dealer.deal(student.id) for dealer in dealers})
        data = key.data(student)
        for dealer in dealers:
            if (answer := dealer.remember(data[dealer.exercise.id])).size:
                answers.append([student.id, student.name, dealer.exercise.id, *answer.tolist()])
            elif truth := getattr(data[dealer.exercise.id], "_truth", ""):
                answers.append([student.id, student.name, dealer.exercise.id, truth])
        if time.monotonic() > last_said + 2:
            last_said = time.monotonic()
            say(f"[{count}/{len(key.students)}] data drawn")
    with files.reports(key.folder) as reports:
        reports.write("key/answers.csv", [tables.to_csv(answers)])
    return dealers


def _release(key: Key, student: Student) -> None:
    folder, data = key.folder / "release" / student.folder, key.data(student)
    path = folder / f"{key.name}.ipynb"
    if notebook_files.save(release.notebook(key, student, data), path).startswith("kept"):
        say(f"Kept {path}, which has been edited.")
    for name, text in release.data_files(data).items():
        if not (folder / name).exists():
            files.write(folder / name, text)


def _advise(key: Key, dealers: list[Dealer]) -> None:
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
    if needy := [item.id for item in key.items if release.uses_the_package(item)]:
        say(f"Students need the book's package installed for: {', '.join(needy)}.")
