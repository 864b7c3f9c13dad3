import re

import numpy as np
import pytest

from lib.widgets import Choice, Explorer, Handle, Panel, Slider, Time, Toggle, between, figure, label, static

PANEL = Panel((0, 1), (0, 4), "t", "y")
GAIN = Slider("gain", "Gain", 0, 4, count=5, default=2)


def line(ax, gain):
    ax.plot([0, 1], [0, gain])
    return {"End": f"{gain:g} m"}


def explorer(draw=line, controls=(GAIN,), **options):
    return Explorer([PANEL], controls, draw, description="A line.", **options)


def counting_explorer(capsys):
    """An explorer, and a function that gives the gains that it has been solved for."""

    def solve(gain):
        print(gain)
        return gain

    def draw(ax, run, t):
        ax.plot([0, t], [0, run * t])

    counting = explorer(draw, [Time("t", 1, count=6), GAIN], simulate=solve)
    return counting, lambda: [float(gain) for gain in capsys.readouterr().out.split()]


def slots(live, **values):
    """What Jupyter shows at these values of the controls, or its error."""
    answer = live.answer(
        [[t.values.index(values.get(t.control.name, t.control.default)) for t in live.tracks]]
    )
    (frame,) = answer["frames"]
    return frame if isinstance(frame, str) else str([answer["shapes"][answer["marks"][i][0]] for i in frame])


def test_the_page_solves_once_for_each_setting_however_many_moments(capsys):
    counting, solved = counting_explorer(capsys)
    counting.html()
    gains = solved()
    assert gains[:5] == [0, 1, 2, 3, 4] and len(set(gains)) == len(gains) < 10


def test_jupyter_solves_once_through_an_animation_and_on_returning_to_a_setting(capsys):
    counting, solved = counting_explorer(capsys)
    live = counting.widget()
    live.answer([[moment, live.tracks[1].default] for moment in range(50)])
    slots(live, gain=0.25)
    slots(live)
    assert solved() == [2, 0.25]


def test_choices_and_toggles_reach_draw_as_their_values():
    controls = [Choice("gain", "Gain", {"low": 1, "high": 3}), Toggle("halve", "Halve")]
    live = explorer(lambda ax, gain, halve: line(ax, gain / (1 + halve)), controls).widget()
    assert "1.5 m" in slots(live, gain=3, halve=True)


def fails_at_three(ax, gain):
    return line(ax, gain) | {"Ratio": f"{1 / (gain - 3):g}"}


def test_jupyter_shows_an_exception_in_place_and_recovers():
    live = explorer(fails_at_three).widget()
    default = slots(live)
    assert "ZeroDivisionError" in slots(live, gain=3) and "fails_at_three" in slots(live, gain=3)
    assert slots(live) == default


def test_a_live_explorer_shows_one_model_whatever_changes_later():
    scale, heights = 1, np.array([3.0])

    def draw(ax, result, height):
        return line(ax, scale * result + height[0])

    controls = [GAIN, Choice("height", "Height", {"high": heights, "low": [0]})]
    live = explorer(draw, controls, simulate=lambda gain: scale * gain).widget()
    scale, heights[0] = 10, 100
    assert "5 m" in slots(live, gain=2) and "4 m" in slots(live, gain=1)


@pytest.mark.parametrize("log", [False, True])
def test_live_axes_grow_to_hold_a_curve_and_the_browser_is_told(log):
    panel, handle = Panel((0, 1), (1, 4), "t", "y", ylog=log), Handle(0, lambda gain: (1, 1 + 5 * gain))

    def draw(ax, gain):
        ax.plot([0, 1], [1, 1 + 5 * gain], color="red")

    slider = Slider("gain", "Gain", 0, 4, count=5, default=0)
    live = Explorer([panel], [slider], draw, handles=[handle], description="A line.").widget()
    assert "backgrounds" not in live.answer([[1]], growths=0)
    answer = live.answer([[len(live.tracks[0].values) - 1]], growths=0)
    low, high = live.scene.canvases[0].ax.get_ylim()
    assert low == pytest.approx(1) and 21 < high < 40
    assert answer["backgrounds"] != live.opening["answer"]["backgrounds"]
    assert 0 < answer["handles"][0]["places"][-1][1] < 0.3


def test_a_figure_in_jupyter_grows_too_unless_it_crops(shown):
    for crop in (False, True):
        figure([Panel((0, 1), (0, 4), "t", "y", crop=crop)], lambda ax: line(ax, 50), description="A line.")
    assert [">50<" in html for html in shown] == [True, False]


@pytest.mark.parametrize(
    ("handle", "advice"),
    [
        (Handle(0, lambda gian: (0, 0)), "only controls"),
        (Handle(0, lambda: (0, 0)), "one or two sliders"),
        (Handle(1, lambda gain: (0, gain)), "from 0 to 0"),
    ],
)
def test_a_bad_handle_says_what_to_change(handle, advice):
    with pytest.raises(ValueError, match=advice):
        explorer(handles=[handle]).html()


def test_between_follows_a_cubic_and_keeps_its_samples():
    def cubic(k):
        return np.stack([k**3 - 4 * k, 2 - k**2], axis=-1)

    for index in (0, 0.3, 2, 3.75, 5.5, 6):
        assert between(cubic(np.arange(7.0)), index) == pytest.approx(cubic(index))
    assert between([1, 3], 0.25) == 1.5


@pytest.mark.parametrize(
    ("draw", "advice"),
    [
        (fails_at_three, "at gain = 3.00. ZeroDivisionError"),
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
