"""What the page paints, against matplotlib's own SVG and Python's own formatting."""

import io

import matplotlib.image
import numpy as np
import pytest
from matplotlib.patches import Circle

from lib import host
from lib.widgets import Explorer, Panel, Slider, arrow, figure, label, linkage, machines, solids, style

X = np.linspace(0.1, 0.9, 9)


def lines(ax, a):
    ax.plot(X, a * X, **style.LINEAR, marker="s", markevery=[round(4 * a), -1], markerfacecolor="none")
    ax.plot(X, 0.9 - a * X**2, **style.SECOND, drawstyle="steps-post", alpha=0.5, linewidth=4)
    ax.plot(X, np.where(X[4] == X, np.nan, 3 * a * X), "^-", color=style.RED, markersize=9)
    ax.plot(0.5, 0.6 * a, "o", color=style.GREEN, markersize=14, alpha=0.5)
    ax.plot(X, np.column_stack([X, X**2]) / 2)
    ax.axhline(a / 3, **style.GUIDE)
    ax.axvline(a, color=style.INK, linewidth=3)


def changed_afterwards(ax, a):
    (line,) = ax.plot(X, a * X, color=style.BLUE)
    if a != 0.75:
        line.set_linewidth(12)
    ax.plot(X, 1 - a * X, color=style.BLUE)[0].set_linestyle("--" if a == 0.75 else "-")


def areas(ax, a):
    ax.fill([0.1, a, 0.5], [0.1, 0.2, 0.9], color=style.GREY, alpha=0.4, linewidth=0)
    ax.fill([0.6, 0.9, 0.9], [0.6, 0.6, a], facecolor="none", edgecolor=style.RED, linewidth=3, alpha=0.5)
    ax.fill_between(X, 0.1, a * X / 2, color=style.TEAL, alpha=0.5)
    ax.bar([0.2, 0.4], [a / 2, 0.3], 0.1, color=style.PINK)
    ax.scatter(X, 1 - X * a, 60 * X, color=style.OLIVE)
    ax.add_patch(Circle((0.3, a), 0.1, hatch="//", fill=False))


def words(ax, a):
    label(ax, (a, 0.8), "right of it", style.RED, (-4, 4))
    label(ax, (0.2, a / 2), r"$\dot q_1^2$", style.BLUE)
    ax.text(0.5, 0.1, "turned", rotation=40)
    arrow(ax, (0.2, 0.1), (a, 0.5), bend=0.3)


def bodies(ax, a):
    machines.pendulum(ax, a, length=0.4, pivot=(0.2, 0.9), **style.NONLINEAR)
    linkage(ax, [(0.1, 0.2), (0.3, a / 2)])
    solids.brick(ax, np.eye(3), [0.2, 0.2, a / 4], (0, 0.8, 0.5), reach=0.1)


def pixels(page):
    return matplotlib.image.imread(io.BytesIO(page.locator("svg.tr-plot").screenshot()))[..., :3]


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("draw", [lines, changed_afterwards, areas, words, bodies])
def test_a_frame_looks_as_matplotlib_draws_it(alone, shown, in_build, draw, log):
    panel = Panel((0, 1), (0.05, 1.1), "x", "y", ylog=log, crop=True)
    slider = Slider("a", "a", 0.5, 1, count=3, default=0.5, refine=1)
    page = alone(Explorer([panel], [slider], draw, description="Marks.").html())
    page.get_by_label("a", exact=True).fill("1")
    figure([panel], lambda ax: draw(ax, 0.75), description="Marks.")
    for tab in (page, peer := alone(shown[0])):
        tab.add_style_tag(
            content=".tr-stage { position: fixed; inset: 0 auto auto 0; width: 504px; background: white }"
        )
    assert (np.abs(pixels(page) - pixels(peer)).max(axis=2) > 0.4).sum() < 60


def test_numbers_are_written_as_python_writes_them(new_page):
    rng = np.random.default_rng(0)
    values = [0, -1e-9, 0.125, 0.375, 2.5, 3.5, -0.5, 2.675, 999.5, 99.96, 1e5, 1e-4, 9.9996e-5, 1234567.891]
    values += (rng.standard_normal(200) * 10.0 ** rng.integers(-12, 9, 200)).tolist()
    specs = ["z.0f", "+z.2f", "z,.1f", "z.0%", "z.1%", "z.0e", "z.2e", "zg", "z.1g", "z.3g", "z#.3g"]
    cases = [(float(value), spec) for value in values for spec in specs]
    script = f"(cases) => {{ {host.asset('numbers.js')}; return cases.map((pair) => written(...pair)); }}"
    wanted = [format(*case).removesuffix(".").replace("-", "−") for case in cases]
    assert new_page().evaluate(script, cases) == wanted
