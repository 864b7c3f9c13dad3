"""Turn a setting of the controls into a frame: simulate if need be, draw, and keep only what changed."""

import inspect
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import matplotlib

from lib import host
from lib.widgets import captions, style, unrounded
from lib.widgets.canvas import Canvas
from lib.widgets.frames import Frame
from lib.widgets.panel import WIDTH, Panel

CACHED_SIMULATIONS = 512

# Matplotlib's settings are global, and JupyterLab runs widget callbacks in a thread beside the cells.
_DRAWING = threading.RLock()
_styled = threading.local()


@contextmanager
def book_style() -> Iterator[None]:
    """Draw in the book's style. Entering costs as much as a frame, so do it once around many."""
    if getattr(_styled, "on", False):
        yield
        return
    with _DRAWING, matplotlib.rc_context(style.RC):
        _styled.on = True
        try:
            yield
        finally:
            _styled.on = False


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
        self.growths = 0
        with book_style():
            self.canvases = [Canvas(panel, f"{self.id}p{i}") for i, panel in enumerate(panels)]
            if background:
                background(*(canvas.ax for canvas in self.canvases))
            for canvas in self.canvases:
                canvas.freeze()

    def frame(self, setting: Mapping[str, Any], *, inspect_layout: bool = False, grow: bool = False) -> Frame:
        """Draw `setting`. With `inspect_layout`, a cut-off curve or a misplaced label is an error.

        With `grow`, the limits widen to hold the curves. That outdates earlier frames, and counts in `growths`.
        """
        with book_style(), unrounded.noting() as notes:
            results = []
            if self._simulate:
                result, earlier_notes = self._result(setting)
                results.append(result)
                notes += earlier_notes
            try:
                axes = [canvas.ax for canvas in self.canvases]
                readouts = self._draw(*axes, *results, **{name: setting[name] for name in self._drawn})
                slots = []
                for i, canvas in enumerate(self.canvases):
                    if grow and canvas.grow():
                        self.growths += 1
                    key = canvas.key()
                    slots += [canvas.layer(), key]
                    if inspect_layout and (faults := canvas.faults()):
                        raise ValueError(f"In panel {i + 1}, {faults[0]}.")
                return Frame.of([*slots, [captions.readout(*item) for item in (readouts or {}).items()]])
            finally:
                for canvas in self.canvases:
                    canvas.ax.wipe()

    def markup(self, frame: Frame | None, description: str) -> str:
        """The panels, keys and read-outs as HTML, with their slots holding `frame`."""
        slots = frame.html() if frame else [""] * (2 * len(self.canvases) + 1)
        panels = ""
        for i, canvas in enumerate(self.canvases):
            name = escape(canvas.panel.title.replace("$", "") or f"Panel {i + 1}")
            height = canvas.panel.height
            box = f'viewBox="0 0 {WIDTH:g} {height:g}"'
            # The background is an element of its own, so that a new frame does not paint it again.
            panels += (
                f'<div><div class="tr-stage" style="--tr-ratio:{WIDTH / height:.4f}">'
                f'<svg class="tr-background" {box} aria-hidden="true">{canvas.background}</svg>'
                f'<svg class="tr-plot" {box} role="img" aria-label="{name}" aria-describedby="{self.id}-text">'
                f"<g data-slot>{slots[2 * i]}</g></svg></div>"
                f'<div class="tr-key" data-slot>{slots[2 * i + 1]}</div></div>'
            )
        return (
            f'<div class="tr-panels">{panels}</div><dl class="tr-readouts" data-slot>{slots[-1]}</dl>'
            f'<p class="tr-description" id="{self.id}-text">{escape(description)}</p>'
        )

    def _result(self, setting: Mapping[str, Any]) -> tuple[Any, list[unrounded.Note]]:
        assert self._simulate is not None
        arguments = {name: setting[name] for name in self.simulated}
        # A choice's value may be an array or a model, so it is known by identity.
        key = repr([v if isinstance(v, int | float | str) else id(v) for v in arguments.values()])
        if key not in self._results:
            # By position where possible, or a lesson's @cache would not recognise its own earlier calls.
            call = inspect.signature(self._simulate).bind(**arguments)
            with unrounded.noting() as notes:
                self._results[key] = self._simulate(*call.args, **call.kwargs), notes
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
