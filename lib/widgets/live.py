"""An explorer for Jupyter: ipywidgets controls, and frames computed as they are asked for."""

import traceback
from collections.abc import Sequence
from typing import Any

import anywidget
import ipywidgets
import traitlets

from lib import host
from lib.widgets.controls import Choice, Control, Time, Toggle
from lib.widgets.scene import Scene


class View(anywidget.AnyWidget):
    """The figure. It stays in place and only its slots are refilled, so nothing flickers."""

    _esm = host.asset("live.js")
    _css = host.asset("widgets.css")
    markup = traitlets.Unicode().tag(sync=True)
    slots: Any = traitlets.List().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)


class LiveExplorer(ipywidgets.VBox):
    """Frames are drawn inside the change callback on purpose. While the kernel is busy ipywidgets merges a
    slider's changes into one message, so a fast drag skips frames instead of queueing them.
    """

    def __init__(self, scene: Scene, controls: Sequence[Control], description: str) -> None:
        self._scene, self._controls = scene, [control.refined() for control in controls]
        self._resetting = False
        self._players: list[ipywidgets.Play] = []
        self.view = View(markup=scene.markup(None, description))
        self.inputs = {control.name: _input(control) for control in self._controls}
        rows = [self._row(control) for control in controls]
        reset = ipywidgets.Button(description="Reset")
        reset.on_click(self.reset)
        super().__init__([*rows, reset, self.view])
        self.add_class("explorer")
        for widget in self.inputs.values():
            widget.observe(self._redraw, "value")
        self._redraw()

    def reset(self, _button: Any = None) -> None:
        """Stop playing, and return every control to its default."""
        self._resetting = True
        for player in self._players:
            player.playing = False
        for control in self._controls:
            self.inputs[control.name].value = (
                control.default if isinstance(control, Toggle) else control.index
            )
        self._resetting = False
        self._redraw()

    def _row(self, control: Control) -> ipywidgets.Widget:
        widget = self.inputs[control.name]
        if not isinstance(control, Time):
            return widget
        last = len(widget.options) - 1
        player = ipywidgets.Play(widget.index, max=last, interval=int(1000 * control.seconds / last))
        ipywidgets.jslink((player, "value"), (widget, "index"))
        self._players.append(player)
        return ipywidgets.HBox([widget, player])

    def _redraw(self, _change: Any = None) -> None:
        if self._resetting:
            return
        setting = {
            control.name: control.values[self.inputs[control.name].value] for control in self._controls
        }
        with self.view.hold_sync():
            try:
                self.view.slots = ["".join(slot) for slot in self._scene.frame(setting)]
                self.view.error = ""
            except Exception as error:
                # Left to ipywidgets, this would go to a log that the learner never sees.
                frames = traceback.extract_tb(error.__traceback__)
                own = [frame for frame in frames if "ipykernel" in frame.filename] or frames
                self.view.error = f"{type(error).__name__}: {error}\nin {own[-1].name}: {own[-1].line}"


def _input(control: Control) -> ipywidgets.Widget:
    common = {
        "description": control.label,
        "style": {"description_width": "15em"},
        "layout": {"width": "38em"},
    }
    if isinstance(control, Toggle):
        return ipywidgets.Checkbox(control.default, **common)
    widget = ipywidgets.Dropdown if isinstance(control, Choice) else ipywidgets.SelectionSlider
    return widget(options=[(text, i) for i, text in enumerate(control.texts)], value=control.index, **common)
