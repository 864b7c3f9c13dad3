"""Simple line plots, with the same calls as matplotlib's pyplot."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._figure import Axes, Figure
from ._svg import Drawing
from ._words import description

__all__ = [
    "axhline", "axis", "axvline", "close", "figure", "gca", "gcf", "grid", "legend", "loglog", "plot", "scatter",
    "semilogx", "semilogy", "show", "subplot", "subplots", "suptitle", "tight_layout", "title", "xlabel", "xlim",
    "xscale", "ylabel", "ylim", "yscale",
]  # fmt: skip

MAX_FIGURES = 20
"""In one run."""

_figures: list[Figure] = []
_open: list[Figure] = []
"""Those that have not been shown. The last is the current one."""


def take_figures() -> list[tuple[str, str]]:
    """For the page: the SVG and the description of each figure, all of which are then forgotten."""
    taken = [each for each in _figures if each.axes]
    _figures.clear()
    _open.clear()
    return [(Drawing(each).svg(), description(each)) for each in taken]


def figure(num: Any = None, figsize: Any = None, **_layout: Any) -> Figure:
    """A new figure, or the open one with this number or name. The page chooses its size."""
    chosen = next((each for each in _open if num in (each, each.name)), None)
    if chosen:
        _open.remove(chosen)
    elif len(_figures) == MAX_FIGURES:
        raise ValueError(f"One run here draws {MAX_FIGURES} figures at most. Put several curves in each.")
    else:
        highest = max((each.name for each in _open if isinstance(each.name, int)), default=0)
        _figures.append(chosen := Figure(highest + 1 if num is None else num))
    _open.append(chosen)
    return chosen


def gcf() -> Figure:
    return _open[-1] if _open else figure()


def gca() -> Axes:
    return gcf().gca()


def subplot(*place: int, **settings: Any) -> Axes:
    return gcf().add_subplot(*place, **settings)


def subplots(
    nrows: int = 1,
    ncols: int = 1,
    *,
    sharex: bool | str = False,
    sharey: bool | str = False,
    squeeze: bool = True,
    subplot_kw: dict[str, Any] | None = None,
    num: Any = None,
    **_layout: Any,
) -> tuple[Figure, Any]:
    """A figure and an array of axes, which are drawn one under another."""
    made = figure(num)
    axes: Any = np.empty((nrows, ncols), dtype=object)
    for row, column in np.ndindex(nrows, ncols):
        axes[row, column] = made.add_subplot(nrows, ncols, row * ncols + column + 1)
        partners = {True: (0, 0), "all": (0, 0), "row": (row, 0), "col": (0, column)}
        axes[row, column].x = axes[partners.get(sharex, (row, column))].x
        axes[row, column].y = axes[partners.get(sharey, (row, column))].y
        made.add_subplot(nrows, ncols, row * ncols + column + 1, **(subplot_kw or {}))
    return made, axes.squeeze()[()] if squeeze else axes


def suptitle(t: Any, **font: Any) -> None:
    gcf().suptitle(t, **font)


def tight_layout(**_padding: Any) -> None:
    """The layout is always tight."""


def show(block: bool | None = None) -> None:
    """As in a notebook, the next plot starts a new figure."""
    _open.clear()


def close(fig: Any = None) -> None:
    """Discards the current figure, a given one or "all", unless it has been shown."""
    for each in _open[-1:] if fig is None else [each for each in _open if fig in ("all", each, each.name)]:
        _open.remove(each)
        _figures.remove(each)


def _on_current_axes(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **keywords: method(gca(), *arguments, **keywords)


plot = _on_current_axes(Axes.plot)
semilogx = _on_current_axes(Axes.semilogx)
semilogy = _on_current_axes(Axes.semilogy)
loglog = _on_current_axes(Axes.loglog)
scatter = _on_current_axes(Axes.scatter)
axhline = _on_current_axes(Axes.axhline)
axvline = _on_current_axes(Axes.axvline)
axis = _on_current_axes(Axes.axis)
grid = _on_current_axes(Axes.grid)
legend = _on_current_axes(Axes.legend)
title = _on_current_axes(Axes.set_title)
xlabel = _on_current_axes(Axes.set_xlabel)
ylabel = _on_current_axes(Axes.set_ylabel)
xlim = _on_current_axes(Axes.set_xlim)
ylim = _on_current_axes(Axes.set_ylim)
xscale = _on_current_axes(Axes.set_xscale)
yscale = _on_current_axes(Axes.set_yscale)
