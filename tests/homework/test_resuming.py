import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from nbformat import v4

from tangents.homework import execution
from tests.homework.classroom import Notebook, assign, grades, tangents


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_an_interrupted_run_leaves_no_kernel_and_resumes(tmp_path):
    out, folder, go = assign(tmp_path, ["wrist-push"], ["a", "b"]), tmp_path / "in", tmp_path / "go"
    Notebook(out, "a").solve("wrist-push").save(folder / "a.ipynb")
    waits = f"import os, time\nwhile not os.path.exists({str(go)!r}): time.sleep(0.1)"
    Notebook(out, "b").solve("wrist-push").insert("setup", waits).save(folder / "b.ipynb")
    command = [Path(sys.executable).with_name("tangents"), "grade", out, folder, "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as run:
        assert any("a: marked" in line for line in run.stdout)
        assert "Another tangents command" in tangents(*command[1:], status=1)
        kernels = psutil.Process(run.pid).children()
        run.send_signal(signal.SIGINT)
        assert "carry on" in run.stdout.read()
    assert run.returncode == 130 and kernels and not any(kernel.is_running() for kernel in kernels)

    go.touch()
    assert re.findall(r"(\w): (\w+)$", tangents(*command[1:]), re.M) == [("a", "unchanged"), ("b", "marked")]
    assert [row["total"] for row in grades(out).values()] == ["1", "1"]


def test_cells_beyond_the_total_time_are_left_unrun_rather_than_failed(tmp_path, monkeypatch):
    monkeypatch.setattr(execution.Limits, "total_seconds", 3)
    cells = [v4.new_code_cell(source) for source in ("import time; time.sleep(99)", "2")]
    execution.run(cells, tmp_path, execution.Limits(60, 2000), threading.Event())
    assert [cell.metadata.get("ran") for cell in cells] == [None, None]
