"""What the name of a file or folder in an LMS's download says about who handed it in, and when."""

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime

from tangents.homework.roster import CANVAS, MOODLE

BLACKBOARD, BRIGHTSPACE = "Blackboard", "Brightspace"

_MOODLE = re.compile(r"(.+?)_(\d+)_assignsubmission_")
_BLACKBOARD = re.compile(r"(.+?_.+?)_attempt_(\d{4}(?:-\d\d){5})(.*)")
_BRIGHTSPACE = re.compile(r"\d+-\d+ - (.+?) - (.*\d{4}.*?)(?: - .*)?$")
_CANVAS = re.compile(r"([^\W\d][^\d]*?)_((?:LATE|late)_)?(\d+)_(\d+)_.*\.\w")
_BRIGHTSPACE_TIMES = ("%b %d, %Y %I%M %p", "%B %d, %Y %I%M %p", "%d %B, %Y %I%M %p", "%d %b %Y %H%M")


@dataclass(frozen=True)
class LmsName:
    """`text` is the name itself. Blackboard's `id` is the assignment's title and the user name, joined by _.

    `upload` is Canvas's number for the file, which grows with time. A `receipt` is not the student's work.
    """

    system: str
    text: str
    person: str = ""
    id: str = ""
    time: float | None = None
    upload: int = 0
    late: bool = False
    receipt: bool = False


def parse(text: str) -> LmsName | None:
    """None if no LMS made this name."""
    if found := _MOODLE.match(text):
        return LmsName(MOODLE, text, person=found[1], id=found[2])
    if found := _BLACKBOARD.match(text):
        time = _time(found[2], "%Y-%m-%d-%H-%M-%S")
        return LmsName(BLACKBOARD, text, id=found[1], time=time, receipt=found[3] == ".txt")
    if found := _BRIGHTSPACE.match(text):  # Its two numbers are on no roster.
        padded = re.sub(r" (\d{3})(?= [AP]M$|$)", r" 0\1", found[2])  # Or 130 PM is read as 13:0.
        return LmsName(BRIGHTSPACE, text, person=found[1], time=_time(padded, *_BRIGHTSPACE_TIMES))
    if found := _CANVAS.match(text):
        return LmsName(CANVAS, text, person=found[1], id=found[3], upload=int(found[4]), late=bool(found[2]))
    return None


def in_path(parts: tuple[str, ...]) -> LmsName | None:
    """That of the outermost part which an LMS named."""
    return next(filter(None, map(parse, parts)), None)


def _time(text: str, *formats: str) -> float | None:
    for format_ in formats:
        with contextlib.suppress(ValueError, OverflowError, OSError):
            return datetime.strptime(text, format_).timestamp()
    return None
