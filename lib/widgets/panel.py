"""One set of axes. Panels sit side by side on a wide screen and stack on a narrow one."""

from dataclasses import dataclass

WIDTH = 252.0
"""Points. At this width 9-point text is still 12 px on a phone."""


@dataclass(frozen=True)
class Panel:
    """Axes with fixed limits. With neither axis labelled it is a sketch: equal scales and no frame.

    The build refuses a curve that leaves the limits unless `crop` says that it is meant to.
    In Jupyter, where the model may have been changed, the limits grow to hold it.
    """

    xlim: tuple[float, float]
    ylim: tuple[float, float]
    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    xlog: bool = False
    ylog: bool = False
    equal: bool = False
    crop: bool = False
    height: float = 198.0
