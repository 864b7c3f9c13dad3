"""The game for Jupyter: the page's board, with each case worked out by the kernel when it is opened."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from lib import host
from lib.widgets import scripts


class LiveGame(anywidget.AnyWidget):
    """`progress` is what the player has done, so that it outlasts a view of the widget."""

    _esm = scripts.game_for_jupyter()
    _css = host.asset("widgets.css") + host.asset("game.css")
    rules: Any = traitlets.Dict().tag(sync=True)
    progress: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, rules: dict[str, Any], case: Callable[[int], dict[str, Any]]) -> None:
        super().__init__(rules=rules)
        self._case = case
        self.on_msg(lambda _widget, request, _buffers: self.send(self.answer(**request)))

    def answer(self, seed: int) -> dict[str, Any]:
        """The case with this seed, or the error that stopped it."""
        try:
            return {"seed": seed, "case": self._case(seed)}
        except Exception as error:
            # Left to ipywidgets, this would go to a log that the learner never sees.
            return {"seed": seed, "error": f"{type(error).__name__}: {error}"}
