"""Turn a setting of the controls into a frame: simulate if need be, draw, and keep only what changed."""

import inspect
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

import matplotlib

from lib import host
from lib.widgets import captions, style
from lib.widgets.panel import WIDTH, Canvas, Panel

Frame = list[list[str]]
"""The fragments that fill each slot of the markup: a layer and a key for each panel, then the read-outs."""

CACHED_SIMULATIONS = 256

# Matplotlib's settings are global, and JupyterLab runs widget callbacks in a thread beside the cells.
_DRAWING = threading.RLock()


class Scene:
    """The panels of one explorer and the functions that fill them. `Explorer` documents the arguments."""

    def __init__(
        self,
        panels: Sequence[Panel],
        names: Sequence[str],
        draw: Callable[..., captions.Readouts | None],
        simulate: Callable[..., Any] | None,
        background: Callable[..., None] | None,
    ) -> None:
        self.id = host.unique_id()
        self._draw, self._simulate = draw, simulate
        self.simulated = _controls_taken(simulate, 0, names) if simulate else []
        self._drawn = _controls_taken(draw, len(panels) + (simulate is not None), names)
        if unused := [name for name in names if name not in self.simulated + self._drawn]:
            raise ValueError(
                f"Nothing uses the control {unused[0]!r}. Make it an argument of simulate or draw."
            )
        self._results: OrderedDict[str, Any] = OrderedDict()
        with _DRAWING, matplotlib.rc_context(style.RC):
            self._canvases = [Canvas(panel) for panel in panels]
            if background:
                background(*(canvas.ax for canvas in self._canvases))
            self._backgrounds = [c.freeze(f"{self.id}b{i}") for i, c in enumerate(self._canvases)]

    def frame(self, setting: Mapping[str, Any], inspect_layout: bool = False) -> Frame:
        """Draw `setting`. With `inspect_layout`, a cut-off curve or a misplaced label is an error."""
        result = [self._result(setting)] if self._simulate else []
        with _DRAWING, matplotlib.rc_context(style.RC):
            try:
                axes = [canvas.ax for canvas in self._canvases]
                readouts = self._draw(*axes, *result, **{name: setting[name] for name in self._drawn})
                slots = []
                for i, canvas in enumerate(self._canvases):
                    slots += [canvas.layer(f"{self.id}p{i}"), [captions.key_html(canvas.ax)]]
                    if inspect_layout and (faults := canvas.faults()):
                        raise ValueError(f"In panel {i + 1}, {faults[0]}.")
                return [*slots, [captions.readouts_html(readouts or {})]]
            finally:
                for canvas in self._canvases:
                    canvas.clear()

    def markup(self, frame: Frame | None, description: str) -> str:
        """The panels, keys and read-outs as HTML, with their slots holding `frame`."""
        slots = ["".join(slot) for slot in frame] if frame else [""] * (2 * len(self._canvases) + 1)
        panels = ""
        for i, canvas in enumerate(self._canvases):
            name = escape(canvas.panel.title.replace("$", "") or f"Panel {i + 1}")
            panels += (
                f'<div><svg class="tr-plot" viewBox="0 0 {WIDTH:g} {canvas.panel.height:g}" role="img" '
                f'aria-label="{name}" aria-describedby="{self.id}-text">{self._backgrounds[i]}'
                f"<g data-slot>{slots[2 * i]}</g></svg>"
                f'<div class="tr-key" data-slot>{slots[2 * i + 1]}</div></div>'
            )
        return (
            f'<div class="tr-panels">{panels}</div><dl class="tr-readouts" data-slot>{slots[-1]}</dl>'
            f'<p class="tr-description" id="{self.id}-text">{escape(description)}</p>'
        )

    def forget(self) -> None:
        """Drop the cached simulations."""
        self._results.clear()

    def _result(self, setting: Mapping[str, Any]) -> Any:
        assert self._simulate is not None
        arguments = {name: setting[name] for name in self.simulated}
        # A choice's value may be an array or a model, so it is known by identity.
        key = repr([v if isinstance(v, int | float | str) else id(v) for v in arguments.values()])
        if key not in self._results:
            self._results[key] = self._simulate(**arguments)
            if len(self._results) > CACHED_SIMULATIONS:
                self._results.popitem(last=False)
        self._results.move_to_end(key)
        return self._results[key]


def _controls_taken(function: Callable[..., Any], skip: int, names: Sequence[str]) -> list[str]:
    arguments = [a for a in inspect.signature(function).parameters.values() if a.kind != a.VAR_POSITIONAL][
        skip:
    ]
    for argument in arguments:
        if argument.name not in names and argument.default is argument.empty:
            raise ValueError(
                f"{getattr(function, '__name__', function)} takes {argument.name!r}, which is not one of the "
                f"controls {list(names)}. simulate takes controls by name; draw takes one Axes for each panel, "
                "then simulate's result, then controls by name."
            )
    return [argument.name for argument in arguments if argument.name in names]
