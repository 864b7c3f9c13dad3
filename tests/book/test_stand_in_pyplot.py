"""The page's plots, read back as a person would: each point is measured against the tick labels."""

import importlib
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import is_color_like, same_color
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from tests.book.test_stand_ins import load

T = np.linspace(0, 3, 7)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return load("matplotlib", tmp_path_factory.mktemp("page")).__name__


@pytest.fixture
def plt(package):
    module = importlib.import_module(f"{package}.pyplot")
    yield module
    module.take_figures()


class Picture:
    def __init__(self, plt):
        [(svg, self.description)] = plt.take_figures()
        self.root = ElementTree.fromstring(svg)
        self.words = [text.text for text in self.root.findall("{*}text")]
        self.lines = self.root.findall("{*}g/{*}path[@class='line']")
        self.markers = self.root.findall("{*}g/{*}path[@class='markers']")
        self.frames = [
            {name: float(value) for name, value in frame.items()}
            for frame in self.root.findall("{*}clipPath/{*}rect")
        ]

    def labels(self, axis):
        return [text.text for text in self.root.findall(f"{{*}}text[@class='{axis}']")]

    def read(self, path, axis, log=False):
        """The values of a path's points along one axis."""
        places = [float(text.get(axis)) for text in self.root.findall(f"{{*}}text[@class='{axis}']")]
        added = sum(map(number, self.labels(f"{axis}-offset")))
        values = [number(label) + added for label in self.labels(axis)]
        assert 2 <= len(values) <= 9
        assert max(map(len, self.labels(axis))) <= 10
        slope, offset = np.polyfit(places, np.log(values) if log else values, 1)
        found = slope * pixels(path)[:, "xy".index(axis)] + offset
        return np.exp(found) if log else found


def number(label):
    label = re.sub("^10(?=[⁻⁰¹²³⁴-⁹])", "1e", label)
    return float(label.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")))


def pixels(path):
    return np.array(re.findall(r"[ML]([-\d.]+) ([-\d.]+)", path.get("d")), dtype=float)


def inside(points, frame):
    corner = np.array([frame["x"], frame["y"]])
    return ((corner < points) & (points < corner + [frame["width"], frame["height"]])).all()


@pytest.mark.parametrize("size", [1e-200, 1e-9, 3e-4, 0.07, 1, 25, 9e4, 1e9, 1e200])
@pytest.mark.parametrize("centre", [0, -3, 1000])
def test_points_lie_where_the_ticks_say(plt, size, centre):
    x, y = size * (T + centre), size * (np.sin(3 * T) + centre)
    plt.plot(x, y, "o-")
    picture = Picture(plt)
    for path in (*picture.lines, *picture.markers):
        assert_allclose(picture.read(path, "x"), x, rtol=0, atol=size / 1000)
        assert_allclose(picture.read(path, "y"), y, rtol=0, atol=size / 1000)
        assert inside(pixels(path), picture.frames[0])


@pytest.mark.parametrize("call", ["semilogx", "semilogy", "loglog"])
@pytest.mark.parametrize("decades", [0.01, 0.6, 1, 2.5, 16, 200])
def test_log_scales(plt, call, decades):
    x, y = 3 * np.logspace(0, decades, 5), 0.7 * np.logspace(0, -decades, 5)
    getattr(plt, call)(x, y)
    picture = Picture(plt)
    for axis, values, log in (("x", x, call != "semilogy"), ("y", y, call != "semilogx")):
        measure = np.log if log else np.asarray
        found = picture.read(picture.lines[0], axis, log)
        assert_allclose(measure(found), measure(values), atol=np.ptp(measure(values)) / 1000)


def test_a_tiny_drift_is_labelled_from_an_offset(plt):
    plt.plot(T, 9.81 + 1e-9 * T)
    picture = Picture(plt)
    assert "+9.81" in picture.words
    assert_allclose(picture.read(picture.lines[0], "y") - 9.81, 1e-9 * T, atol=1e-12)


@pytest.mark.parametrize("value", [0, -5, 1e-12, 3e8])
def test_constant_data_lie_within_the_frame(plt, value):
    plt.plot([value] * 3)
    picture = Picture(plt)
    assert inside(pixels(picture.lines[0]), picture.frames[0])
    assert_allclose(picture.read(picture.lines[0], "y"), value, rtol=1e-4, atol=0 if value else 1e-5)


@pytest.mark.parametrize("gap", [np.nan, np.inf, 0, -1])
def test_a_value_with_no_place_leaves_a_gap(plt, gap):
    plt.semilogy([1, 2, gap, 4, 5])
    picture = Picture(plt)
    assert re.findall("[ML]", picture.lines[0].get("d")) == list("MLML")
    assert_allclose(picture.read(picture.lines[0], "x"), [0, 1, 3, 4], atol=1e-3)


@pytest.mark.parametrize("values", [[], [np.nan] * 2])
def test_nothing_to_show_is_said(plt, values):
    plt.plot(values)
    assert "no values to show" in Picture(plt).description


@pytest.mark.parametrize(
    "arguments",
    [
        (T**2,),
        (np.outer(T, [1, -2]), "k:"),
        (T, np.outer(T, [1, -2, 3])),
        (np.outer(T, [1, 2]), T, "C2-."),
        (T, T, "r--", T, -T, T**2, "b"),
        (T, T[:, None], "orange"),
    ],
)
def test_arguments_mean_what_they_do_in_matplotlib(plt, arguments):
    plt.plot(*arguments)
    picture = Picture(plt)
    for path, line in zip(picture.lines, Figure().subplots().plot(*arguments), strict=True):
        assert_allclose(
            np.transpose([picture.read(path, axis) for axis in "xy"]), line.get_xydata(), atol=2e-3
        )
        assert same_color(path.get("stroke"), line.get_color())
        assert (path.get("stroke-dasharray") != "none") == line.is_dashed()


def test_every_colour_name_is_one_of_matplotlibs(package):
    style = importlib.import_module(f"{package}._style")
    assert all(map(is_color_like, [*style.NAMED_COLOURS, *style.SHORT_COLOURS]))


def test_scatter_and_reference_lines(plt):
    plt.scatter(T, T**2, s=9, c="k")
    plt.axhline(-4, color="0.5", ls="--")
    plt.axvline(1)
    picture = Picture(plt)
    (level, upright), [frame] = picture.lines, picture.frames
    assert_allclose(picture.read(picture.markers[0], "y"), T**2, atol=2e-3)
    assert_allclose([picture.read(level, "y"), picture.read(upright, "x")], [[-4, -4], [1, 1]], atol=2e-3)
    assert np.ptp(pixels(level)[:, 0]) == frame["width"]
    assert inside(pixels(level).mean(axis=0), frame)


def test_limits_keep_the_slope_of_a_line_that_runs_far_outside(plt):
    plt.plot([0, 1e30], [0, 2e30])
    plt.xlim(0, 1)
    plt.ylim([3, -1])
    picture = Picture(plt)
    [line] = picture.lines
    assert (picture.labels("x")[-1], number(picture.labels("y")[0])) == ("1.0", -1)
    assert_allclose(picture.read(line, "y"), 2 * picture.read(line, "x"), atol=0.01)
    assert np.abs(pixels(line)).max() < 1e5
    assert pixels(line)[1, 1] > pixels(line)[0, 1]


def test_equal_axes_draw_a_square_square(plt):
    plt.plot([0, 2, 2, 0], [5, 5, 7, 7])
    plt.axis("equal")
    picture = Picture(plt)
    width, height = np.ptp(pixels(picture.lines[0]), axis=0)
    assert width == pytest.approx(height, abs=0.02)
    assert inside(pixels(picture.lines[0]), picture.frames[0])


def test_subplots_are_stacked_and_can_share_an_axis(plt):
    figure, (first, second) = plt.subplots(1, 2, sharex=True, figsize=(8, 3))
    first.plot([0, 1], [0, 1], label="angle")
    second.plot([1, 2], [0, 50])
    second.set(xlabel="t (s)", ylabel="torque", title="Input")
    figure.tight_layout()
    picture = Picture(plt)
    (upper, lower), (a, b) = picture.frames, map(pixels, picture.lines)
    assert upper["y"] + upper["height"] < lower["y"]
    assert inside(a, upper) and inside(b, lower)
    assert a[1, 0] == b[0, 0]
    assert picture.description == (
        "2 plots: 1 curve (angle) of y from 0 to 1 against x from 0 to 1; "
        "“Input”, 1 curve of torque from 0 to 50 against t (s) from 1 to 2."
    )


def test_labels_stay_text(plt):
    words = '</text><b a="1">&amp;'
    plt.plot(T, label=words)
    plt.title(words + "\0")
    plt.xlabel(words)
    plt.ylabel(r"$\dot\theta_1$ (s$^{-1}$)")
    plt.legend(loc="best")
    picture = Picture(plt)
    assert picture.words.count(words) == 3
    assert "θ\u0307₁ (s⁻¹)" in picture.words


def test_each_figure_is_taken_once_and_keeps_its_data(plt):
    y = np.array([1.0, 2.0])
    for finish in (plt.show, plt.close, plt.figure, plt.figure):
        plt.plot(y)
        finish()
        y += 1
    assert [re.search(r"from (\d)", text)[1] for _, text in plt.take_figures()] == ["1", "3", "4"]
    assert plt.take_figures() == []


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda plt: plt.plot(T, np.ones((2, 7))), ValueError, "same first dimension"),
        (lambda plt: plt.plot(np.ones(100_001)), ValueError, "100,000 points"),
        (lambda plt: [plt.figure() for _ in range(21)], ValueError, "20 figures"),
        (lambda plt: plt.subplots(13), ValueError, "12 axes"),
        (lambda plt: plt.plot(1j * T), TypeError, "complex"),
        (lambda plt: plt.xlim(0, np.nan), ValueError, "NaN"),
        (lambda plt: plt.plot(T, drawstyle="steps"), ImportError, "needs the notebook"),
        (lambda plt: plt.plot(T, color='red" x="'), ImportError, "needs the notebook"),
        (lambda plt: plt.scatter(T, T, c=T), ImportError, "needs the notebook"),
        (lambda plt: plt.yscale("symlog"), ImportError, "needs the notebook"),
        (lambda plt: plt.subplots(subplot_kw={"projection": "3d"}), ImportError, "needs the notebook"),
    ],
)
def test_refusals(plt, call, error, words):
    with pytest.raises(error, match=words):
        call(plt)
