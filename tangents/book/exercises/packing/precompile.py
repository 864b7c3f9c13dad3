"""Runs in Pyodide during the build. Compiling is most of a first start, so do it here for what every run imports."""

import importlib
import importlib.util
import marshal
import site
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

IMPORTED = (
    "numpy numpy.random numpy.typing numpy.ma ast base64 copy dataclasses json pickle traceback".split()
)
UNUSED = ("/tests/", "/f2py/", "/include/", "/_examples/", "/_pyinstaller/")
NOTICE = """\
This folder holds other people's work, unchanged but for packing and compiling.

Pyodide is under the Mozilla Public License 2.0; its source is at https://github.com/pyodide/pyodide.
It contains CPython, under the PSF License: https://docs.python.org/3/license.html.
"""


def main() -> None:
    packages = site.getsitepackages()[0]
    wheel = zipfile.ZipFile(next(Path().glob("numpy-*.whl")))
    wheel.extractall(packages)
    importlib.invalidate_caches()
    for name in IMPORTED:
        importlib.import_module(name)
    stdlib = next(path for path in sys.path if path.endswith(".zip"))
    repack(zipfile.ZipFile(stdlib), stdlib, "python_stdlib.zip", lambda name: f"{name}c")
    repack(wheel, packages, "numpy.zip", importlib.util.cache_from_source)

    licences = {name: wheel.read(name).decode() for name in wheel.namelist() if name.endswith("/LICENSE.txt")}
    for path in sorted(Path("node_modules").glob("**/LICENSE")):
        licences[str(path.parent.relative_to("node_modules"))] = path.read_text(encoding="utf-8")
    texts = (f"\n===== {name}\n\n{text}" for name, text in licences.items())
    Path("site/LICENSES.txt").write_text(NOTICE + "".join(texts), encoding="utf-8")


def repack(archive: zipfile.ZipFile, home: str, target: str, bytecode_name: Callable[[str], str]) -> None:
    """Uncompressed, since the browser's gzip is quicker than Python's."""
    loaded = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    with zipfile.ZipFile(target, "w") as packed:
        for name in archive.namelist():
            if name.endswith((".pyi", ".pxd", ".a")) or any(part in name for part in UNUSED):
                continue
            source = archive.read(name)
            packed.writestr(zipfile.ZipInfo(name), source)
            if name.endswith(".py") and f"{home}/{name}" in loaded:
                packed.writestr(zipfile.ZipInfo(bytecode_name(name)), bytecode(source, f"{home}/{name}"))


def bytecode(source: bytes, path: str) -> bytes:
    """A .pyc that is used without comparing it with its source, as in PEP 552."""
    header = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + importlib.util.source_hash(source)
    return header + marshal.dumps(compile(source, path, "exec", dont_inherit=True))


if __name__ == "__main__":
    main()
