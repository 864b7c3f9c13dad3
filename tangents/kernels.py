"""The kernels that the build starts."""

import os
import tempfile
import uuid
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager

_LONGEST_SOCKET_PATH = 100  # bytes; under a longer TMPDIR, kernels use TCP


def make_local(manager: Any) -> Any:
    """Talk to the kernel through files, so kernels that start together cannot race for a TCP port."""
    # This Python, even if the user has registered another kernel as "python3".
    manager.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
    path = Path(tempfile.gettempdir()) / f"tangents-{uuid.uuid4().hex[:12]}"
    if os.name == "posix" and len(bytes(path)) <= _LONGEST_SOCKET_PATH:
        manager.transport, manager.ip = "ipc", str(path)
    return manager
