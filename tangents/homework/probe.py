"""Prove, before any submission runs, that a confined process is shut in and can still compute."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from lib.errors import UserError
from tangents.homework import confinement
from tangents.homework.key import Key
from tangents.homework.session import Limits, Session, StartError, Stopped

_ADVICE = (
    "Grade on Linux 5.13 or later with Landlock and libseccomp, or in the container that the book's chapter for "
    "instructors describes. Or add --unconfined, and the students' code runs with all your rights."
)


def require_confinement(key: Key, places: Sequence[Path], limits: Limits) -> None:
    """Raise unless each way out is refused, and NumPy and SciPy load."""
    for path in (key.folder, *places):
        for root in confinement.readable():
            if path.resolve().is_relative_to(root.resolve()):
                raise UserError(f"{path} is inside {root}, which students' code may read. Move it elsewhere.")
    private = [Key.path(key.folder), *places, Path.home(), Path(tempfile.gettempdir())]
    ways_out = {f"read {path}": _reading(path.resolve()) for path in private}
    ways_out[f"write in {key.folder}"] = f"open({str((key.folder / 'key' / 'lock').resolve())!r}, 'a')"
    ways_out["use the network"] = "import socket; socket.socket()"
    ways_out["start a program"] = "import subprocess, sys; subprocess.run([sys.executable, '-V'])"
    try:
        with Session(limits) as session, session.timed(issued=True):
            if failure := session.run("import scipy.linalg; open('mine', 'w').close()"):
                raise UserError(f"A confined submission cannot work here: {failure}. {_ADVICE}")
            for what, attempt in ways_out.items():
                failure = session.run(attempt)
                if not failure or not isinstance(failure.exception(), OSError):
                    raise UserError(f"A confined submission could still {what}. {_ADVICE}")
    except (StartError, Stopped) as error:
        raise UserError(f"Submissions cannot be confined here: {error}. {_ADVICE}") from None


def _reading(path: Path) -> str:
    return f"import os; os.listdir({str(path)!r})" if path.is_dir() else f"open({str(path)!r})"
