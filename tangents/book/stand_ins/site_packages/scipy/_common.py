"""What the routines share."""

from typing import Any

import numpy as np

EPS = float(np.finfo(float).eps)


def needs_notebook(call: str, instead: str) -> ImportError:
    """The error for an option that SciPy has and the page has not."""
    return ImportError(f"{call} needs the notebook. {instead}")


def as_arguments(args: Any) -> tuple[Any, ...]:
    return args if isinstance(args, tuple) else (args,)


class OptimizeResult(dict[str, Any]):
    """A dictionary whose entries are also attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"The result has no {name!r}. It has {', '.join(self)}.")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __repr__(self) -> str:
        with np.printoptions(threshold=10, precision=4):
            return "\n".join(f"{name:>9}: {value}" for name, value in self.items())
