"""The build's error. Kept apart so that catching it does not import Sphinx."""

from lib.errors import UserError


class BuildError(UserError):
    """The book could not be built. The message names the pages at fault."""
