"""Time and memory of a cold build, the slowest lesson alone, and the heaviest page."""

import contextlib
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import psutil

from tangents import sources


def measure(out: Path) -> dict[str, float]:
    shutil.rmtree(out, ignore_errors=True)
    seconds, peak = _build(out)
    alone = {}
    for lesson in sources.lessons():
        (out / ".doctrees" / f"{lesson}.doctree").unlink()  # Makes the lesson stale, as an edit would.
        alone[lesson] = _build(out, lesson)[0]
        print(f"  {alone[lesson]:.1f} s", flush=True)
    return {
        "lessons": len(alone),
        "cold_build_s": seconds,
        "cold_build_peak_gb": peak / 1e9,
        "one_lesson_s": max(alone.values()),
        "median_lesson_s": median(alone.values()),
        "largest_page_mb": max(page.stat().st_size for page in (out / "html").rglob("*.html")) / 1e6,
    }


def _build(out: Path, *lessons: str) -> tuple[float, int]:
    """Seconds, and the peak of the resident bytes summed over the build and its kernels."""
    command = [str(Path(sys.executable).with_name("tangents")), "build", "--out", str(out), *lessons]
    start, peak = time.perf_counter(), 0
    build = subprocess.Popen(command)
    process = psutil.Process(build.pid)
    while build.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.2)
    if build.returncode:
        sys.exit("The build failed, so there is nothing to measure.")
    return time.perf_counter() - start, peak
