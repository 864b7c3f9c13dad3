import functools
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tangents.homework import session
from tests.homework.classroom import Notebook, assign, find, grades, tangents

VALUE = "wrist-push"


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_an_interrupted_run_leaves_no_process_and_resumes(tmp_path):
    out, folder, go = assign(tmp_path, [VALUE], ["a", "b"]), tmp_path / "in", tmp_path / "go"
    Notebook(out, "a").solve(VALUE).save(folder / "a.ipynb")
    waits = f"import os, time\nwhile not os.path.exists({str(go)!r}): time.sleep(0.1)"
    Notebook(out, "b").solve(VALUE).insert("setup", waits).save(folder / "b.ipynb")
    command = [Path(sys.executable).with_name("tangents"), "grade", out, folder, "--jobs", "2"]
    # As at a terminal. Started in the background, the tests would pass on an order to ignore Ctrl-C.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", preexec_fn=heed) as run:
        assert any("a: marked" in line for line in run.stdout)
        assert "Another tangents command" in tangents(*command[1:], status=1)
        children = psutil.Process(run.pid).children()
        run.send_signal(signal.SIGINT)
        assert "carry on" in run.stdout.read()
    assert run.returncode == 130 and children and not any(child.is_running() for child in children)

    go.touch()
    assert re.findall(r"(\w): (\w+)$", tangents(*command[1:]), re.M) == [("a", "unchanged"), ("b", "marked")]
    assert [row["total"] for row in grades(out).values()] == ["1", "1"]


def outcome(out):
    return grades(out)["a"][VALUE], grades(out)["a"]["status"]


def test_waiting_is_not_computing_and_a_time_out_is_tried_again(tmp_path, monkeypatch):
    out = assign(tmp_path, [VALUE], ["a"])
    slow = "import time\narm_acceleration_change = time.sleep(1.5) or answer"
    code = find(VALUE).solution_code.replace("arm_acceleration_change", "answer")
    Notebook(out, "a").answer(VALUE, f"{code}\n{slow}").save(tmp_path / "in" / "a.ipynb")
    with monkeypatch.context() as patch:
        patch.setattr(session, "WALL_FACTOR", 1)
        assert "not finished after 1 s" in tangents("grade", out, tmp_path / "in", "--timeout", 1)
    assert outcome(out) == ("", "needs manual marks")
    tangents("grade", out, "--timeout", 1)
    assert outcome(out) == ("1", "graded")


def test_a_missing_package_is_tried_again(tmp_path, monkeypatch):
    out, packages = assign(tmp_path, [VALUE], ["a"]), tmp_path / "site-packages"
    packages.mkdir()
    monkeypatch.syspath_prepend(packages)
    code = f"from rare import one\n{find(VALUE).solution_code} * one"
    Notebook(out, "a").answer(VALUE, code).save(tmp_path / "in" / "a.ipynb")
    assert "No module named 'rare'" in tangents("grade", out, tmp_path / "in")
    assert outcome(out) == ("", "needs manual marks")
    (packages / "rare.py").write_text("one = 1", encoding="utf-8")
    tangents("grade", out)
    assert outcome(out) == ("1", "graded")


def test_a_temporary_folder_that_fails_is_tried_again_and_a_long_one_works(tmp_path, monkeypatch):
    out, temporary = assign(tmp_path, [VALUE], ["a"]), tmp_path / ("long " * 40)
    Notebook(out, "a").solve(VALUE).save(tmp_path / "in" / "a.ipynb")
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    assert "will try again" in tangents("grade", out, tmp_path / "in", "--unconfined")
    assert outcome(out) == ("", "could not be graded")
    temporary.mkdir()
    tangents("grade", out)
    assert outcome(out) == ("1", "graded") and not any(temporary.iterdir())


def test_a_loop_that_writes_files_is_stopped(tmp_path, monkeypatch):
    out = assign(tmp_path, [VALUE], ["a"])
    fills = "import time\nfor n in range(200): np.save(str(n), np.ones(10**5)); time.sleep(0.05)"
    Notebook(out, "a").solve(VALUE).insert("setup", fills).save(tmp_path / "in" / "a.ipynb")
    monkeypatch.setattr(session, "LARGEST_FOLDER", 2_000_000)
    assert "wrote over 2 MB" in tangents("grade", out, tmp_path / "in")
    assert outcome(out) == ("1", "graded")


def test_what_lies_beyond_the_total_time_is_left_unmarked(tmp_path, monkeypatch):
    out = assign(tmp_path, [VALUE], ["a"])
    Notebook(out, "a").solve(VALUE).insert("setup", "import time; time.sleep(2)").save(
        tmp_path / "in" / "a.ipynb"
    )
    monkeypatch.setattr(session.Limits, "total_seconds", 2)
    assert "over 2 s in all" in tangents("grade", out, tmp_path / "in")
    assert outcome(out) == ("", "could not be graded")
