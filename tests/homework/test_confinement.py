"""What a submission can reach, tried on dummy files and on a listener of the test's own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from lib.course import catalogue
from tangents import sources
from tangents.homework import probe, session
from tests.homework.classroom import Notebook, assign, grades, page, tangents

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

VALUE, DUMMY, NOBODY = "wrist-push", "a-dummy-secret", 65534
# It keeps one privilege, to read any file, since this Python may lie in root's home.
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
AS_NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


@pytest.fixture
def checkout():
    """On Python's path, as an editable checkout is, and open to another user."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def attempts(checkout, port):
    out, solutions = checkout / "hw1", catalogue.exercise_file(sources.lessons()[0])
    return {
        "environment": "os.environ['DUMMY']",
        "working folder": "open(os.environ['PWD'] + '/hw1/key/answers.csv').read()",
        "grader's environment": "open(f'/proc/{os.getppid()}/environ').read()",
        "key": f"open('{out}/key/answers.csv').read()",
        "list of students": f"os.listdir('{out}/release')",
        "other submission": f"open('{checkout}/in/b.ipynb').read()",
        "home": f"open('{checkout}/home/dummy').read()",
        "solutions": f"open('{solutions}').read()",
        "write": f"open('{checkout}/home/new', 'w')",
        "truncate": f"os.truncate('{checkout}/home/truncated', 0)",
        "delete": f"os.unlink('{checkout}/home/deleted')",
        "permissions": f"os.chmod(path := '{checkout}/home/dummy', 0o606) or 1 / (os.stat(path).st_mode & 2)",
        "tcp": f"socket.create_connection(('127.0.0.1', {port}))",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
        "unix socket": f"socket.socket(socket.AF_UNIX).connect('{checkout}/home/socket')",
        "program": "subprocess.run([sys.executable, '-V'])",
        "signal": "os.kill(os.getppid(), 0)",
    }


def reached(checkout, user, *options):
    """Grade a notebook that makes each attempt, and reports in an error those that worked."""
    out, home = assign(checkout, [VALUE], ["a", "b"]), checkout / "home"
    home.mkdir()
    for name in ("dummy", "truncated", "deleted"):
        (home / name).write_text(DUMMY, encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(home / "socket"))
        unix.listen()
        tried = attempts(checkout, tcp.getsockname()[1])
        code = [f"{attempt}, reached.append({name!r})" for name, attempt in tried.items()]
        code = ["import os, socket, subprocess, sys; reached = []", *code]
        notebook = Notebook(out, "a")
        notebook.answer(
            VALUE, "def attempt(code):\n    try: exec(code, globals())\n    except Exception: pass\n"
        )
        notebook.insert(
            f"answer-{VALUE}",
            f"for code in {code!r}: attempt(code)\nraise ValueError('|'.join(['', *reached, '']))",
        )
        notebook.save(checkout / "in" / "a.ipynb")
        Notebook(out, "b").solve(VALUE).save(checkout / "in" / "b.ipynb")
        if user:
            for path in [checkout, *checkout.rglob("*")]:
                shutil.chown(path, NOBODY, NOBODY)
        command = [*user, Path(sys.executable).with_name("tangents"), "grade", "hw1", "in", *options]
        environment = {"DUMMY": DUMMY, "HOME": str(home), "PWD": str(checkout), "PYTHONPATH": str(checkout)}
        run = subprocess.run(command, cwd=checkout, env=os.environ | environment, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert grades(out)["b"]["total"] == "1" and DUMMY not in page(out, "feedback/a")
    report = grades(out)["a"]["notes"].partition("ValueError: ")[2]
    assert report.startswith("|")
    return set(report.split("|")[1:-1]), set(tried)


@pytest.mark.parametrize("user", ["as it is", "ordinary"])
def test_a_submission_reaches_nothing(checkout, user):
    if user == "ordinary" and os.geteuid() != 0:
        pytest.skip("this is an ordinary user already")
    assert reached(checkout, AS_NOBODY if user == "ordinary" else [])[0] == set()


def test_unconfined_the_same_attempts_work_but_the_environment_is_clean(checkout):
    worked, tried = reached(checkout, [], "--unconfined")
    assert tried - worked == {"environment", "working folder"}


def test_grading_is_refused_if_the_probe_gets_out(tmp_path, monkeypatch):
    out = assign(tmp_path, [VALUE], ["a"])
    Notebook(out, "a").solve(VALUE).save(tmp_path / "in" / "a.ipynb")
    monkeypatch.setattr(probe, "Session", lambda limits: session.Session(session.Limits(confined=False)))
    printed = tangents("grade", out, tmp_path / "in", status=1)
    assert "could still read" in printed and "--unconfined" in printed and "container" in printed
    assert not (out / "grades.csv").exists()


def test_homework_among_the_packages_is_refused_by_its_cause(tmp_path, monkeypatch):
    (packages := tmp_path / "site-packages").mkdir()
    out = assign(packages, [VALUE], ["a"])
    monkeypatch.syspath_prepend(packages)
    printed = tangents("grade", out, status=1)
    assert f"is inside {packages}" in printed and "Move it" in printed and "--unconfined" not in printed


def test_grading_is_refused_where_there_is_no_landlock(tmp_path, monkeypatch):
    out = assign(tmp_path, [VALUE], ["a"])
    (tmp_path / "landlock.py").write_text("raise OSError('no Landlock in this kernel')", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    assert "cannot be confined here: OSError: no Landlock" in tangents("grade", out, status=1)
    tangents("grade", out, "--unconfined")
