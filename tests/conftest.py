import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from lib import host
from tests import hosts

# Tests run side by side, and small matrices gain nothing from threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption("--book", type=Path, metavar="DIR", help="test DIR/html instead of building the book")


def pytest_collection_finish():
    gc.freeze()  # Else every full collection of garbage walks all that has been imported.


@pytest.fixture(scope="session")
def book(request, tmp_path_factory, worker_id):
    """The book, built from nothing: every lesson in a fresh kernel, every explorer at every setting."""
    if given := request.config.getoption("--book"):
        return given.resolve() / "html"
    base = tmp_path_factory.getbasetemp()
    out = (base if worker_id == "master" else base.parent) / "book"
    failure = out.with_suffix(".failure")
    with FileLock(out.with_suffix(".lock")):
        if not failure.exists():
            command = [Path(sys.executable).with_name("tangents"), "build", "--out", out]
            result = subprocess.run(command, capture_output=True, encoding="utf-8")
            failure.write_text(result.stderr or "Failed." if result.returncode else "", encoding="utf-8")
    if report := failure.read_text(encoding="utf-8"):
        pytest.fail(report, pytrace=False)
    return out / "html"


@pytest.fixture(scope="module")
def browser():
    if not hosts.CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(hosts.NO_CHROMIUM)
    with hosts.chromium(hosts.HEADLESS_SHELL or hosts.CHROMIUM) as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Opens tabs with Playwright's context options, and closes them after the test."""
    yield lambda **options: browser.new_context(**options).new_page()
    for context in browser.contexts:
        context.close()


@pytest.fixture
def in_build(monkeypatch):
    monkeypatch.setenv(host.MODE_VARIABLE, "static")


@pytest.fixture
def shown(monkeypatch):
    """The HTML that has been displayed."""
    displayed = []
    monkeypatch.setattr(host, "display", lambda bundle: displayed.append(bundle["text/html"]))
    return displayed
