"""Keep every core busy. Sphinx would fix each process's pages in advance, and one would finish long before another."""

import multiprocessing
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sphinx import builders
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import parallel

_FREE = -1


class Share:
    """The pages of one process, which takes the next free page whenever it is ready for one.

    `owners` is in shared memory, so going through a share again, in any process, gives the same pages.
    """

    def __init__(self, number: int, pages: Sequence[str], owners: Any) -> None:
        self._number, self._pages, self._owners = number, pages, owners

    def __iter__(self) -> Iterator[str]:
        for i, page in enumerate(self._pages):
            with self._owners.get_lock():
                if self._owners[i] == _FREE:
                    self._owners[i] = self._number
            if self._owners[i] == self._number:
                yield page


def shares(pages: Sequence[str], processes: int) -> list[Share]:
    owners = multiprocessing.get_context("fork").Array("i", [_FREE] * len(pages))
    return [Share(number, pages, owners) for number in range(processes)]


def before_reading(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    # It only numbers chapters after reading, but does not declare itself safe.
    app.extensions["sphinx_multitoc_numbering"].parallel_read_safe = True
    app.extensions["sphinx_multitoc_numbering"].parallel_write_safe = True
    # Long pages tend to be slow. Short ones are left to fill the gaps at the end.
    pages.sort(key=lambda page: Path(env.doc2path(page)).stat().st_size, reverse=True)
    builders.make_chunks = shares  # type: ignore[assignment]


def before_writing(app: Sphinx, env: BuildEnvironment) -> None:
    builders.make_chunks = parallel.make_chunks
    if app.parallel > 1:
        app.parallel += 1  # Sphinx holds one back for the main process, which soon has nothing to do.
