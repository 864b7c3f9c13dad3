import re

import numpy as np
import pytest

from lib.widgets import Choice, Explorer, Panel, Slider, Time, Toggle, figure, label, static
from lib.widgets import explorer as explorer_module

PANEL = Panel((0, 1), (0, 4), "t", "y")
GAIN = Slider("gain", "Gain", 0, 4, count=5, default=2)


def line(ax, gain):
    ax.plot([0, 1], [0, gain])
    return {"End": f"{gain:g} m"}


def explorer(draw=line, controls=(GAIN,), **options):
    return Explorer([PANEL], controls, draw, description="A line.", **options)


def counting_explorer(solved):
    def solve(gain):
        solved.append(gain)
        return gain

    return explorer(lambda ax, run, t: line(ax, run * t), [Time("t", 1, count=6), GAIN], simulate=solve)


def test_the_page_solves_once_for_each_setting_however_many_moments():
    solved = []
    counting_explorer(solved).html()
    assert solved == [0, 1, 2, 3, 4]


def test_jupyter_solves_once_through_an_animation_and_on_returning_to_a_setting():
    solved = []
    live = counting_explorer(solved).widget()
    for moment in range(11):
        live.inputs["t"].value = moment
    live.inputs["gain"].value = 1
    assert "0.25 m" in live.view.slots[-1]
    live.reset()
    assert "2 m" in live.view.slots[-1]
    assert solved == [2, 0.25]


def test_the_page_and_jupyter_draw_the_same_frame():
    both = explorer()
    assert all(slot in both.html() for slot in both.widget().view.slots)


def test_choices_and_toggles_reach_draw_as_their_values():
    controls = [Choice("gain", "Gain", {"low": 1, "high": 3}), Toggle("halve", "Halve")]
    live = explorer(lambda ax, gain, halve: line(ax, gain / (1 + halve)), controls).widget()
    live.inputs["gain"].value, live.inputs["halve"].value = 1, True
    assert "1.5 m" in live.view.slots[-1]


def fails_at_three(ax, gain):
    return line(ax, gain) | {"Ratio": f"{1 / (gain - 3):g}"}


def test_jupyter_shows_an_exception_in_place_and_recovers():
    live = explorer(fails_at_three).widget()
    default = live.view.slots
    live.inputs["gain"].value = 12
    assert "ZeroDivisionError" in live.view.error
    assert "fails_at_three" in live.view.error
    live.reset()
    assert (live.view.error, live.view.slots) == ("", default)


@pytest.mark.parametrize(
    ("draw", "advice"),
    [
        (fails_at_three, "at gain = 3. ZeroDivisionError"),
        (lambda ax, gain: line(ax, 1.1 * gain), r"at gain = 4.*reaches \(1, 4.4\)"),
        (lambda ax, gain: line(ax, 1), "'gain' changes nothing"),
        (lambda ax, gain: {"End": f"{gain * np.nan}"}, "why there is no value"),
        (lambda ax, gain: {"End": gain}, "Format it with its unit"),
        (lambda ax, gain: ax.set_xlim(0, 2 + gain), "Set them in the Panel"),
        (lambda ax, gain: label(ax, (0.5, gain / 2), "one") or label(ax, (0.5, 1), "two"), "overlap"),
    ],
)
def test_the_build_refuses_a_frame_that_a_reader_would_see_is_wrong(draw, advice):
    with pytest.raises((RuntimeError, ValueError), match=advice):
        explorer(draw).html()


def test_too_many_frames_are_refused_with_the_size_and_what_to_cut():
    controls = [Slider("gain", "Gain", 0, 4, count=101, default=2), Time("t", 1, count=50)]
    with pytest.raises(static.GridTooLargeError, match=r"= 5,050 frames.*Cut 'gain' to 30 values"):
        explorer(controls=controls)


def test_too_many_bytes_are_refused(monkeypatch):
    monkeypatch.setattr(static, "MAX_BYTES", 5_000)
    noise = np.random.default_rng(0)
    with pytest.raises(static.GridTooLargeError, match="Plot fewer points"):
        explorer(lambda ax, gain: ax.plot(*noise.random((2, 500))) and None).html()


def test_a_misnamed_argument_is_refused_with_the_calling_convention():
    with pytest.raises(ValueError, match="takes 'gian'.*one Axes for each panel"):
        explorer(lambda ax, gian: None)


def test_an_authors_text_stays_text():
    html = explorer(
        lambda ax, gain: {"<i>": f"{gain}<i>"}, [Choice("gain", "<i>", {"<i>a": 1, "<i>b": 2})]
    ).html()
    assert "<i>" not in html
    assert "&lt;i&gt;" in html


def test_two_figures_on_a_page_share_no_ids(in_build, shown):
    for _ in range(2):
        figure([PANEL], lambda ax: line(ax, 1), description="A line.")
    first, second = (set(re.findall(r' id="([^"]+)"', html)) for html in shown)
    assert first and second and not first & second


def test_the_build_notices_a_global_that_a_later_cell_rebinds(in_build, shown, monkeypatch):
    monkeypatch.setattr(explorer_module, "_shown", [])
    scale = 1
    explorer(lambda ax, gain: line(ax, scale * gain)).show()
    explorer_module.check_still_working()
    scale = 0.5
    with pytest.raises(RuntimeError, match="rebinds"):
        explorer_module.check_still_working()
