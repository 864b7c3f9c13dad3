"""The controls of an explorer as native inputs, for the static page and for Jupyter alike."""

from collections.abc import Sequence
from html import escape
from typing import Any

from lib.widgets.controls import Choice, Time, Toggle, Track


def form_html(tracks: Sequence[Track], prefix: str) -> str:
    """Disabled until controls.js takes it over. Ids start with `prefix`."""
    inputs = "".join(_input_html(track, f"{prefix}-{track.control.name}") for track in tracks)
    return (
        f'<form autocomplete="off"><fieldset class="tr-controls" disabled>{inputs}'
        '<button type="button" class="tr-reset">Reset</button></fieldset></form>'
    )


def described(track: Track) -> dict[str, Any]:
    """What the scripts need to know of a track."""
    return {
        "name": track.control.name,
        "texts": list(track.texts),
        "coordinates": list(track.coordinates),
        "stride": track.stops.step,
        "start": track.default,
    }


def _input_html(track: Track, id_: str) -> str:
    control = track.control
    label = f'<label for="{id_}">{escape(control.label)}</label>'
    named = f'id="{id_}" name="{control.name}"'
    if isinstance(control, Toggle):
        checked = " checked" if control.default else ""
        return f'<div class="tr-toggle"><input type="checkbox" {named}{checked}>{label}</div>'
    if isinstance(control, Choice):
        options = "".join(
            f'<option value="{i}"{" selected" if i == track.default else ""}>{escape(text)}</option>'
            for i, text in enumerate(track.texts)
        )
        return f'<div class="tr-choice">{label}<select {named}>{options}</select></div>'
    text = escape(track.texts[track.default])
    # A fixed width, or the label beside it could wrap under the hand.
    value = f'<span class="tr-value" aria-hidden="true" style="width:{max(map(len, track.texts)) + 1}ch">{text}</span>'
    play = ""
    if isinstance(control, Time):
        play = f'<button type="button" class="tr-play" data-seconds="{control.seconds:g}">Play</button>'
    return (
        f'<div class="tr-slider">{label}{value}<div>{play}'
        f'<input type="range" {named} min="0" max="{len(track.values) - 1}" value="{track.default}" '
        f'aria-valuetext="{text}"></div></div>'
    )
