"""The book's stand-in for a few routines of SciPy. Each submodule loads when it is first used."""

from importlib import import_module
from types import ModuleType

__all__ = ["integrate", "linalg", "optimize", "spatial", "stats"]  # noqa: F822


def __getattr__(name: str) -> ModuleType:
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
