"""Explorers, figures and questions: defined once, live in Jupyter and working in the static page."""

from lib.widgets import solids, style
from lib.widgets.controls import Choice, Slider, Time, Toggle
from lib.widgets.drawing import arrow, label, linkage, plot_signal
from lib.widgets.explorer import Explorer, figure
from lib.widgets.panel import Panel
from lib.widgets.questions import Option, multiple_choice, numeric_question

__all__ = [
    "Choice",
    "Explorer",
    "Option",
    "Panel",
    "Slider",
    "Time",
    "Toggle",
    "arrow",
    "figure",
    "label",
    "linkage",
    "multiple_choice",
    "numeric_question",
    "plot_signal",
    "solids",
    "style",
]
