"""What the build prepares for the page's Python."""

import pytest

from lib.course import Exercise, FunctionAnswer, Slip
from tangents.book.exercises import freezing, runtime


def exercise(solution="def apply(f): return f(1)", cases=((abs,), (float,), (int,))):
    return Exercise(
        **{"id": "apply", "title": "T", "kind": "code", "difficulty": 1, "minutes": 1, "statement": "S"},
        **{
            "solution": "S",
            "starter": "apply = None",
            "solution_code": solution,
            "slips": [Slip("1", "2", "")],
        },
        answer=FunctionAnswer("apply", lambda f: f(1), cases),
    )


@pytest.mark.parametrize(
    ("code", "missing"),
    [
        ("import math, numpy.linalg\nfrom scipy.linalg import expm\nfrom scipy import optimize", []),
        ("from scipy.linalg import expm, schur", ["scipy.linalg"]),
        ("def f(): import casadi, scipy.signal", ["casadi", "scipy.signal"]),
    ],
)
def test_an_exercise_needs_the_notebook_if_its_solution_does(code, missing):
    assert freezing.missing_imports(exercise(code)) == missing


def test_a_case_that_cannot_travel_is_refused_with_advice():
    with pytest.raises(ValueError, match="Write it with def in the exercise file"):
        freezing.frozen(freezing.problem(exercise(cases=[(lambda x: x,)] * 3), 0))


def test_without_npm_it_says_what_to_install_and_keeps_nothing_half_made(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(runtime.platformdirs, "user_cache_path", lambda *_, **__: tmp_path)
    with pytest.raises(runtime.UnavailableError, match="npm is not installed.*apt install npm"):
        runtime.install(tmp_path / "site")
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == []
