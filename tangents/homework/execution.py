"""nbgrader's `Execute`, held to limits and started again when a cell kills its kernel."""

import contextlib
import logging
import os
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4
from nbgrader.preprocessors import Execute

from tangents import kernels
from tangents.homework.in_kernel import MIME

_GRACE = 3  # Seconds that an interrupted cell has to stop.
_QUIET = logging.Logger("grading", logging.CRITICAL)


@dataclass(frozen=True)
class Limits:
    cell_seconds: int
    megabytes: int

    @property
    def total_seconds(self) -> int:
        return max(20 * self.cell_seconds, 120)


def run(cells: list[NotebookNode], folder: Path, limits: Limits, stop: threading.Event) -> None:
    """Run the cells in `folder`, and set `metadata.ran` in each that was reached before time ran out.

    A cell that hits a limit gets an error output and `metadata.limit`. If it took the kernel with it, the
    other cells run again without it.
    """
    deadline = time.monotonic() + limits.total_seconds
    while not all(cell.metadata.get("ran") for cell in cells) and time.monotonic() < deadline:
        # A test that has run keeps its result.
        todo = [
            c
            for c in cells
            if not (c.metadata.get("limit") or ("nbgrader" in c.metadata and c.metadata.get("ran")))
        ]
        notebook = v4.new_notebook()
        notebook.cells = todo
        executor = _LimitedExecute(limits, deadline, stop)
        with contextlib.suppress(_RestartError):
            executor.preprocess(notebook, {"metadata": {"path": str(folder)}})
        if stop.is_set():
            raise InterruptedError


class _RestartError(Exception):
    """The kernel is gone, or cannot be trusted to answer."""


class _LimitedExecute(Execute):
    def __init__(self, limits: Limits, deadline: float, stop: threading.Event) -> None:
        super().__init__(timeout=limits.cell_seconds, kernel_name="python3", log=_QUIET)
        self.shutdown_kernel, self.record_timing, self.store_widget_state = "immediate", False, False
        self.timeout_func = self._seconds_for
        self.iopub_timeout = 2 * _GRACE
        self._limits, self._deadline, self._stop = limits, deadline, stop
        self._killed_for = ""

    def create_kernel_manager(self) -> Any:
        manager = super().create_kernel_manager()
        manager.log = _QUIET
        return kernels.make_local(manager)

    def setup_kernel(self, **_: Any) -> Any:
        folder = self.resources["metadata"]["path"]
        # One thread each, so that one submission cannot slow another into its time limit.
        single = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        private = dict.fromkeys(["IPYTHONDIR", "TMPDIR"], folder)
        env = os.environ | single | private | {"MPLBACKEND": "agg"}
        return super().setup_kernel(env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def _seconds_for(self, cell: NotebookNode | None) -> int:
        """A short limit is for the student's code, not for the imports in the cells that we issued."""
        ours = cell is None or cell.metadata.get("issued")
        return max(self._limits.cell_seconds, 60 if ours else 0)

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        seconds, done = self._seconds_for(cell), threading.Event()
        late = f"It ran for over {seconds} s."
        watcher = threading.Thread(
            target=self._watch, args=(self.km.provisioner.pid, done, seconds), daemon=True
        )
        watcher.start()
        try:
            self.execute_cell(cell, index)
            lost = self._killed_for
        except DeadKernelError:
            lost = self._killed_for or "It killed the kernel."
        except CellTimeoutError:
            lost = late
        finally:
            done.set()
            watcher.join()
        # What an interrupted cell left in memory may be to blame, so this one gets another try without it.
        suspect = any("limit" in earlier.metadata for earlier in self.nb.cells[:index])
        if lost and (suspect or time.monotonic() > self._deadline):
            raise _RestartError
        cell.metadata.ran = True
        if lost or any(output.get("ename") == "CellTimeoutError" for output in cell.outputs):
            cell.metadata.limit = lost or late
            cell.outputs = [NotebookNode(output_type="error", ename="Stopped", evalue=cell.metadata.limit)]
        if lost:
            raise _RestartError
        return cell, resources

    def output(self, outs: list[NotebookNode], msg: dict[str, Any], display_id: Any, cell_index: int) -> None:
        """Keep only an error and an answer, so that no flood of output can fill the grader's memory."""
        content = msg["content"]
        if msg["msg_type"] == "error":
            name, value = str(content["ename"])[:80], str(content["evalue"])[:500]
            outs.append(NotebookNode(output_type="error", ename=name, evalue=value))
        elif MIME in content.get("data", {}):
            outs.append(NotebookNode(output_type="display_data", data={MIME: content["data"][MIME]}))
        del outs[:-3]

    def _watch(self, pid: int, done: threading.Event, seconds: int) -> None:
        """Kill the kernel if it outgrows its memory, or ignores nbgrader's interrupt."""
        overdue = min(time.monotonic() + seconds + _GRACE, self._deadline)
        while not done.wait(0.05):
            with contextlib.suppress(psutil.Error):
                kernel = psutil.Process(pid)
                family = [kernel, *kernel.children(recursive=True)]
                if sum(process.memory_info().rss for process in family) > 1e6 * self._limits.megabytes:
                    self._killed_for = f"It used over {self._limits.megabytes} MB of memory."
                elif time.monotonic() > overdue or self._stop.is_set():
                    self._killed_for = f"It ran for over {seconds} s."
                if self._killed_for:
                    for process in family:
                        process.kill()
                    return
