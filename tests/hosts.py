"""Start the places where the book is read: Chromium, Firefox and JupyterLab. The benchmarks use them too."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import websocket
from playwright.sync_api import Browser, Page, sync_playwright

from tests import bidi

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
# Chromium without its own window, which otherwise takes over a second to set up for each new context.
HEADLESS_SHELL = shutil.which("chromium-headless-shell")
NO_CHROMIUM = "No Chromium on PATH. Get it with `apt install chromium`, or your system's equivalent."
FIREFOX = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
NO_FIREFOX = "No Firefox on PATH. Get it with `apt install firefox-esr`, or your system's equivalent."

_FIREFOX_PREFERENCES = {
    # Automation would let files share one origin, and frames share storage. A reader's Firefox does neither.
    "security.fileuri.strict_origin_policy": True,
    "browser.contentblocking.features.standard": "",
    "network.cookie.cookieBehavior": 5,
    # No background requests.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}


@contextmanager
def chromium(program: str | None = CHROMIUM) -> Iterator[Browser]:
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@contextmanager
def firefox() -> Iterator[bidi.Session]:
    """Firefox with a new profile. Its `new_tab` opens a tab."""
    assert FIREFOX, NO_FIREFOX
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = (
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in _FIREFOX_PREFERENCES.items()
        )
        Path(profile, "user.js").write_text("".join(lines), encoding="utf-8")
        log = Path(profile, "firefox.log")
        command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, env={**os.environ, "HOME": profile}, stdout=output, stderr=output
            )
        try:
            deadline = time.monotonic() + 120
            while not (
                listening := re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text(encoding="utf-8"))
            ):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Firefox did not start:\n{log.read_text(encoding='utf-8')}")
                time.sleep(0.1)
            options = {"timeout": 180, "suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
            with closing(websocket.create_connection(f"{listening[0]}/session", **options)) as connection:
                yield bidi.Session(connection)
        finally:
            process.terminate()
            process.wait(60)


def open_page(page: Page, path: Path) -> None:
    """Open a built page from disk, and wait for its mathematics and its explorers."""
    page.goto(path.as_uri())
    page.wait_for_selector("html.typeset", state="attached")
    page.wait_for_function("!document.querySelector('.tr-controls:disabled')")


@contextmanager
def jupyterlab(
    folder: Path,
    command: Sequence[str] = (sys.executable, "-m", "jupyterlab"),
    env: Mapping[str, str] = os.environ,
) -> Iterator[str]:
    """Run `command` in `folder` on a free local port. Yields a notebook's address, with {} for its path."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token, home, log = secrets.token_hex(), folder / ".jupyter", folder / "jupyterlab.log"
    settings = home / "lab" / "user-settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True, exist_ok=True)
    # Otherwise cells that are out of view are not in the document.
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}', encoding="utf-8")
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"),
        *(f"--IdentityProvider.token={token}", "--LabApp.expose_app_in_browser=True"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    private = {"JUPYTER_CONFIG_DIR": str(home), "JUPYTER_DATA_DIR": str(home / "data")}
    with log.open("wb") as output:
        server = subprocess.Popen(
            [*command, *options], cwd=folder, env={**env, **private}, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 120
        while not _answers(f"http://127.0.0.1:{port}/api"):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text(encoding='utf-8')}")
            time.sleep(0.3)
        yield f"http://127.0.0.1:{port}/lab/tree/{{}}?reset&token={token}"
    finally:
        server.terminate()
        server.wait(60)


def run_all(page: Page, address: str) -> None:
    """Open a notebook in JupyterLab and choose Run All."""
    page.goto(address)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
        timeout=120_000,
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def _answers(address: str) -> bool:
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address, timeout=5).close()
    except OSError:
        return False
    return True
