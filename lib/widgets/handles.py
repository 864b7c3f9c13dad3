"""A point in a panel that the reader drags to move one or two sliders."""

import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lib.widgets.controls import Slider, Track
from lib.widgets.scene import Scene

MAX_PLACES = 20_000


@dataclass(frozen=True)
class Handle:
    """A ring in the panel with index `panel`, at the data point `at(...)`, which takes controls by name.

    Dragging picks the setting whose point is nearest the hand. It moves every slider that `at` takes, or only
    those named in `moves`. `at` is called for every position in advance, so it should not simulate.
    """

    panel: int
    at: Callable[..., Any]
    moves: Sequence[str] = ()


def places(handle: Handle, scene: Scene, tracks: Sequence[Track]) -> dict[str, Any]:
    """For handles.js: where the handle is at each setting of the controls it takes, the last varying fastest."""
    by_name = {track.control.name: track for track in tracks}
    arguments = inspect.signature(handle.at).parameters.values()
    names = [a.name for a in arguments if a.name in by_name or a.default is a.empty]
    sliders = [name for name in names if name in by_name and isinstance(by_name[name].control, Slider)]
    moves = list(handle.moves or sliders)
    if set(names) - set(by_name) or set(moves) - set(sliders) or len(moves) not in (1, 2):
        raise ValueError(
            f"A handle's function takes {names} and moves {moves}. It must take only controls, from "
            f"{list(by_name)}, and move one or two sliders among those that it takes."
        )
    if handle.panel not in range(len(scene.canvases)):
        raise ValueError(
            f"A handle is in panel {handle.panel}, but they run from 0 to {len(scene.canvases) - 1}."
        )
    values = [by_name[name].values for name in names]
    if (count := math.prod(map(len, values))) > MAX_PLACES:
        raise ValueError(
            f"A handle has {count:,} places and the limit is {MAX_PLACES:,}. Let it take fewer controls."
        )
    points = [handle.at(**dict(zip(names, setting, strict=True))) for setting in itertools.product(*values)]
    shares = scene.canvases[handle.panel].shares(np.array(points, dtype=float))
    return {"panel": handle.panel, "takes": names, "moves": moves, "places": shares.round(4).tolist()}
