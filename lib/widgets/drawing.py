"""The marks that lessons keep making: a direct label, an arrow, a chain of links, a typed signal."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib import Array
from lib.identify.signals import Signal
from lib.widgets import style


def between(samples: ArrayLike, index: float) -> Array:
    """`samples[index]` for an index that need not be whole, such as t / h: the cubic through the nearest four.

    It lets a stepped motion (n, …) play smoothly. It is wrong across a jump in the samples.
    """
    samples = np.asarray(samples)
    index = min(max(index, 0), len(samples) - 1)
    first = max(0, min(int(index) - 1, len(samples) - 4))
    near = range(first, min(first + 4, len(samples)))
    weights = [math.prod((index - k) / (n - k) for k in near if k != n) for n in near]
    return (samples[first : first + 4].T @ weights).T


def label(
    ax: Axes, point: Any, text: str, color: str = style.INK, offset: tuple[float, float] = (4, 4)
) -> None:
    """Write `text` beside the data point (x, y), `offset` points away and aligned so as not to cover it."""
    ha = ("right", "center", "left")[int(np.sign(offset[0])) + 1]
    va = ("top", "center", "bottom")[int(np.sign(offset[1])) + 1]
    ax.annotate(
        text,
        tuple(point),
        offset,
        textcoords="offset points",
        color=color,
        ha=ha,
        va=va,
        annotation_clip=False,
    )


def arrow(ax: Axes, start: Any, end: Any, color: str = style.INK, bend: float = 0.0, **props: Any) -> None:
    """An arrow between two data points; a positive `bend` curves it anticlockwise."""
    shape = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "connectionstyle": f"arc3,rad={bend}"}
    ax.annotate("", tuple(end), tuple(start), arrowprops={**shape, "color": color, "linewidth": 1.3, **props})


def linkage(ax: Axes, joints: ArrayLike, color: str = style.INK, **props: Any) -> None:
    """A chain of links through `joints`, shape (k, 2), with a dot at each."""
    x, y = np.asarray(joints).T
    ax.plot(x, y, **{"color": color, "linewidth": 2.6, "marker": "o", "solid_capstyle": "round", **props})


def plot_signal(ax: Axes, x: ArrayLike | Signal, signal: Signal, **props: Any) -> None:
    """Plot `signal` against `x` in the line style of its type, with its name and mark in the panel's key.

    Pass `color` to tell apart signals of one type. The line style and the mark cannot be overridden.
    """
    kind = style.SIGNALS[type(signal)]
    ax.plot(
        x.values if isinstance(x, Signal) else x,
        signal.values,
        **{"color": kind["color"], **props},
        linestyle=kind["linestyle"],
        label=f"{signal.name} [{signal.mark}]",
    )
