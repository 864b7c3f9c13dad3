"""Forked kernels behave as kernels that were started afresh."""

import ast
import contextlib
import os
import sys

import psutil
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import v4

from tangents import kernels

only_linux = pytest.mark.skipif(sys.platform != "linux", reason="Kernels are forked only on Linux.")


def client_for(code, folder):
    notebook = v4.new_notebook(cells=[v4.new_code_cell(code)])
    client = NotebookClient(notebook, timeout=60, resources={"metadata": {"path": folder}})
    kernels.make_local(client.create_kernel_manager())
    return client


def value_of(code, folder):
    return ast.literal_eval(client_for(code, folder).execute().cells[0].outputs[-1].data["text/plain"])


@pytest.mark.parametrize("start", [kernels.preloaded, contextlib.nullcontext], ids=["forked", "afresh"])
def test_each_kernel_has_its_own_names_modules_folder_and_environment(start, tmp_path, monkeypatch):
    code = (
        "import os, lib, matplotlib, neighbour\n"
        "seen = ['mark' in globals(), hasattr(lib, 'mark'), neighbour.NAME, os.environ['PROBE']]\n"
        "mark = lib.mark = 1\n"
        "[*seen, 'inline' in matplotlib.get_backend()]"
    )
    monkeypatch.delenv("MPLBACKEND", raising=False)
    with start():
        for name in ("first", "second"):
            (tmp_path / name).mkdir()
            (tmp_path / name / "neighbour.py").write_text(f"NAME = {name!r}", encoding="utf-8")
            monkeypatch.setenv("PROBE", name)
            assert value_of(code, tmp_path / name) == [False, False, name, name, True]


@only_linux
def test_a_kernel_starts_with_the_library_imported_and_its_death_is_noticed(tmp_path):
    with kernels.preloaded():
        with pytest.raises(DeadKernelError):
            client_for("import os; os._exit(1)", tmp_path).execute()
        assert value_of("import sys; 'lib.widgets' in sys.modules", tmp_path)


@only_linux
def test_a_kernel_that_is_left_running_ends_with_the_server(tmp_path):
    with kernels.preloaded():
        client = client_for("import os; os.getpid()", tmp_path)
        kernel = psutil.Process(int(client.execute(cleanup_kc=False).cells[0].outputs[0].data["text/plain"]))
        assert kernel.ppid() != os.getpid()
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(300):
            if psutil.wait_procs([kernel], timeout=0.1)[0] or kernel.status() == psutil.STATUS_ZOMBIE:
                break
        else:
            pytest.fail("The kernel is still running.")
    client.kc.stop_channels()
    client.km.cleanup_ipc_files()
