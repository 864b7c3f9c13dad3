"""Errors that the command reports in one line. Kept apart so that catching them does not import Sphinx."""


class BuildError(Exception):
    """The book could not be built. The message names the pages at fault."""
