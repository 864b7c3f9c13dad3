import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from lib import host
from lib.identify.signals import Diagnostic
from lib.widgets import plot_signal, style

COLOURS = re.findall(r"--tr-(\w+): (#\w{6})", host.asset("widgets.css"))
LIGHT, DARK = dict(COLOURS[: len(style.PALETTE)]), dict(COLOURS[len(style.PALETTE) :])


def luminance(colour):
    rgb = np.array(to_rgb(colour))
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]


def test_the_style_sheet_has_the_palette_and_a_dark_twin_of_each_colour():
    assert LIGHT == style.PALETTE
    assert DARK.keys() == LIGHT.keys()


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])
def test_every_ink_is_legible_as_text(theme):
    for name in theme.keys() - {"paper", "faint"}:
        low, high = sorted([luminance(theme[name]), luminance(theme["paper"])])
        assert (high + 0.05) / (low + 0.05) >= 4.5, name


def test_a_signal_keeps_the_line_and_mark_of_its_type_in_any_colour():
    assert len({line["linestyle"] for line in style.SIGNALS.values()}) == 4
    ax = Figure().add_subplot()
    plot_signal(ax, [0, 1], Diagnostic("gravity", [0, 1], "N·m"), color=style.TEAL)
    assert (ax.lines[0].get_linestyle(), ax.lines[0].get_label()) == (":", "gravity [Oracle diagnostic]")
