"""Shut this process in, for good, with Linux's Landlock (which files) and seccomp (which system calls)."""

import errno
import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import lib

_LIBRARY = Path(lib.__file__).resolve().parent
_SYSTEM = "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache /dev/urandom /usr/share/zoneinfo"

# Enough to compute, run threads and use files. Not here: sockets, new programs, signals to others, and all
# that root alone may do.
_ALLOWED_CALLS = """
    read readv pread64 write writev pwrite64 lseek sendfile copy_file_range close close_range dup dup2 dup3 pipe
    pipe2 flock fsync fdatasync ftruncate fadvise64 stat lstat fstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir umask mkdir mkdirat rmdir
    unlink unlinkat rename renameat renameat2 brk mmap mremap munmap mprotect madvise msync mbind membarrier futex
    set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu exit exit_group rt_sigaction
    rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit poll ppoll select pselect6 epoll_create1
    epoll_ctl epoll_wait epoll_pwait eventfd2 getpid getppid gettid getuid geteuid getgid getegid getgroups
    getrandom uname sysinfo
""".split()
# Landlock does not govern these. They do nothing and report success, so that copying a file still works.
_IGNORED_CALLS = "chmod fchmod fchmodat utimensat".split()
_CLONE_THREAD = 0x10000


def confine(folder: Path) -> None:
    """From here on: write only in `folder`; read only that, Python and the packages; no network or programs."""
    if sys.platform != "linux":
        raise OSError("it needs Linux")
    import pyseccomp  # noqa: F401 (It looks for its library by running a program.)

    if len(list(Path("/proc/self/task").iterdir())) > 1:
        raise OSError("Python has started a thread of its own, which would stay free")
    _limit_files(folder)
    _limit_calls()


def _limit_files(folder: Path) -> None:
    from landlock import FSAccess, Ruleset

    rules = Ruleset()
    rules.allow(folder)
    rules.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    for root in readable():
        if root.is_dir():
            rules.allow(root, rules=FSAccess.READ_DIR)
        # An installed copy keeps the book's sources, and so its solutions, inside the package.
        rules.allow(*_all_but(root.resolve(), _LIBRARY / "_book"), rules=FSAccess.READ_FILE)
    rules.apply()


def readable() -> list[Path]:
    """Not all of `sys.path`: an editable install puts a whole checkout there, and homework may lie inside."""
    packages = [Path(entry) for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    python = [Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix) / "lib"]
    return [*python, *packages, _LIBRARY, *map(Path, _SYSTEM.split())]


def _all_but(root: Path, hole: Path) -> Iterator[Path]:
    """Paths that cover `root` except for `hole`, since Landlock can only allow."""
    if root == hole or not root.exists():
        return
    if hole.exists() and hole.is_relative_to(root):
        for entry in root.iterdir():
            if not entry.is_symlink():
                yield from _all_but(entry, hole)
    else:
        yield root


def _limit_calls() -> None:
    import fcntl
    import termios

    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg, SyscallFilter

    calls = SyscallFilter(ERRNO(errno.ENOSYS))  # On which the C library falls back to an older call.
    for name in _ALLOWED_CALLS:
        calls.add_rule(ALLOW, name)
    for name in _IGNORED_CALLS:
        calls.add_rule(ERRNO(0), name)
    for name in ("socket", "socketpair", "execve", "fork", "vfork", "kill"):
        calls.add_rule(ERRNO(errno.EPERM), name)
    calls.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    calls.add_rule(ALLOW, "prlimit64", Arg(2, EQ, 0))  # To read a limit, and not to raise it.
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for mask, flags in [(os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)]:
        calls.add_rule(ALLOW, "openat", Arg(2, MASKED_EQ, mask, flags))
    for command in (fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL):
        calls.add_rule(ALLOW, "fcntl", Arg(1, EQ, command))
    for request in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS):
        calls.add_rule(ALLOW, "ioctl", Arg(1, EQ, request))
    calls.load()
