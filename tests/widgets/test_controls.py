import numpy as np
import pytest

from lib.widgets import Choice, Slider


def test_a_linear_slider_stops_exactly_on_round_values():
    slider = Slider("a", "Gain a", -0.3, 0.3, count=7, default=0.1, unit="N·m")
    assert slider.values == [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]
    assert (slider.default, slider.texts[0]) == (0.1, "−0.3 N·m")


def test_a_log_slider_has_equal_ratios():
    assert Slider("h", "Step h", 1e-3, 1, count=4, default=0.01, log=True).values == [0.001, 0.01, 0.1, 1]


@pytest.mark.parametrize("log", [False, True])
def test_jupyter_keeps_the_stops_of_the_page_and_adds_more(log):
    slider = Slider("a", "a", 1, 16, count=6, default=16, log=log)
    assert np.allclose(slider.refined().values[::4], slider.values)
    assert (len(slider.refined().values), slider.refined().default) == (21, 16)


def test_close_stops_are_told_apart():
    assert len(set(Slider("a", "a", 1, 1.001, count=11, default=1).texts)) == 11


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: Slider("a", "a", 0, 1, count=5, default=0.3), "nearest is 0.25"),
        (lambda: Slider("a", "a", 1, 0, count=5, default=0), "low < high"),
        (lambda: Slider("a", "a", 0, 1, count=5, default=1, log=True), "low > 0"),
        (lambda: Slider("a", "a", 0, 1, count=10**9, default=1), "2 to 1000"),
        (lambda: Choice("c", "c", ["only"]), "at least two"),
        (lambda: Choice("c", "c", ["x", "y"], default="z"), "no option 'z'"),
    ],
)
def test_a_bad_control_says_what_to_change(make, advice):
    with pytest.raises(ValueError, match=advice):
        make()
