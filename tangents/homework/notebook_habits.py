"""What a student's code takes for granted in Jupyter or Colab, supplied in the process that runs it."""

import builtins
import contextlib
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

# They install, display or configure, and cannot change an answer.
_SKIPPED_MAGICS = """pip conda mamba uv matplotlib config load_ext reload_ext autoreload timeit pinfo pinfo2
    bash sh cd ls mkdir""".split()


def accommodate(notebook: ModuleType) -> None:
    """Prepare this process, in which `notebook` is to hold the student's names."""
    shell = _Shell(notebook)
    vars(builtins).update(get_ipython=lambda: shell, display=_nothing, _tangents_scalar=_scalar)
    # Colab's NumPy is older than ours may be.
    vars(np).setdefault("trapz", np.trapezoid)
    vars(np).setdefault(
        "in1d", lambda values, *others, **options: np.isin(np.ravel(values), *others, **options)
    )
    vars(np).setdefault("row_stack", np.vstack)
    for name in ("google.colab", "google.colab.drive", "google.colab.files", "google.colab.output"):
        sys.modules[name] = _Absent(name)
    sys.modules.setdefault("google", _Absent("google"))
    sys.addaudithook(_make_missing_folder)


def _nothing(*_: Any, **__: Any) -> None:
    return None


def _scalar(value: Any) -> Any:
    """What `float` and `math` made of an array of one element, until NumPy 2.4."""
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def _make_missing_folder(event: str, arguments: tuple[Any, ...]) -> None:
    """A file may be saved into a folder that exists only on the student's machine."""
    if event == "open" and isinstance(arguments[0], str | os.PathLike) and arguments[2] & os.O_CREAT:
        folder = Path(arguments[0]).parent
        if not folder.is_absolute() and ".." not in folder.parts:
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)


class _Absent(ModuleType):
    """A module of Colab's, in which everything can be imported and called, and does nothing."""

    __path__: list[str] = []
    __call__ = _nothing

    def __getattr__(self, name: str) -> "_Absent":
        if name.startswith("__"):
            raise AttributeError(name)
        return _Absent(name)


class _Shell:
    """What `!` and `%` lines call. IPython itself, which is slow to load, starts only for an unusual magic."""

    system = getoutput = _nothing

    def __init__(self, notebook: ModuleType) -> None:
        self._notebook = notebook

    def run_line_magic(self, name: str, line: str) -> Any:
        """Run `%name line`."""
        return None if name in _SKIPPED_MAGICS else self._ipython().run_line_magic(name, line)

    def run_cell_magic(self, name: str, line: str, cell: str) -> Any:
        """Run a cell that starts with `%%name line`."""
        return None if name in _SKIPPED_MAGICS else self._ipython().run_cell_magic(name, line, cell)

    def _ipython(self) -> Any:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        config = Config({"HistoryManager": {"enabled": False}})
        shell = InteractiveShell.instance(user_module=self._notebook, config=config)
        vars(self._notebook).pop("get_ipython", None)
        return shell
