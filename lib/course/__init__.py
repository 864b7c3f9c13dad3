"""Exercises, their checkers, and checks of what a lesson says. It needs only NumPy."""

from lib.course.checkers import FunctionAnswer, ValueAnswer
from lib.course.claims import expect, expect_close
from lib.course.exercise import Data, Exercise, Slip
from lib.course.practice import answer_box, check, exercise_data

__all__ = [
    "Data",
    "Exercise",
    "FunctionAnswer",
    "Slip",
    "ValueAnswer",
    "answer_box",
    "check",
    "exercise_data",
    "expect",
    "expect_close",
]
