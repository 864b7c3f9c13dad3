"""The kernels that the build and the grader start."""

import os
import tempfile
import uuid
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager


def make_local(manager: Any) -> Any:
    """Talk to the kernel through files, so kernels that start together cannot race for a TCP port."""
    # This Python, even if the user has registered another kernel as "python3".
    manager.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
    if os.name == "posix":
        manager.transport = "ipc"
        manager.ip = str(Path(tempfile.gettempdir()) / f"tangents-{uuid.uuid4().hex[:12]}")
    return manager
