"""Sliders, Play, handles, links and full screen, on an explorer whose picture is known in closed form."""

import numpy as np
import pytest
from playwright.sync_api import expect

from lib.widgets import Choice, Explorer, Handle, Panel, Slider, Time, style

PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def markup():
    def draw(plane, clock, far, x, y, t, side):
        plane.plot(x, y, "o", color=style.RED)
        clock.plot(t, np.sin(t), "o", color=style.RED)
        far.plot(side, 0, "o", color=style.RED)

    return Explorer(
        [
            Panel((-1, 11), (-1, 11), "x", "y"),
            Panel((0, 2), (0, 1), "t", "s"),
            Panel((-2, 2), (-1, 1), "a", "b"),
        ],
        [
            Slider("x", "Across", 0, 10, count=3, default=5, unit="m"),
            Slider("y", "Up", 0, 10, count=3, default=5, unit="m"),
            Choice("side", "Side", {"left": -1, "<b>right & far": 1}),
            Time("t", 2, count=5, default=1.5, seconds=2),
        ],
        draw,
        handles=[Handle(0, lambda x, y: (x, y))],
        description="A point.",
    ).html()


def value(page, name):
    return float(page.get_by_label(name).get_attribute("aria-valuetext").split()[0])


def centre(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def test_the_first_play_starts_at_the_beginning_and_shows_every_picture(alone, markup):
    page = alone(markup)
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    page.get_by_role("button", name="Play").click()
    times = []
    for _ in range(50):
        page.clock.run_for(20)
        times.append(value(page, "Time t"))
    assert times[0] < 0.03 and len(set(times)) == 50 and times[-1] == pytest.approx(1, abs=0.05)


def test_play_resumes_after_a_pause_and_reset_stops_and_rewinds_it(alone, markup):
    page = alone(markup)
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    button = page.locator(".tr-play")
    for action, wait, time in [(button, 500, 0.5), (button, 900, 0.5), (button, 500, 1.0)]:
        action.click()
        page.clock.run_for(wait)
        assert value(page, "Time t") == pytest.approx(time, abs=0.08)
    page.get_by_role("button", name="Reset").click()
    page.clock.run_for(300)
    assert (value(page, "Time t"), button.inner_text()) == (1.5, "Play")
    button.click()
    page.clock.run_for(200)
    assert value(page, "Time t") < 0.25
    page.clock.run_for(3000)
    assert (value(page, "Time t"), button.inner_text()) == (2, "Play")


def test_a_slider_follows_the_hand_and_lands_on_a_stop_that_is_near(alone, markup):
    page = alone(markup)
    start, seen = centre(page.get_by_label("Across")), set()
    page.mouse.move(*start)
    page.mouse.down()
    for shift in [*range(-140, 140, 2), 4]:
        page.mouse.move(start[0] + shift, start[1])
        seen.add(value(page, "Across"))
    assert len(seen) > 50 and value(page, "Across") > 5
    page.mouse.up()
    assert value(page, "Across") == 5
    page.get_by_label("Across").press("ArrowRight")
    assert value(page, "Across") == 5.2
    page.get_by_label("Across").press("PageUp")
    assert value(page, "Across") == 10


def test_a_handle_sits_on_its_point_and_drags_both_sliders(alone, markup):
    page = alone(markup)
    dot, ring = page.locator("[data-slot] path").first, page.locator(".tr-handle")
    start = centre(ring)
    assert start == pytest.approx(centre(dot), abs=1)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*(start + [60, 45]), steps=4)
    page.mouse.up()
    assert centre(dot) == pytest.approx(start + [60, 45], abs=4)
    assert value(page, "Across") > 6 and value(page, "Up") < 4


def test_a_finger_drags_a_handle_without_scrolling(alone, markup):
    page = alone(markup, **PHONE)
    touch, (x, y) = page.context.new_cdp_session(page), centre(page.locator(".tr-handle"))
    for kind, points in [("Start", [y]), *(("Move", [y - k]) for k in (20, 40, 60)), ("End", [])]:
        touches = [{"x": x, "y": height} for height in points]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    assert value(page, "Up") > 7 and page.evaluate("scrollY") == 0


def test_on_a_phone_a_control_brings_its_panel_into_view(alone, markup):
    page = alone(markup, **PHONE)
    far = page.locator(".tr-stage").last
    expect(far).not_to_be_in_viewport(ratio=0.5)
    page.get_by_label("Side").select_option(index=1)
    expect(far).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Side")).to_be_in_viewport(ratio=1)


def test_a_link_carries_the_setting(alone, markup):
    page = alone(markup)
    page.get_by_label("Across").fill("12")
    page.get_by_label("Side").select_option(index=1)
    page.get_by_role("button", name="Link").click()
    page.wait_for_url("**#explorer-1")
    other = alone(markup, page.url[page.url.index("?") :])
    assert (value(other, "Across"), other.get_by_label("Side").input_value()) == (2.4, "1")
    assert other.locator(".tr-panels").inner_html() == page.locator(".tr-panels").inner_html()


def test_a_link_with_other_values_gets_the_nearest_or_the_default(alone, markup):
    page = alone(markup, "?link=1&set.x=7.29&set.y=<b>&set.side=3&set.t=99#explorer-1")
    assert [value(page, name) for name in ("Across", "Up", "Time t")] == [7.2, 5, 2]
    assert page.get_by_label("Side").input_value() == "0"


def test_full_screen_enlarges_the_panels_and_shows_everything(alone, markup):
    page = alone(f'<div style="width: 700px">{markup}</div>', viewport={"width": 1600, "height": 900})
    before = page.locator(".tr-stage").first.bounding_box()["width"]
    page.get_by_role("button", name="Full screen").click()
    leave = page.get_by_role("button", name="Leave full screen")
    expect(leave).to_be_visible()
    assert page.locator(".tr-stage").first.bounding_box()["width"] > 1.3 * before
    for part in page.locator(".tr-stage, .tr-controls, .tr-description[id]").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    leave.click()
    page.wait_for_function("!document.fullscreenElement")
