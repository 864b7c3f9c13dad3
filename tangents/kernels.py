"""The kernels that the build starts."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.provisioning import LocalProvisioner

_LONGEST_SOCKET_PATH = 100  # bytes; under a longer TMPDIR, kernels use TCP
_SERVER = Path(__file__).with_name("kernel_server.py")
_servers: list[str] = []  # The address of each kernel server that is running.


def make_local(manager: Any) -> Any:
    """Talk to the kernel through files, so kernels that start together cannot race for a TCP port."""
    # This Python, even if the user has registered another kernel as "python3".
    manager.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
    path = Path(tempfile.gettempdir()) / f"tangents-{uuid.uuid4().hex[:12]}"
    if os.name == "posix" and len(bytes(path)) <= _LONGEST_SOCKET_PATH:
        manager.transport, manager.ip = "ipc", str(path)
    if _servers:
        manager.provisioner = _Forking(kernel_spec=manager.kernel_spec, parent=manager)
    return manager


@contextmanager
def preloaded() -> Iterator[None]:
    """Within this, the kernels of `make_local` are forked from a process that has already imported the libraries.

    Only Linux can fork safely with those loaded. Elsewhere each kernel starts Python afresh.
    """
    with tempfile.TemporaryDirectory(prefix="tangents-") as private:
        address = str(Path(private) / "server")
        if sys.platform != "linux" or len(os.fsencode(address)) > _LONGEST_SOCKET_PATH:
            yield
            return
        # Listening begins here, so that a request can wait while the server is still importing.
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            command = [sys.executable, str(_SERVER), str(listener.fileno())]
            server = subprocess.Popen(
                command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], start_new_session=True
            )
        _servers.append(address)
        with server:
            try:
                yield
            finally:
                _servers.remove(address)
                server.kill()


class _Forking(LocalProvisioner):
    """Asks the kernel server for a process, which is then managed like any other."""

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        self.cwd = Path(kwargs.get("cwd") or ".").resolve()
        request = {"arguments": cmd[cmd.index("-f") :], "cwd": str(self.cwd), "env": dict(kwargs["env"])}
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(_servers[-1])
            connection.sendall(f"{json.dumps(request)}\n".encode())
            with connection.makefile(encoding="utf-8") as reply:
                self.pid = self.pgid = int(reply.readline())
        self.process = _ForkedProcess(self.pid)  # type: ignore[assignment]
        return self.connection_info


class _ForkedProcess(psutil.Process):
    """What a provisioner uses of `subprocess.Popen`, for a process that is not our child."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0

    def send_signal(self, sig: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(sig)
