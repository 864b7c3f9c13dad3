"""The two things a lesson calls to draw: `Explorer`, and `figure` for a picture without controls."""

from collections.abc import Callable, Sequence
from typing import Any

from IPython.display import display

from lib import host
from lib.widgets import static
from lib.widgets.captions import Readouts
from lib.widgets.controls import Control
from lib.widgets.handles import Handle
from lib.widgets.panel import Panel
from lib.widgets.scene import Scene
from lib.widgets.snapshot import snapshot


class Explorer:
    """A figure with controls, live in Jupyter and precomputed in the static page. Finish with `.show()`.

    `simulate(...)` takes, by name, the controls that need a new solve; its result is cached.
    `draw(ax1, ..., result, ...)` takes one Axes a panel, that result (if there is a `simulate`), and any
    controls by name. It adds ordinary matplotlib artists and may return read-outs.
    `background(ax1, ...)` draws what never changes. `description` is the caption, and what a screen reader says.
    `handles` let the reader move sliders by dragging in the figure.

    It keeps the values that its functions' variables have now. Run its cell again to show a changed model.
    """

    def __init__(
        self,
        panels: Sequence[Panel],
        controls: Sequence[Control],
        draw: Callable[..., Readouts | None],
        *,
        description: str,
        simulate: Callable[..., Any] | None = None,
        background: Callable[..., None] | None = None,
        handles: Sequence[Handle] = (),
    ) -> None:
        names = [control.name for control in controls]
        if not panels or not names or len(set(names)) < len(names):
            raise ValueError("An explorer needs a panel, and controls with different names. Or use figure().")
        static.check_grid(controls)
        if not host.in_build():  # In Jupyter it goes on drawing, while the notebook's variables change.
            draw, simulate, controls, handles = snapshot((draw, simulate, list(controls), list(handles)))
        self.controls, self.handles, self.description = controls, handles, _checked(description)
        self.scene = Scene(panels, names, draw, simulate, background)

    def html(self) -> str:
        """The static page's version, with its key frames computed."""
        return static.explorer_html(self.scene, self.controls, self.handles, self.description)

    def widget(self) -> Any:
        """The live version, as an ipywidget."""
        from lib.widgets.live import (
            LiveExplorer,
        )  # The build never needs ipywidgets, and it is slow to import.

        return LiveExplorer(self.scene, self.controls, self.handles, self.description)

    def show(self) -> None:
        """Display whichever version suits the place where the cell is running."""
        if host.mode() == "static":
            host.show_html(self.html(), self.description)
        elif host.mode() == "preview":
            host.show_html(static.still_html(self.scene, self.controls, self.description), self.description)
        else:
            display(self.widget())


def figure(panels: Sequence[Panel], draw: Callable[..., Readouts | None], *, description: str) -> None:
    """Show a fixed figure that follows the theme. `draw` takes one Axes a panel and may return read-outs."""
    readouts: list[Readouts | None] = []
    # Drawn as the background, so that it may also set ticks and take part in the layout.
    scene = Scene(panels, [], lambda *axes: readouts[0], None, lambda *axes: readouts.append(draw(*axes)))
    frame = scene.frame({}, inspect_layout=host.in_build(), grow=not host.in_build())
    host.show_html(
        f'<div class="book-figure">{scene.markup(frame, _checked(description))}</div>', description
    )


def _checked(description: str) -> str:
    if not description.strip() or "$" in description:
        raise ValueError(
            "Describe the figure for a reader who cannot see it, in plain text with Unicode symbols."
        )
    return description
