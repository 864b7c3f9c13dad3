"""Notice that a variable which a recorded function reads has changed since the recording."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from lib.dynamics.outside import fingerprints

_latest: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()
"""For the code of each function, what it read when it was last recorded."""


class Watch:
    """The outside variables of `function`. `before` holds their `fingerprints` from just before it was recorded."""

    def __init__(self, function: Callable[..., Any], before: dict[str, Any]) -> None:
        self._function, self._code = function, getattr(function, "__code__", None)
        # What the function changes itself, such as a log of its calls, is not an input to it.
        self._seen = {name: mark for name, mark in fingerprints(function).items() if before.get(name) == mark}
        if self._code:
            _latest[self._code] = dict(self._seen)

    def changed(self) -> list[str]:
        """The variables that have changed since the recording, or since this was last `settled`.

        A reader who changes a variable and records the function again, as in a loop that builds several
        models, means each model to keep its own value. Such a change does not count.
        """
        if not self._seen:
            return []
        now, latest = fingerprints(self._function), _latest.get(self._code, {}) if self._code else {}
        names = [name for name, mark in self._seen.items() if now.get(name, mark) != mark]
        if names and all(latest.get(name, self._seen[name]) != self._seen[name] for name in names):
            self._seen = {}
            return []
        return names

    def settle(self) -> None:
        """Accept the present values, which make no difference to the recording."""
        self._seen = {name: mark for name, mark in fingerprints(self._function).items() if name in self._seen}
