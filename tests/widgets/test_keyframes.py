"""What the page would interpolate, against the function itself at every position."""

import ast
import itertools

import numpy as np
import pytest

from lib.widgets import Choice, Explorer, Panel, Slider, Time, static, unrounded

PANEL = Panel((0, 1), (-1.5, 1.5), "t", "y")
TIME = Time("t", 1, count=11)
SIZE = Slider("a", "a", 0, 1, count=3, default=1)
PX_PER_POINT = 416 / 252


def filmed(draw, controls, panel=PANEL):
    scene = Explorer([panel], controls, draw, description="A point.").scene
    return static.film(scene, [control.track() for control in controls]), scene


def everywhere(film):
    for setting in itertools.product(*(range(len(track.values)) for track in film.tracks)):
        values = {t.control.name: t.values[i] for t, i in zip(film.tracks, setting, strict=True)}
        yield values, film.keys.at(setting)


def worst_px(film, scene, height):
    """How far the one point of each frame is from the given height."""
    shown, wanted = zip(*((f.numbers[1], (0, height(**v))) for v, f in everywhere(film)), strict=True)
    return (
        PX_PER_POINT * np.abs(scene.canvases[0].shares(np.array(wanted))[:, 1] * PANEL.height - shown).max()
    )


HEIGHTS = {
    "smooth": lambda t: np.sin(5 * t),
    "a jump": lambda t: np.sin(t) - (t > 0.437),
    "a small jump in the first gap": lambda t: t + 0.03 * (t > 0.04),
    "a corner": lambda t: abs(t - 0.55),
    "a square root": lambda t: np.sqrt(t),
    "aliased to rest": lambda t: np.sin(20 * np.pi * t),
    "aliased to a slow swing": lambda t: np.sin(62 * t),
    "aliased after halving too": lambda t: np.sin(40 * np.pi * t),
}


@pytest.mark.parametrize("name", HEIGHTS)
def test_every_position_is_within_a_pixel_and_a_half(name):
    height = HEIGHTS[name]
    film, scene = filmed(lambda ax, t: ax.plot(t, height(t), "o", color="red") and None, [TIME])
    assert worst_px(film, scene, height) < 1.5


@pytest.mark.parametrize(
    ("height", "share_drawn"),
    [
        (lambda a, t: a * np.sin(4 * t + a), 0.02),
        (lambda a, t: t / 2 - (t > 0.13 + 0.2 * a), 0.3),
        (lambda a, t: abs(t - a), 0.3),
    ],
    ids=["smooth", "a moving jump", "a moving corner"],
)
def test_two_controls_are_true_everywhere_from_a_share_of_the_frames(height, share_drawn):
    film, scene = filmed(lambda ax, a, t: ax.plot(t, height(a, t), "o", color="red") and None, [SIZE, TIME])
    assert worst_px(film, scene, height) < 1.5
    assert len(film.keys.settings()) < share_drawn * np.prod([len(track.values) for track in film.tracks])


def test_a_change_of_regime_or_a_choice_is_never_blended():
    def draw(ax, a, t, side):
        ax.plot([0, t], [0, side * a], color="red" if t > a else "blue")
        return {"Verdict": "late" if t + a > 0.77 else "early"}

    film, _ = filmed(draw, [SIZE, TIME, Choice("side", "Side", {"up": 1, "down": -1})])
    for values, frame in everywhere(film):
        (line,), _, (verdict,) = frame.shapes
        assert ("#ff0000" in line.parts[0]) == (values["t"] > values["a"])
        assert ("late" in verdict.parts[0]) == (values["t"] + values["a"] > 0.77)


def as_in_the_build(source):
    names = {"_noted": unrounded.noted, "np": np}
    exec(compile(unrounded.NoteFields().visit(ast.parse(source)), "<cell>", "exec"), names)
    return names["draw"]


@pytest.mark.parametrize("spec", [".1f", "+.3f", ".3g", ".2e", ".1%", ",.2f"])
def test_a_read_out_is_right_to_its_last_digit(spec):
    draw = as_in_the_build(f'def draw(ax, t): return {{"y": f"{{30 * np.cos(2 * t):{spec}}} m at 2 s"}}')
    film, _ = filmed(draw, [TIME])
    for values, frame in everywhere(film):
        true = 30 * np.cos(2 * values["t"])
        assert abs(frame.numbers[0] - true) < 0.5 * unrounded.last_place(true, spec)
    assert len(film.keys.settings()) < 0.4 * len(film.tracks[0].values)


def test_a_number_that_was_not_noted_is_drawn_wherever_it_changes():
    film, _ = filmed(lambda ax, t: {"y": str(round(7 * t**2, 1))}, [TIME])
    assert all(f"<dd>{round(7 * v['t'] ** 2, 1)}</dd>" in frame.html()[-1] for v, frame in everywhere(film))


def test_noting_changes_no_text():
    source = "def draw(x, w): return f'{x:{w}.2f}|{x!r:>6}|{x=:.1f}|{w:03d}|{f\"{x:.0%}\":>5}|{x}'"
    assert as_in_the_build(source)(0.25, 7) == "   0.25|  0.25|x=0.2|007|  25%|0.25"


def test_what_is_far_outside_a_cropped_panel_costs_few_frames():
    def draw(ax, t):
        ax.plot(np.linspace(0, 1, 9), [0, t, 0, 9, 9, 9 + np.sin(900 * t) / 9, 9, 9, 0], color="red")

    film, _ = filmed(draw, [TIME], Panel((0, 1), (0, 1), "t", "y", crop=True))
    assert len(film.keys.settings()) < 2 * len(TIME.values)


def test_sliders_snap_to_their_stops_when_interpolating_would_cost_too_much(monkeypatch):
    monkeypatch.setattr(static, "MAX_FRAMES", 150)

    def draw(ax, a, t):
        ax.plot(t, np.sin(1e4 * a), "o", color="red")

    html = Explorer([PANEL], [SIZE, TIME], draw, description="A point.").html()
    assert 'name="a" min="0" max="2"' in html
    assert f'name="t" min="0" max="{len(TIME.track().values) - 1}"' in html
