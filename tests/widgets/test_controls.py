import numpy as np
import pytest

from lib.widgets import Choice, Slider, Time


def test_a_linear_slider_stops_exactly_on_round_values():
    slider = Slider("a", "Gain a", -0.3, 0.3, count=7, default=0.1, unit="N·m")
    assert slider.values == [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]
    assert (slider.default, slider.texts[0]) == (0.1, "−0.3 N·m")


def test_a_log_slider_has_equal_ratios():
    assert Slider("h", "Step h", 1e-3, 1, count=4, default=0.01, log=True).values == [0.001, 0.01, 0.1, 1]


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("count", [2, 6, 49, 200])
def test_a_slider_has_fifty_positions_and_its_stops_are_among_them(log, count):
    slider = Slider("a", "a", 1, 16, count=count, default=16, log=log)
    track = slider.track()
    assert len(set(track.texts)) == len(track.values) >= 50
    assert [track.values[stop] for stop in track.stops] == slider.values
    assert track.values[track.default] == 16 and (np.diff(track.values) > 0).all()


def test_the_positions_are_round_numbers_where_they_can_be():
    assert Slider("v", "v", 0, 60, count=13, default=40).track().values == list(range(61))
    assert Slider("v", "v", 0, 3, count=4, default=1).track().texts[:3] == ["0.00", "0.05", "0.10"]


def test_a_log_slider_is_at_the_value_that_is_written_beside_it():
    track = Slider("h", "h", 1e-3, 1, count=4, default=0.01, log=True).track()
    assert [float(text) for text in track.texts] == track.values


def test_whole_numbers_keep_their_stops():
    assert Slider("n", "n", 1, 8, count=4, default=1, log=True, refine=1).track().values == [1, 2, 4, 8]
    assert Slider("n", "n", 4, 8, count=3, default=4, refine=2).track().values == [4, 5, 6, 7, 8]


@pytest.mark.parametrize("seconds", [1, 2.5, 8])
def test_time_has_a_position_for_every_picture_of_play(seconds):
    assert len(Time("t", 0.2967, count=12, seconds=seconds).track().values) > 60 * seconds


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
