"""An explorer for the static page: key frames computed in advance, behind native inputs."""

import base64
import gzip
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lib.widgets import form, handles, keyframes
from lib.widgets.controls import Control, Time, Track
from lib.widgets.frames import Frame
from lib.widgets.keyframes import Keys, Setting
from lib.widgets.packing import Packer
from lib.widgets.scene import Scene, book_style

MAX_STOPS = 1500
MAX_FRAMES = 6000
MAX_BYTES = 1_500_000


class GridTooLargeError(ValueError):
    """An explorer has more settings, or heavier frames, than a page should carry."""


@dataclass(frozen=True)
class Film:
    """The key frames of an explorer, along `tracks` from the outermost in, and the same packed for the page."""

    tracks: list[Track]
    keys: Keys
    packed: str


def check_grid(controls: Sequence[Control]) -> None:
    """Refuse controls with too many combinations of stops for a static page."""
    frames = math.prod(len(control.values) for control in controls)
    if frames > MAX_STOPS:
        sizes = " × ".join(f"{len(control.values)} ({control.name})" for control in controls)
        largest = max(controls, key=lambda control: len(control.values))
        fits = MAX_STOPS * len(largest.values) // frames
        remedy = f"Cut {largest.name!r} to {fits} values" if fits > 1 else "Remove a control"
        raise GridTooLargeError(
            f"This explorer has {sizes} = {frames:,} frames and the limit is {MAX_STOPS:,}. {remedy}, or split "
            "the explorer in two. A slider moves smoothly between its stops."
        )


def explorer_html(
    scene: Scene, controls: Sequence[Control], grips: Sequence[handles.Handle], description: str
) -> str:
    """The default frame as inline SVG, with the key frames gzipped beside it for page.js."""
    # What is too rough to interpolate within the limits snaps to its stops: first the sliders, then time too.
    attempts = [controls, [control for control in controls if isinstance(control, Time)], []]
    for fine in attempts:
        try:
            reel = film(scene, [control.track(control in fine) for control in controls], grips)
            break
        except GridTooLargeError:
            if not fine:
                raise
    _check_every_control_acts(reel)
    tracks = sorted(reel.tracks, key=lambda track: controls.index(track.control))
    default = reel.keys.at(tuple(track.default for track in reel.tracks))
    return (
        f'<div class="explorer" role="group" aria-label="Explorer" aria-describedby="{scene.id}-text">'
        f"{form.form_html(tracks, scene.id)}"
        '<noscript><p class="tr-description">The controls need JavaScript. This is the default setting.</p></noscript>'
        f'{scene.markup(default, description)}<script type="application/gzip">{reel.packed}</script></div>'
    )


def still_html(scene: Scene, controls: Sequence[Control], description: str) -> str:
    """The default frame alone, which a notebook shows until it is run."""
    tracks = [control.track(False) for control in controls]
    with book_style():
        default = _true_frame(scene, tracks, tuple(track.default for track in tracks))
    return f'<div class="explorer">{scene.markup(default, description)}</div>'


def film(scene: Scene, tracks: Sequence[Track], grips: Sequence[handles.Handle] = ()) -> Film:
    """Draw and pack the key frames."""
    # Controls that snap come first. Then those that are simulated, so that each simulation serves many frames.
    ordered = sorted(
        tracks,
        key=lambda t: (t.stops.step > 1, t.control.name not in scene.simulated, isinstance(t.control, Time)),
    )
    drawn: dict[Setting, Frame] = {}

    def draw(setting: Setting) -> Frame:
        if setting not in drawn:
            if len(drawn) == MAX_FRAMES:
                raise GridTooLargeError(f"This explorer needs more than {MAX_FRAMES:,} key frames.")
            drawn[setting] = _true_frame(scene, ordered, setting)
        return drawn[setting]

    with book_style():
        keys = keyframes.sample(ordered, draw)
    packer = Packer()
    contents = {
        "tracks": [form.described(track) for track in ordered],
        "handles": [handles.places(grip, scene, ordered) for grip in grips],
        "keys": packer.tree(keys),
        **packer.tables(),
    }
    text = json.dumps(contents, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
    if len(packed) > MAX_BYTES:
        raise GridTooLargeError(
            f"This explorer's {len(drawn):,} frames pack to {len(packed) / 1e6:.1f} MB and the limit is "
            f"{MAX_BYTES / 1e6:g} MB. Plot fewer points on each curve, move what never changes to background, "
            "or give a slider fewer values."
        )
    return Film(ordered, keys, packed)


def _true_frame(scene: Scene, tracks: Sequence[Track], setting: Setting) -> Frame:
    pairs = list(zip(tracks, setting, strict=True))
    try:
        return scene.frame(
            {track.control.name: track.values[i] for track, i in pairs},
            inspect_layout=all(i in track.stops for track, i in pairs),
        )
    except Exception as error:
        where = ", ".join(f"{track.control.name} = {track.texts[i]}" for track, i in pairs)
        raise RuntimeError(f"The explorer fails at {where}. {type(error).__name__}: {error}") from error


def _check_every_control_acts(reel: Film) -> None:
    default = tuple(track.default for track in reel.tracks)
    rest = reel.keys.at(default)
    for n, track in enumerate(reel.tracks):
        moved = (reel.keys.at((*default[:n], stop, *default[n + 1 :])) for stop in track.stops)
        if all(
            frame.shapes == rest.shapes and np.array_equal(frame.numbers, rest.numbers) for frame in moved
        ):
            raise ValueError(
                f"At the default setting, the control {track.control.name!r} changes nothing on the page."
            )
