"""Explorers, figures and questions: defined once, live in Jupyter and working in the static page."""

from lib.widgets import machines, solids, style
from lib.widgets.controls import Choice, Slider, Time, Toggle
from lib.widgets.drawing import arrow, between, label, linkage, plot_signal
from lib.widgets.explorer import Explorer, figure
from lib.widgets.handles import Handle
from lib.widgets.panel import Panel
from lib.widgets.questions import Option, multiple_choice, numeric_question

__all__ = [
    "Choice",
    "Explorer",
    "Handle",
    "Option",
    "Panel",
    "Slider",
    "Time",
    "Toggle",
    "arrow",
    "between",
    "figure",
    "label",
    "linkage",
    "machines",
    "multiple_choice",
    "numeric_question",
    "plot_signal",
    "solids",
    "style",
]
