"""Pages go to whichever process is ready for one."""

import multiprocessing
import os

import pytest

from tangents.book import scheduling


@pytest.mark.skipif(os.name != "posix", reason="Sphinx reads in one process where it cannot fork.")
def test_a_process_that_is_held_up_leaves_the_other_pages_to_the_rest():
    slow, quick = scheduling.shares(list("abcd"), 2)
    reading = iter(slow)
    assert next(reading) == "a"
    other = multiprocessing.get_context("fork").Process(target=list, args=[quick])
    other.start()
    other.join()
    assert list(reading) == []
    assert (list(slow), list(quick)) == (["a"], ["b", "c", "d"])
