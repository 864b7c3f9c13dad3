"""Fetch Pyodide, NumPy and the editor, pinned by hash, and pack them as scripts that load from file:// too."""

import base64
import gzip
import io
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

import platformdirs
from filelock import FileLock

from tangents import sources
from tangents.book import stand_ins

_HERE = Path(__file__).parent
_PLATFORM = ["--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32", "--only-binary=:all:"]
_PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json"]


class UnavailableError(Exception):
    """The page's Python cannot be had on this machine. The message says why, and how to get it."""


def script(assets: Mapping[str, str]) -> str:
    """A classic script, which is the only kind of file that a page opened from disk may read."""
    return f"Object.assign(window.tangentsAssets, {json.dumps(assets)});\n"


def install(folder: Path) -> None:
    """Put the page's Python and its editor in `folder`. They are fetched once, into the user's cache."""
    shutil.copytree(_cached(), folder, dirs_exist_ok=True)
    (folder / "book.js").write_text(script({"book.zip": _packed(_book_archive())}), encoding="ascii")


def fetch(folder: Path) -> None:
    """Fill `folder` with node_modules, the NumPy wheel and the scripts that pack them."""
    npm = shutil.which("npm")
    if not npm or not shutil.which("node"):
        raise UnavailableError(
            "npm is not installed. It comes with Node.js 20 or later: `apt install npm`, `brew install node`, "
            "or see nodejs.org."
        )
    for path in _recipe():
        shutil.copy(path, folder)
    print("Fetching Pyodide, NumPy and the editor for the exercises.", flush=True)
    _run(folder, npm, "ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund")
    _run(folder, sys.executable, "-m", "pip", "download", "--no-deps", *_PLATFORM, "-r", "numpy.txt")


def _recipe() -> list[Path]:
    packing = sorted(path for path in (_HERE / "packing").iterdir() if path.is_file())
    return [sources.ROOT / "package.json", sources.ROOT / "package-lock.json", *packing]


def _cached() -> Path:
    cache = platformdirs.user_cache_path("tangents-and-residuals", ensure_exists=True)
    ready = cache / f"python-{sources.fingerprint([*_recipe(), Path(__file__)])[:12]}"
    with FileLock(cache / "python.lock"):
        if not ready.is_dir():
            with tempfile.TemporaryDirectory(dir=cache) as work:
                _make(Path(work)).rename(ready)
    return ready


def _make(work: Path) -> Path:
    fetch(work)
    _run(work, "node", "pack.mjs")
    files = [work / "node_modules" / "pyodide" / name for name in _PYODIDE_FILES]
    files += [work / "python_stdlib.zip", work / "numpy.zip"]
    packed = {path.name: _packed(path.read_bytes()) for path in files}
    (work / "site" / "pyodide.js").write_text(script(packed), encoding="ascii")
    return work / "site"


def _run(work: Path, *command: str) -> None:
    result = subprocess.run(command, cwd=work, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        name = " ".join([Path(command[0]).name, *command[1:3]])
        raise UnavailableError(
            f"`{name}` failed. It needs the network, and Node.js 20 or later. It said:\n{result.stderr[-800:]}"
        )


def _book_archive() -> bytes:
    """The book's checkers as they are, the runner, and the stand-ins for SciPy and matplotlib."""
    files = {f"{package}/__init__.py": b"" for package in ("lib/course", "tangents")}
    for name in ("__init__.py", "course/checkers.py", "course/exercise.py"):
        files[f"lib/{name}"] = (sources.LIBRARY / name).read_bytes()
    files["tangents/book/exercises/in_page.py"] = (_HERE / "in_page.py").read_bytes()
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, contents in (files | stand_ins.files()).items():
            archive.writestr(zipfile.ZipInfo(name), contents)
    return stream.getvalue()


def _packed(contents: bytes) -> str:
    return base64.b64encode(gzip.compress(contents, mtime=0)).decode()
