"""Time and memory of a cold build, beside the released commit's; the heaviest page; and each lesson built alone."""

import compileall
import contextlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from tangents import sources

RELEASED = "9823b20"
_RELEASED_COMMAND = [sys.executable, "-c", "import sys, lib.cli; sys.exit(lib.cli.main())"]
_COMMAND = [str(Path(sys.executable).with_name("tangents"))]


def measure(out: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temporary:
        released = Path(temporary) / "released"
        _unpack_released(released)
        shutil.rmtree(out, ignore_errors=True)
        seconds, peak = _build(out)
        same_lessons_s = seconds
        if set(sources.lessons()) != set(sources.lessons(released)):
            same_lessons_s, _ = _build(Path(temporary) / "same-lessons", *sources.pages(released))
        print(f"Building commit {RELEASED}", flush=True)
        env = {**os.environ, "PYTHONPATH": str(released)}
        released_s, _ = _timed([*_RELEASED_COMMAND, "build"], cwd=released, env=env)
    return {
        "lessons": len(sources.lessons()),
        "cold_build_s": seconds,
        "released_cold_build_s": released_s,
        "cold_build_vs_released": same_lessons_s / released_s,
        "cold_build_peak_gb": peak / 1e9,
        "largest_page_mb": max(page.stat().st_size for page in (out / "html").rglob("*.html")) / 1e6,
    }


def measure_lessons(out: Path) -> dict[str, float]:
    _build(out)
    alone = []
    for lesson in sources.lessons():
        (out / ".doctrees" / f"{lesson}.doctree").unlink()  # Makes the lesson stale, as an edit would.
        alone.append(_build(out, lesson)[0])
        print(f"  {alone[-1]:.1f} s", flush=True)
    return {"one_lesson_s": max(alone), "median_lesson_s": median(alone)}


def _unpack_released(folder: Path) -> None:
    archive = subprocess.run(
        ["git", "archive", "--format=zip", RELEASED], cwd=sources.ROOT, capture_output=True
    )
    if archive.returncode:
        sys.exit(
            f"The build is compared with commit {RELEASED}, which is not in {sources.ROOT}. Use a git clone with "
            f"its whole history (git fetch --unshallow). Git said: {archive.stderr.decode().strip()}"
        )
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    compileall.compile_dir(folder / "lib", quiet=1)  # As in an installed copy.


def _build(out: Path, *pages: str) -> tuple[float, int]:
    return _timed([*_COMMAND, "build", "--out", str(out), *pages])


def _timed(command: list[str], **options: Any) -> tuple[float, int]:
    """Seconds, and the peak of the resident bytes summed over the build and its kernels."""
    start, peak = time.perf_counter(), 0
    build = subprocess.Popen(command, **options)
    process = psutil.Process(build.pid)
    while build.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.2)
    if build.returncode:
        sys.exit("The build failed, so there is nothing to measure.")
    return time.perf_counter() - start, peak
