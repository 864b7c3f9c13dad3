"""`tangents grade`: match the files to the class, mark what has changed, and write the reports."""

import hashlib
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path

from lib.course import catalogue
from lib.errors import UserError
from tangents import sources
from tangents.homework import files, manual_marks, marking, matching, reports, results, submissions
from tangents.homework.execution import Limits
from tangents.homework.files import say
from tangents.homework.key import Key
from tangents.homework.roster import Student


def grade(folder: Path, places: Sequence[Path], limits: Limits, jobs: int) -> None:
    key = Key.load(folder)
    for place in places:
        if (folder / "key").resolve().is_relative_to(place.resolve()):
            raise UserError(
                f"{place} holds the assignment itself. Put the submissions in a folder of their own."
            )
    with files.locked(folder), ExitStack() as stack:
        manual_marks.read(key)  # A slip in this file should show now, not after the long run.
        matches, strays = matching.match(key, [submissions.listed(place, stack) for place in places])
        say(f"Found work from {len(matches)} of {len(key.students)} students.")
        _mark_all(key, matches, limits, jobs)
        rows = reports.write(key, matches, strays)
    for row in rows:
        for note in row.notes:
            say(f"{row.student.id}: {note}")
    for stray in strays:
        say(f"Unmatched: {stray}")
    if gone := [s.id for s in key.students if s.id not in matches and results.exists(key, s)]:
        say(
            f"Graded before, and missing now: {', '.join(gone)}. Name every folder of submissions in one command."
        )
    counts = Counter(row.status for row in rows)
    say("; ".join(f"{status}: {count}" for status, count in counts.most_common()) + ".")
    say(f"Wrote grades.csv, summary.html and feedback/ in {folder}.")
    if counts[reports.UNMARKED]:
        say(f"Read written-answers.html, enter marks in {manual_marks.FILE}, and run this command again.")


def _mark_all(key: Key, matches: dict[str, matching.Match], limits: Limits, jobs: int) -> None:
    try:
        book = {item.id: catalogue.find(item.id) for item in key.items if item.answer_name}
    except LookupError as error:
        raise UserError(f"{error} Grade with the edition that made the assignment.") from None
    checkers = sources.fingerprint([*sources.library_files(), *map(sources.exercise_file, sources.lessons())])
    rules = repr((checkers, key.items, limits)).encode()
    stop = threading.Event()

    def mark_one(student: Student) -> str:
        file, digest = matches[student.id].file, ""
        try:
            content = file.read()
            digest = hashlib.sha256(rules + key.data_path(student).read_bytes() + content).hexdigest()
            if results.is_current(key, student, digest):
                return "unchanged"
            result = marking.mark(key, student, content, book, limits, stop)
        except Exception as error:  # Whatever it is, it concerns this submission alone.
            if stop.is_set():
                return "interrupted"
            known = isinstance(error, submissions.UnreadableError)
            cause = str(error) if known else f"Grading failed ({error!r}); the next run will try again."
            result, digest = marking.Result({}, [f"{file.name}: {cause}"]), ""
        results.save(key, student, result, digest)
        return "marked" if len(result.marks) == len(key.items) else reports.UNGRADABLE

    pool = ThreadPoolExecutor(jobs)
    try:
        running = {pool.submit(mark_one, s): s for s in key.students if s.id in matches}
        for count, done in enumerate(as_completed(running), start=1):
            say(f"[{count}/{len(running)}] {running[done].id}: {done.result()}")
    except KeyboardInterrupt:
        say("Interrupted. Run the same command to carry on from here.")
        raise
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
