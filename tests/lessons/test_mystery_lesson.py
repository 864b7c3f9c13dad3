"""The mystery lesson's cells, run as a learner runs them: more than once."""

import re

from lib import host
from tangents import sources

SOURCE = (sources.ROOT / "lessons/residuals/mystery-joint.md").read_text(encoding="utf-8")


def test_each_cell_can_be_run_again_at_once_and_later(monkeypatch, capsys):
    monkeypatch.setenv(host.MODE_VARIABLE, "preview")  # In which a failed claim raises.
    lesson = SOURCE.partition("## Is the method sound?")[0]
    cells = re.findall(
        r"^```(?:\{code-cell\} ipython3|python)\n(?::tags:.*?\n)?(.*?)^```", lesson, re.M | re.S
    )
    steps = [cell for cell in cells if re.search(r"\.(run_once|submit|reveal|fit)\(", cell)]
    variables = {}
    for cell in [cell for cell in cells for _ in range(2)] + steps:
        exec(cell, variables)

    assert len(steps) >= 9 and (variables["case"].remaining, variables["mine"].remaining) == (0, 1)
    score = variables["fit"].score(variables["mine"].held_out).values
    assert capsys.readouterr().out.count(f"Your score: {score:.3f} N·m [held out]") == 3
