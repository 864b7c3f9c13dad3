"""What the homework commands print."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def say(message: str) -> None:
    """Print a line that may quote a name, without letting the name control the terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    printable = "".join(c if c.isprintable() else "?" for c in message)
    print(printable.encode(encoding, errors="replace").decode(encoding), flush=True)


def counted(things: Sequence[T], done: str) -> Iterator[T]:
    """Yields each thing, and says every two seconds how many are `done`."""
    last_said = time.monotonic()
    for count, thing in enumerate(things, start=1):
        yield thing
        if time.monotonic() > last_said + 2:
            last_said = time.monotonic()
            say(f"[{count}/{len(things)}] {done}")
