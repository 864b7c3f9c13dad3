"""Start a process for one notebook, hold it to its limits, and reach the values in it."""

import builtins
import contextlib
import json
import operator
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import cloudpickle
import numpy as np
import psutil

from tangents.homework import plain_values, session_process

LARGEST_REPLY = 50_000_000  # bytes
LARGEST_FOLDER = 1_000_000_000  # bytes
WALL_FACTOR = 10
"""Code that waits, or shares a busy machine, gets this many times its CPU time by the clock."""

_ISSUED_SECONDS = 60  # A short limit is for the student's code, and not for the imports that we issued.


@dataclass(frozen=True)
class Limits:
    """`cpu_seconds` is for one statement of a notebook, or one test of an answer."""

    cpu_seconds: int = 30
    megabytes: int = 2000
    confined: bool = True

    @property
    def total_seconds(self) -> int:
        """For a whole notebook, by the clock."""
        return max(40 * self.cpu_seconds, 300)


@dataclass(frozen=True)
class Failure:
    """An exception in the submission: its class, the built-in class from which that derives, and its text."""

    kind: str
    builtin: str
    message: str

    def __str__(self) -> str:
        if self.kind == "EOFError":
            return "input() was called, and nobody can type while a notebook is graded."
        return f"{self.kind}: {self.message}".removesuffix(": ")

    def exception(self) -> Exception:
        """One to raise here, which an `except` for the built-in class catches."""
        base = getattr(builtins, self.builtin, None)
        if not (isinstance(base, type) and issubclass(base, Exception)) or issubclass(
            base, UnicodeError | ExceptionGroup
        ):
            base = Exception
        error: Exception = type(self.kind, (base,), {})(self.message)
        return error


class StartError(Exception):
    """The process did not start. This says nothing about the submission."""


class Stopped(BaseException):  # noqa: N818 (Not an Exception, so that no checker takes it for a wrong answer.)
    """The process has ended, or was ended at a limit. The message says why."""


class Session:
    """A context manager. The process has a fresh folder that holds `files`, and none of the user's environment.

    Setting `cancel` ends it. `last_failure` is that of the latest request, if it raised.
    """

    def __init__(
        self, limits: Limits, files: Mapping[str, str] | None = None, cancel: threading.Event | None = None
    ) -> None:
        self._limits, self._files, self._cancel = limits, files or {}, cancel or threading.Event()
        self._ended_for = ""
        self.last_failure: Failure | None = None

    def __enter__(self) -> "Session":
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="tangents-", ignore_cleanup_errors=True)
            )
            self._folder = Path(folder)
            for name, text in self._files.items():
                (self._folder / name).write_text(text, encoding="utf-8")
            stack.enter_context(self._started(folder))
            assert self._process.stderr
            try:
                with self.timed(issued=True):
                    self._reply()
            except Stopped as stopped:
                complaint = self._process.stderr.read().decode(errors="replace").strip()
                raise StartError(complaint.rpartition("\n")[2] or str(stopped)) from None
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @contextlib.contextmanager
    def timed(self, issued: bool = False) -> Iterator[None]:
        """All requests within share one allowance of time. Any of them may raise `Stopped`."""
        seconds = max(self._limits.cpu_seconds, _ISSUED_SECONDS if issued else 0)
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(seconds, self._usage()[0], done), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
        if self._ended_for:
            raise Stopped(self._ended_for)

    def run(self, source: str, spare: Sequence[str] = ()) -> Failure | None:
        """Run code in the notebook. It may not replace a name in `spare` with a blank or a stub."""
        self._request(session_process.execute, source, spare)
        return self.last_failure

    def variables(self, names: Sequence[str]) -> dict[str, Any]:
        """Those of these names that the notebook has set, as copies or as `Remote` objects."""
        return dict(self.apply(session_process.variables, list(names)))

    def apply(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call `function` in the process. What it raises there is raised here."""
        value = self._request(function, *arguments)
        if self.last_failure:
            raise self.last_failure.exception()
        return value

    @contextlib.contextmanager
    def _started(self, folder: str) -> Iterator[None]:
        environment = dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], folder)
        # One thread each, so that CPU time means the same on every machine.
        environment |= dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        environment |= {"MPLBACKEND": "agg", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        environment |= {"PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)}
        # Some builds of Python cannot start without these.
        environment |= {
            name: os.environ[name] for name in ("SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ
        }
        arguments = f"{self._limits.confined}, {2 * self._limits.total_seconds}"
        command = [sys.executable, "-c", f"from {session_process.__name__} import serve; serve({arguments})"]
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self._process = psutil.Popen(command, cwd=folder, env=environment, start_new_session=True, **pipes)
        with contextlib.suppress(BrokenPipeError), self._process:
            try:
                yield
            finally:
                self._kill()

    def _request(self, function: Callable[..., Any], *arguments: Any) -> Any:
        assert self._process.stdin
        # Pickled twice, so that a request that cannot be loaded is still read to its end.
        request = pickle.dumps(cloudpickle.dumps((function, arguments)))
        with contextlib.suppress(OSError):  # The process is gone, as the missing reply will show.
            self._process.stdin.write(request)
            self._process.stdin.flush()
        return self._reply()

    def _reply(self) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline(LARGEST_REPLY)
        try:
            reply = json.loads(line)
            self.last_failure = Failure(*(str(t)[:500] for t in reply["error"])) if "error" in reply else None
            return plain_values.decode(reply.get("value"), self._stand_in)
        except Exception:  # The student's code can write anything here.
            self._kill()
            cause = "Its value is too large." if len(line) == LARGEST_REPLY else "It ended the process."
            raise Stopped(self._ended_for or cause) from None

    def _stand_in(self, number: int, is_callable: bool, name: str) -> "Remote":
        return (RemoteFunction if is_callable else Remote)(self, number, name)

    def _family(self) -> list[psutil.Process]:
        """A confined process can have no children, and looking for them is slow."""
        return [self._process, *([] if self._limits.confined else self._process.children(recursive=True))]

    def _usage(self) -> tuple[float, float]:
        """CPU seconds so far, and megabytes now."""
        try:
            family = self._family()
            seconds = sum(sum(process.cpu_times()[:4]) for process in family)
            return seconds, sum(process.memory_info().rss for process in family) / 1e6
        except psutil.Error:
            return 0, 0

    def _watch(self, seconds: int, used_before: float, done: threading.Event) -> None:
        deadline = time.monotonic() + WALL_FACTOR * seconds
        finished, measured = False, time.monotonic()
        while not (self._ended_for or finished):
            finished = done.wait(0.05)
            used, megabytes = self._usage()
            if megabytes > self._limits.megabytes:
                self._ended_for = f"It used over {self._limits.megabytes} MB of memory."
            elif used - used_before > seconds:
                self._ended_for = f"It computed for over {seconds} s."
            elif time.monotonic() > deadline or self._cancel.is_set():
                self._ended_for = f"It had not finished after {WALL_FACTOR * seconds} s."
            elif time.monotonic() > measured + 0.5:
                measured = time.monotonic()
                if _size_of(self._folder) > LARGEST_FOLDER:
                    self._ended_for = f"It wrote over {LARGEST_FOLDER // 10**6} MB of files."
        if self._ended_for:
            self._kill()

    def _kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            for process in reversed(self._family()):
                with contextlib.suppress(psutil.Error):
                    process.kill()


def _size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):  # It has just been deleted.
                size += (Path(parent) / name).lstat().st_size
    return size


class Remote:
    """An object that stays in the submission. It can be read, but it is never asked whether it is right."""

    def __init__(self, session: Session, number: int, name: str) -> None:
        self._session, self._number, self.__name__ = session, number, name

    def __reduce__(self) -> tuple[Any, ...]:
        return session_process.kept, (self._number,)

    def __repr__(self) -> str:
        return f"<{self.__name__}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._session.apply(getattr, self, name)

    def __getitem__(self, index: Any) -> Any:
        return self._session.apply(operator.getitem, self, index)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._session.apply(list, self))

    def __len__(self) -> int:
        return int(self._session.apply(len, self))

    def __bool__(self) -> bool:
        return bool(self._session.apply(bool, self))

    def __float__(self) -> float:
        return float(self._session.apply(float, self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._session.apply(np.asarray, self, float), dtype)

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError(f"a {self.__name__} cannot be compared from outside the notebook")

    __hash__ = object.__hash__


class RemoteFunction(Remote):
    """A function or class that stays in the submission, and runs there."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Arrays, lists and dictionaries that it changes are changed here too."""
        watched = [a for a in (*arguments, *keywords.values()) if type(a) in (np.ndarray, list, dict)]
        result, changed = self._session.apply(session_process.call, self, arguments, keywords, watched)
        for mine, theirs in zip(watched, changed, strict=True):
            if isinstance(mine, dict):
                mine.clear()
                mine.update(theirs)
            elif isinstance(mine, list):
                mine[:] = theirs
            elif mine.flags.writeable and isinstance(theirs, np.ndarray) and mine.shape == theirs.shape:
                mine[...] = theirs
        return result

    def __instancecheck__(self, instance: Any) -> bool:
        return bool(self._session.apply(isinstance, instance, self))
