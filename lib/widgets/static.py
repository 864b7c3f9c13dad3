"""An explorer for the static page: every frame computed in advance, behind native inputs."""

import base64
import gzip
import itertools
import json
import math
from collections.abc import Sequence
from html import escape

from lib.widgets.controls import Choice, Control, Time, Toggle
from lib.widgets.scene import Scene

MAX_FRAMES = 1500
MAX_BYTES = 1_500_000


class GridTooLargeError(ValueError):
    """An explorer has more settings, or heavier frames, than a page should carry."""


def check_grid(controls: Sequence[Control]) -> None:
    """Refuse controls with too many combinations for a static page."""
    frames = math.prod(len(control.values) for control in controls)
    if frames > MAX_FRAMES:
        sizes = " × ".join(f"{len(control.values)} ({control.name})" for control in controls)
        largest = max(controls, key=lambda control: len(control.values))
        fits = MAX_FRAMES * len(largest.values) // frames
        remedy = f"Cut {largest.name!r} to {fits} values" if fits > 1 else "Remove a control"
        raise GridTooLargeError(
            f"This explorer has {sizes} = {frames:,} frames and the limit is {MAX_FRAMES:,}. {remedy}, or split "
            "the explorer in two. Jupyter refines each slider by itself."
        )


def explorer_html(scene: Scene, controls: Sequence[Control], description: str) -> str:
    """The default frame as inline SVG, with all the others gzipped beside it for explorer.js."""
    # Simulated controls vary slowest, so each simulation is finished with before the next begins.
    ordered = sorted(controls, key=lambda control: control.name not in scene.simulated)
    pieces: dict[str, int] = {}
    frames = {}
    for indices in itertools.product(*(range(len(control.values)) for control in ordered)):
        setting = {control.name: control.values[i] for control, i in zip(ordered, indices, strict=True)}
        try:
            frame = scene.frame(setting, inspect_layout=True)
        except Exception as error:
            where = ", ".join(f"{c.name} = {c.texts[i]}" for c, i in zip(ordered, indices, strict=True))
            raise RuntimeError(f"The explorer fails at {where}. {type(error).__name__}: {error}") from error
        frames[indices] = [[pieces.setdefault(piece, len(pieces)) for piece in slot] for slot in frame]

    default = tuple(control.index for control in ordered)
    for n, control in enumerate(ordered):
        if all(
            frames[(*default[:n], i, *default[n + 1 :])] == frames[default]
            for i in range(len(control.values))
        ):
            raise ValueError(
                f"At the default setting, the control {control.name!r} changes nothing on the page."
            )

    grid = {
        "controls": [{"name": control.name, "texts": control.texts} for control in ordered],
        "pieces": list(pieces),
        "frames": list(frames.values()),
    }
    packed = base64.b64encode(
        gzip.compress(json.dumps(grid, separators=(",", ":")).encode(), mtime=0)
    ).decode()
    if len(packed) > MAX_BYTES:
        raise GridTooLargeError(
            f"This explorer's {len(frames):,} frames pack to {len(packed) / 1e6:.1f} MB and the limit is "
            f"{MAX_BYTES / 1e6:g} MB. Plot fewer points on each curve, move what never changes to background, "
            "or give a slider fewer values."
        )
    inputs = "".join(_input_html(control, f"{scene.id}-{control.name}") for control in controls)
    return (
        f'<div class="explorer" role="group" aria-label="Explorer" aria-describedby="{scene.id}-text">'
        f'<form autocomplete="off"><fieldset class="tr-controls" disabled>{inputs}'
        '<button type="button" class="tr-reset">Reset</button></fieldset></form>'
        '<noscript><p class="tr-description">The controls need JavaScript. This is the default setting.</p></noscript>'
        f"{scene.markup(scene.frame({c.name: c.default for c in controls}), description)}"
        f'<script type="application/gzip">{packed}</script></div>'
    )


def _input_html(control: Control, id_: str) -> str:
    label = f'<label for="{id_}">{escape(control.label)}</label>'
    named = f'id="{id_}" name="{control.name}"'
    if isinstance(control, Toggle):
        return (
            f'<div class="tr-toggle"><input type="checkbox" {named}{" checked" * control.index}>{label}</div>'
        )
    if isinstance(control, Choice):
        options = "".join(
            f'<option value="{i}"{" selected" * (i == control.index)}>{escape(text)}</option>'
            for i, text in enumerate(control.texts)
        )
        return f'<div class="tr-choice">{label}<select {named}>{options}</select></div>'
    text = escape(control.texts[control.index])
    play = ""
    if isinstance(control, Time):
        play = f'<button type="button" class="tr-play" data-seconds="{control.seconds:g}">Play</button>'
    return (
        f'<div class="tr-slider">{label}<span class="tr-value" aria-hidden="true">{text}</span><div>{play}'
        f'<input type="range" {named} min="0" max="{len(control.values) - 1}" value="{control.index}" '
        f'aria-valuetext="{text}"></div></div>'
    )
