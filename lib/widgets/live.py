"""An explorer for Jupyter: the page's controls, with frames that the kernel draws as live.js asks for them."""

import traceback
from collections.abc import Sequence
from typing import Any

import anywidget
import traitlets

from lib import host
from lib.widgets import form, handles, scripts
from lib.widgets.controls import Control
from lib.widgets.frames import Frame
from lib.widgets.packing import Packer
from lib.widgets.scene import Scene, book_style


class LiveExplorer(anywidget.AnyWidget):
    """The browser has one request open at a time, so a fast drag skips frames instead of queueing them.

    During Play it asks for many moments at once, ahead of the one that it shows.
    """

    _esm = scripts.for_jupyter()
    _css = host.asset("widgets.css")
    markup = traitlets.Unicode().tag(sync=True)
    opening: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self, scene: Scene, controls: Sequence[Control], grips: Sequence[handles.Handle], description: str
    ) -> None:
        self.scene, self.tracks = scene, [control.track() for control in controls]
        self._grips = grips
        opening = self.answer([[track.default for track in self.tracks]], growths=None)
        super().__init__(
            markup=form.form_html(self.tracks, scene.id) + scene.markup(None, description),
            opening={"tracks": [form.described(track) for track in self.tracks], "answer": opening},
        )
        self.on_msg(lambda _widget, request, _buffers: self.send(self.answer(**request)))

    def answer(self, settings: Sequence[Sequence[int]], growths: int | None = None) -> dict[str, Any]:
        """The frames at these positions of the tracks, or the error that stopped each.

        `growths` is how often the axes had grown when the browser last got them. If it is behind, it gets them again.
        """
        with book_style():
            before = None
            while before != self.scene.growths:
                before = self.scene.growths
                frames = [self._frame(setting) for setting in settings]
        packer = Packer()
        packed = [packer.frame(frame) if isinstance(frame, Frame) else frame for frame in frames]
        answer = {"settings": settings, "frames": packed, "growths": before, **packer.tables()}
        if growths != before:
            answer["backgrounds"] = [canvas.background for canvas in self.scene.canvases]
            answer["handles"] = [handles.places(grip, self.scene, self.tracks) for grip in self._grips]
        return answer

    def _frame(self, setting: Sequence[int]) -> Frame | str:
        values = {track.control.name: track.values[i] for track, i in zip(self.tracks, setting, strict=True)}
        try:
            return self.scene.frame(values, grow=True)
        except Exception as error:
            # Left to ipywidgets, this would go to a log that the learner never sees.
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "ipykernel" in frame.filename] or frames
            return f"{type(error).__name__}: {error}\nin {own[-1].name}: {own[-1].line}"
